//! Runs a merge driver so that its crash is seen. Git before 2.42 takes one for a conflict.

use std::fs;
use std::path::Path;
use std::process::Command;

use mergeproof_core::{IoContext, Result};
use tempfile::NamedTempFile;

const LOG_VARIABLE: &str = "MERGEPROOF_DRIVER_LOG";

/// The settings under which Git calls `command` for every file.
pub fn settings(command: &str) -> [String; 2] {
    // Git lends a driver its own stdin and stdout, which carry the other merges of a batch.
    let logged = format!(
        "printf '(' >>\"${LOG_VARIABLE}\"; ( {command}\n) </dev/null >&2; status=$?
        [ $status -gt 128 ] || printf ')' >>\"${LOG_VARIABLE}\"; exit $status"
    );
    ["merge.default=tested".to_owned(), format!("merge.tested.driver={logged}")]
}

/// A mark for each start of the driver, and one for each orderly end.
pub struct Log(NamedTempFile);

impl Log {
    /// For one run of `git`.
    pub fn attach(git: &mut Command, folder: &Path) -> Result<Self> {
        let file = NamedTempFile::new_in(folder).at(folder)?;
        git.env(LOG_VARIABLE, file.path());
        Ok(Self(file))
    }

    pub fn shows_crash(&self) -> Result<bool> {
        let marks = fs::read(self.0.path()).at(self.0.path())?;
        Ok(marks.chunks(2).any(|call| call != b"()"))
    }
}
