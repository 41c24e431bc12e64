//! `git` and `git-porcelain`.

pub mod porcelain;

use std::time::Instant;

use mergeproof_core::{Ending, Failure, Identity, Outcome, Trace};
use mergeproof_host::oracle::Git;
use mergeproof_host::shell_word;

use crate::{Attempt, Capabilities, Engine, MergeInput, OperationInput, recipe};

pub(crate) struct GitEngine {
    pub git: Git,
    /// Plain merges too go through `git merge` in a checkout, and not `git merge-tree`.
    pub is_porcelain: bool,
}

impl Engine for GitEngine {
    fn identity(&self) -> Identity {
        let (name, path) = match self.is_porcelain {
            true => ("git-porcelain", "git merge"),
            false => ("git", "git merge-tree --write-tree"),
        };
        Identity {
            bin: Some(self.git.bin().display().to_string()),
            sha256: self.git.sha256(),
            path_exercised: Some(path.into()),
            ..Identity::new(name, self.git.version())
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
            worktree: true,
            cherry_pick: true,
            revert: true,
            rebase: true,
            stash_pop: true,
            needs_checkout: self.is_porcelain,
            ..Capabilities::default()
        }
    }

    fn shell_recipe(&self) -> Option<String> {
        Some(recipe::git(&shell_word(&self.git.bin().to_string_lossy()), ":"))
    }

    fn merge(&self, input: &MergeInput, _: &mut Trace) -> Result<Outcome, Failure> {
        self.merge_all(std::slice::from_ref(input)).remove(0).result
    }

    fn operate(&self, input: &OperationInput, _: &mut Trace) -> Result<Ending, Failure> {
        porcelain::operate(&self.git, input)
    }

    fn abort(&self, input: &OperationInput, _: &mut Trace) -> Result<(), Failure> {
        porcelain::abort(&self.git, input)
    }

    fn merge_all(&self, inputs: &[MergeInput]) -> Vec<Attempt> {
        let Some(first) = inputs.first() else {
            return Vec::new();
        };
        let requests = Vec::from_iter(inputs.iter().map(MergeInput::request));
        let started = Instant::now();
        let answers = self.git.merge(first.repo, &requests, first.timeout);
        let elapsed = started.elapsed().div_f64(inputs.len() as f64);
        let results = answers.into_iter().map(|a| a.map_err(|why| first.without_repo_path(why)));
        results.map(|result| Attempt { result, trace: Trace::default(), elapsed }).collect()
    }
}
