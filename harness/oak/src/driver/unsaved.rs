//! A clone in the terms of the laws for checkouts, and a pull over uncommitted work.

use mergeproof_core::{
    Aftermath, Commit, ConflictView, Ending, Failure, ObjectId, Operation, Outcome, Result, State,
    Store, Task, Unsaved,
};

use super::pull::head_through_server;
use super::session::Session;
use super::{branch, limits};

/// Oak's exit code for a command that a dirty work tree keeps from running.
const EXIT_DIRTY: i32 = 4;

pub(super) fn pull_over(session: &Session, task: &Task) -> Result<Outcome, Failure> {
    let (store, start) = (session.store, &task.start);
    limits::check_trees(store, &[start.files, start.index, session.tree_of(start.theirs)?])?;
    let checkout = &branch::prepare_and_fetch(session)?;
    let head = checkout.head()?;
    checkout.edit(store, &store.changes(start.index, start.files)?)?;
    let pulled = checkout.attempt(&["pull"])?;
    let ending = match checkout.conflicts(&pulled) {
        Ok(paths) if paths.is_empty() => Ok(Ending::Done),
        Ok(paths) => Ok(Ending::Stopped(paths.into_iter().map(|it| (it, Vec::new())).collect())),
        Err(Failure::Engine(why)) if pulled.code == Some(EXIT_DIRTY) => Ok(Ending::Refused(why)),
        Err(Failure::Engine(why)) => Err(why),
        Err(other) => return Err(other),
    };
    let mut state = State { files: checkout.read(store)?, ..start.clone() };
    if checkout.head()? != head || ending == Ok(Ending::Done) {
        state.index = head_through_server(session, checkout)?;
        state.head = commit(store, state.index, vec![start.head, start.theirs])?;
    }
    let outcome = Aftermath { ending, state, aborted: None }.into_outcome(
        store,
        task,
        &session.input.labels(),
    )?;
    // A conflicted work tree is only a view, and resolving it would commit the unsaved work.
    Ok(match outcome.conflicts.is_empty() {
        true => outcome,
        false => Outcome { tree: start.index, view: ConflictView::NothingMerged, ..outcome },
    })
}

/// A clone that has the tree `committed`, and `files` on disk.
pub(super) fn starting_with(store: &Store, committed: ObjectId, files: ObjectId) -> Result<Task> {
    let unsaved = Unsaved { index: committed, files, excluded: Default::default() };
    Task::new(store, Operation::Merge, [commit(store, committed, Vec::new())?; 2], Some(unsaved))
}

fn commit(store: &Store, tree: ObjectId, parents: Vec<ObjectId>) -> Result<ObjectId> {
    store.write_commit(&Commit { tree, parents, time: 0, message: "pull\n".into() })
}
