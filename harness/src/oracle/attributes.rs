//! Gives Git our side's `.gitattributes`, which `git merge` would find in the checkout.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;

use tempfile::TempDir;

use crate::model::{Files, ObjectId, Repo, Store, path};
use crate::{IoContext, Result};

/// The attribute files of `ours` that reach a path at which the two sides differ.
pub fn in_effect(store: &Store, ours: ObjectId, theirs: ObjectId) -> Result<Files> {
    let trees = [store.commit(ours)?.tree, store.commit(theirs)?.tree];
    let mut files = store.beside_differences(trees, b".gitattributes")?;
    // Git does not follow a symlink of this name.
    files.retain(|name, entry| entry.mode.is_regular() && path::is_legal(name));
    Ok(files)
}

/// A directory that holds nothing but `files`. Every supported Git reads attributes from its
/// work tree, while `--attr-source` needs 2.41.
pub fn work_tree(repo: &Repo, files: &Files) -> Result<TempDir> {
    let root = tempfile::tempdir_in(repo.path()).at(repo.path())?;
    for (name, entry) in files {
        let file = root.path().join(OsStr::from_bytes(name));
        fs::create_dir_all(file.parent().unwrap_or(root.path())).at(&file)?;
        fs::write(&file, repo.store().content(*entry)?).at(&file)?;
    }
    Ok(root)
}
