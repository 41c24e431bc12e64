//! The tree that merging a branch would commit.

use std::collections::BTreeSet;
use std::time::Duration;

use mergeproof_core::{BString, DirectoryRenames, Error, MergeOptions, ObjectId, Repo, Result};
use mergeproof_host::oracle::Request;
use mergeproof_host::repository::UserRepository;
use mergeproof_host::scratch::Scratch;

const TIMEOUT: Duration = Duration::from_secs(600);

/// Git's merge of two commits, in a scratch repository that borrows the user's objects.
pub struct Merged {
    pub repo: Repo,
    pub tree: ObjectId,
    pub conflicts: BTreeSet<BString>,
    _scratch: Scratch,
}

pub fn merge(repository: &UserRepository, ours: ObjectId, theirs: ObjectId) -> Result<Merged> {
    let scratch = Scratch::temporary()?;
    let repo = repository.borrow_into(scratch.path())?;
    let directory_renames = match repository.setting("merge.directoryRenames")?.as_deref() {
        Some("true") => DirectoryRenames::True,
        Some("false") => DirectoryRenames::False,
        _ => DirectoryRenames::Conflict,
    };
    let request =
        Request { ours, theirs, options: MergeOptions { directory_renames, ..Default::default() } };
    let answer =
        repository.git().merge(&repo, &[request], TIMEOUT).pop().expect("one for each request");
    let outcome = answer.map_err(|failure| Error::Program {
        program: "git merge-tree".into(),
        cause: failure.to_string(),
    })?;
    let conflicts = outcome.conflicts.into_keys().collect();
    Ok(Merged { repo, tree: outcome.tree, conflicts, _scratch: scratch })
}
