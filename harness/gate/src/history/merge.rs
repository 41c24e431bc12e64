//! The tree that merging a branch would commit.

use std::time::Duration;

use mergeproof_core::{Error, MergeOptions, ObjectId, Repo, Result, path};
use mergeproof_host::oracle::Request;
use mergeproof_host::repository::UserRepository;
use mergeproof_host::scratch::Scratch;

const TIMEOUT: Duration = Duration::from_secs(600);

/// Git's merge of two commits, in a scratch repository that borrows the user's objects.
pub struct Merged {
    pub repo: Repo,
    pub tree: ObjectId,
    _scratch: Scratch,
}

pub fn merge(repository: &UserRepository, ours: ObjectId, theirs: ObjectId) -> Result<Merged> {
    let scratch = Scratch::temporary()?;
    let repo = repository.borrow_into(scratch.path())?;
    let request = Request { ours, theirs, options: MergeOptions::default() };
    let answer =
        repository.git().merge(&repo, &[request], TIMEOUT).pop().expect("one for each request");
    let outcome = answer.map_err(|failure| Error::Program {
        program: "git merge-tree".into(),
        cause: failure.to_string(),
    })?;
    if !outcome.is_clean() {
        let paths = outcome.conflicts.keys().take(10).map(|name| path::display(name));
        return Err(Error::Refused(format!(
            "the merge conflicts in {}, so there is no result to measure; resolve that first",
            paths.collect::<Vec<_>>().join(", ")
        )));
    }
    Ok(Merged { repo, tree: outcome.tree, _scratch: scratch })
}
