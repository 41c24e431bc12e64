//! A specimen on disk: a scenario file to keep and a script to send upstream.

use std::path::{Path, PathBuf};

use mergeproof_core::Result;
use mergeproof_engines::Engine;
use mergeproof_host::output::write_atomically;
use serde::Serialize;

use super::{Specimen, shell_script};

#[derive(Clone, Debug, Serialize)]
pub struct Saved {
    pub scenario: PathBuf,
    pub script: PathBuf,
    pub paths: usize,
    /// What goes wrong, in words.
    pub findings: Vec<String>,
}

impl Specimen {
    /// `NAME.toml` and `NAME.sh` in `folder`.
    pub fn files_in(&self, folder: &Path) -> [PathBuf; 2] {
        ["toml", "sh"].map(|extension| folder.join(format!("{}.{extension}", self.name)))
    }

    pub fn save(&self, engine: &dyn Engine, folder: &Path) -> Result<Saved> {
        let (label, findings) = (engine.identity().label(), self.findings.clone());
        let what = match self.sketch.operation {
            Some(operation) => format!("A {operation} of B in a checkout of A"),
            None => "Merging B into A".to_owned(),
        };
        let about = format!("{what} with {label}: {}.", findings.join("; "));
        let [scenario, script] = self.files_in(folder);
        let text = shell_script(&self.sketch, engine, &about);
        self.sketch.to_scenario(about).save(&scenario)?;
        write_atomically(&script, |out| out.write_all(text.as_bytes()))?;
        Ok(Saved { scenario, script, paths: self.sketch.paths().len(), findings })
    }
}
