//! A specimen on disk: a scenario file to keep and a script to send upstream.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::{Specimen, Symptom, shell_script};
use crate::Result;
use crate::model::Direction;
use crate::run::Bench;
use crate::sys::files::write_atomically;

#[derive(Clone, Debug, Serialize)]
pub struct Saved {
    pub scenario: PathBuf,
    pub script: PathBuf,
    pub paths: usize,
    /// What goes wrong, in words.
    pub findings: Vec<String>,
}

impl Specimen {
    /// Writes `NAME.toml` and `NAME.sh` in `folder`, for the bench's first engine.
    pub fn save(&self, bench: &Bench, symptom: &Symptom, folder: &Path) -> Result<Saved> {
        let engine = &*bench.engines()[0];
        let case = self.sketch.to_case(&[Direction::AB]);
        let batch = bench.examine(&[&case])?;
        let findings = symptom.explained(&batch.trials[0]);
        let about = format!(
            "Merging B into A with {}: {}.",
            engine.identity().label(),
            findings.join("; ")
        );
        let saved = Saved {
            scenario: folder.join(format!("{}.toml", self.name)),
            script: folder.join(format!("{}.sh", self.name)),
            paths: self.sketch.paths().len(),
            findings,
        };
        let script = shell_script(&self.sketch, engine, &about);
        write_atomically(&saved.script, |out| out.write_all(script.as_bytes()))?;
        write_atomically(&saved.scenario, |out| write!(out, "{}", self.sketch.to_scenario(about)))?;
        Ok(saved)
    }
}
