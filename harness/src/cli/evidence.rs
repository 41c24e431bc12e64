//! Where a run keeps its evidence, and for how long.

use std::fs;
use std::path::{Path, PathBuf};

use mergeproof_core::Result;
use mergeproof_host::scratch::{Claim, abandoned, private_folder};

use super::output::ROWS_FILE;
use crate::case::Case;

const IN_WORKDIR: &str = "mergeproof-run-";
const IN_TEMPORARY: &str = "mergeproof-evidence-";

/// A new folder for one run, so that nothing older is overwritten. It goes if it stays empty.
pub struct EvidenceFolder {
    path: PathBuf,
    /// `None` where the user gave the place, since what is there stays.
    claim: Option<Claim>,
    /// The folders in the temporary directory of runs that ended before this one began.
    older: Vec<PathBuf>,
}

impl EvidenceFolder {
    pub fn new(workdir: Option<&Path>, cases: &[Case]) -> Result<Self> {
        if let Some(workdir) = workdir {
            let path = private_folder(workdir, IN_WORKDIR)?;
            return Ok(Self { path, claim: None, older: Vec::new() });
        }
        let parent = std::env::temp_dir();
        let mut older = abandoned(&parent.canonicalize().unwrap_or(parent.clone()), IN_TEMPORARY);
        let borrowed = || cases.iter().filter_map(|case| case.history.borrowed());
        older.retain(|folder| !borrowed().any(|objects| objects.starts_with(folder)));
        let path = private_folder(&parent, IN_TEMPORARY)?;
        Ok(Self { claim: Some(Claim::on(&path)?), path, older })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// What it holds and for how long, unless it is empty.
    pub fn describe(&self) -> Option<String> {
        let rows = self.path.join(ROWS_FILE);
        let rows = rows.exists().then(|| format!("The rows are in {}", rows.display()));
        let until = match self.claim {
            Some(_) => ", until a later run leaves its own; --workdir keeps it",
            None => "",
        };
        let evidence =
            self.has_evidence().then(|| format!("Evidence is in {}{until}", self.path.display()));
        rows.into_iter().chain(evidence).reduce(|rows, evidence| format!("{rows}\n{evidence}"))
    }

    fn has_evidence(&self) -> bool {
        entries(&self.path).any(|entry| entry.is_dir())
    }
}

impl Drop for EvidenceFolder {
    fn drop(&mut self) {
        if self.has_evidence() {
            self.older.iter().for_each(|folder| clear(folder));
        } else {
            clear(&self.path);
        }
    }
}

/// Leaves the rows, which unlike evidence no `repro` brings back.
fn clear(folder: &Path) {
    for entry in entries(folder) {
        let _ = if Claim::is_marker(&entry) {
            fs::remove_file(entry)
        } else {
            fs::remove_dir_all(entry)
        };
    }
    let _ = fs::remove_dir(folder);
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}
