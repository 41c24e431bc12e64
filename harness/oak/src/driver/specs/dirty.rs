//! A pull over uncommitted work, which must survive whether the pull goes ahead or refuses.

use std::collections::HashSet;

use bstr::ByteSlice;
use mergeproof_core::{Entry, Failure, Outcome, Store, Trace, path};

use crate::driver::branch::{first_parent, prepare};
use crate::driver::session::{Session, during_setup};

/// What has moved when the user pulls.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mover {
    /// A second clone pushed to the branch.
    Push,
    /// A second clone had the branch merged.
    Merge,
    Main,
}

pub(super) fn pull_over(
    session: &Session,
    mover: Mover,
    trace: &mut Trace,
) -> Result<Outcome, Failure> {
    let (store, ours) = (session.store, session.input.ours);
    let (uncommitted, pushed) = match (mover, &store.commit(ours)?.parents[..]) {
        (Mover::Push, &[uncommitted, pushed]) => (uncommitted, Some(pushed)),
        (Mover::Merge | Mover::Main, &[_]) => (ours, None),
        _ => return Err(Failure::Setup("script: side A has the wrong number of parents".into())),
    };
    let branch = prepare(session, first_parent(session, uncommitted)?, session.input.theirs)?;
    let mut second = branch.duplicate(&session.folder("second"))?;
    if let Some(pushed) = pushed {
        during_setup(|| session.check_in(&mut second, session.tree_of(pushed)?))?;
    } else if mover == Mover::Merge {
        during_setup(|| second.run(&["merge"]))?;
    }

    let work = store.changes(branch.tree, session.tree_of(uncommitted)?)?;
    branch.edit(store, &work)?;
    let pulled = branch.attempt(&["pull"])?;
    trace.details.insert("dirty_pull_returncode".into(), pulled.code.into());
    let on_disk = branch.read(store)?;
    for (at, edited) in work {
        if !survives(store, edited, store.entry(branch.tree, &at)?, store.entry(on_disk, &at)?)? {
            trace.violations.push(format!("uncommitted_work_lost:{}", path::display(&at)));
        }
    }
    // The user carries on, and main shows whether that undoes what the pull brought.
    for command in ["commit", "pull", "merge"] {
        branch.run(&[command])?;
    }
    Ok(Outcome::clean(session.main()?.1))
}

/// Whether `found` is the edit, or a merge that has each line the edit added to `committed`.
fn survives(
    store: &Store,
    edited: Option<Entry>,
    committed: Option<Entry>,
    found: Option<Entry>,
) -> mergeproof_core::Result<bool> {
    let lines = |entry: Option<Entry>| -> mergeproof_core::Result<HashSet<Vec<u8>>> {
        let content = entry.map(|entry| store.content(entry)).transpose()?.unwrap_or_default();
        Ok(content.lines().map(<[u8]>::to_vec).collect())
    };
    if found == edited || found == committed || found.is_none() {
        return Ok(found == edited);
    }
    Ok((&lines(edited)? - &lines(committed)?).is_subset(&lines(found)?))
}
