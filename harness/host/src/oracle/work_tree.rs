//! Gives Git our side's `.gitattributes`, which `git merge` would find in the checkout.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;

use mergeproof_core::{Files, IoContext, Repo, Result};
use tempfile::TempDir;

/// A directory that holds nothing but `files`. Every supported Git reads attributes from its
/// work tree, while `--attr-source` needs 2.41.
pub fn holding(repo: &Repo, files: &Files) -> Result<TempDir> {
    let root = tempfile::tempdir_in(repo.path()).at(repo.path())?;
    for (name, entry) in files {
        let file = root.path().join(OsStr::from_bytes(name));
        fs::create_dir_all(file.parent().unwrap_or(root.path())).at(&file)?;
        fs::write(&file, repo.store().content(*entry)?).at(&file)?;
    }
    Ok(root)
}
