//! A specimen on disk: a scenario file to keep and a script to send upstream.

use std::path::{Path, PathBuf};

use mergeproof_core::Result;
use mergeproof_host::output::write_atomically;
use mergeproof_judge::{Class, Shape};
use serde::Serialize;

use super::script::{checks, shell_script};
use super::{Category, Specimen};
use crate::case::Direction;
use crate::run::Executor;

#[derive(Clone, Debug, Serialize)]
pub struct Saved {
    pub scenario: PathBuf,
    pub script: PathBuf,
    pub paths: usize,
    pub kind: String,
    pub shape: Shape,
    /// What goes wrong, in words.
    pub findings: Vec<String>,
}

impl Specimen {
    /// `NAME.toml` and `NAME.sh` in `folder`.
    pub fn files_in(&self, folder: &Path) -> [PathBuf; 2] {
        ["toml", "sh"].map(|extension| folder.join(format!("{}.{extension}", self.name)))
    }

    /// For the executor's first engine.
    pub fn save(&self, executor: &Executor, folder: &Path) -> Result<Saved> {
        let engine = &*executor.engines()[0];
        let (label, findings) = (engine.identity().label(), self.findings.clone());
        let what = match self.sketch.operation {
            Some(operation) => format!("A {operation} of B in a checkout of A"),
            None => "Merging B into A".to_owned(),
        };
        let about = format!("{what} with {label}: {}.", findings.join("; "));
        let [scenario, script] = self.files_in(folder);
        let text = shell_script(&self.sketch, engine, &about, self.checks(executor)?.as_deref());
        self.sketch.to_scenario(about).save(&scenario)?;
        write_atomically(&script, |out| out.write_all(text.as_bytes()))?;
        let (kind, shape) = (self.symptom.sign.kind.clone(), self.symptom.sign.shape);
        Ok(Saved { scenario, script, paths: self.sketch.paths().len(), kind, shape, findings })
    }

    fn checks(&self, executor: &Executor) -> Result<Option<String>> {
        if self.symptom.category != Category::Wrong || executor.is_past_cutoff() {
            return Ok(None);
        }
        let case = self.sketch.to_case(&[Direction::AB]);
        let batch = executor.examine(&[&case])?;
        let (trial, can) = (&batch.trials[0], executor.engines()[0].capabilities());
        match &trial.fixture {
            Ok(fixture) if trial.judged[0].verdict.class == Class::EngineWrong => {
                checks(batch.repo.store(), &fixture.task, &trial.judged[0], can)
            }
            _ => Ok(None),
        }
    }
}
