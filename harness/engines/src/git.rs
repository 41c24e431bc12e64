//! `git` and `git:PATH`.

use std::time::Instant;

use mergeproof_core::{Failure, Identity, Outcome, Trace};
use mergeproof_host::oracle::Git;
use mergeproof_host::shell_word;

use crate::{Attempt, Capabilities, Engine, MergeInput, recipe};

pub(crate) struct MergeTree(pub Git);

impl Engine for MergeTree {
    fn identity(&self) -> Identity {
        Identity {
            bin: Some(self.0.bin().display().to_string()),
            sha256: self.0.sha256(),
            path_exercised: Some("git merge-tree --write-tree".into()),
            ..Identity::new("git", self.0.version())
        }
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities {
            sha256: true,
            marker_size: true,
            renormalize: true,
            conflict_style: true,
            rename_settings: true,
            favor: true,
            whitespace: true,
            ..Capabilities::default()
        }
    }

    fn shell_recipe(&self) -> Option<String> {
        Some(recipe::merge_tree(&shell_word(&self.0.bin().to_string_lossy())))
    }

    fn merge(&self, input: &MergeInput, _: &mut Trace) -> Result<Outcome, Failure> {
        self.merge_all(std::slice::from_ref(input)).remove(0).result
    }

    fn merge_all(&self, inputs: &[MergeInput]) -> Vec<Attempt> {
        let Some(first) = inputs.first() else {
            return Vec::new();
        };
        let requests = Vec::from_iter(inputs.iter().map(MergeInput::request));
        let started = Instant::now();
        let answers = self.0.merge(first.repo, &requests, first.timeout);
        let elapsed = started.elapsed().div_f64(inputs.len() as f64);
        let results = answers.into_iter().map(|a| a.map_err(|why| first.without_repo_path(why)));
        results.map(|result| Attempt { result, trace: Trace::default(), elapsed }).collect()
    }
}
