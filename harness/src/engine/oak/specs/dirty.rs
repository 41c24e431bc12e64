//! A pull over uncommitted work, which must survive whether the pull goes ahead or refuses.

use std::collections::HashSet;

use bstr::ByteSlice;

use crate::engine::oak::branch::{first_parent, prepare_up_to};
use crate::engine::oak::session::{Session, during_setup};
use crate::model::{Entry, Failure, Outcome, Store, Trace, path};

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
    let parent = first_parent(session, ours)?;
    let tip = if mover == Mover::Push { first_parent(session, parent)? } else { parent };
    let branch = prepare_up_to(session, tip, session.input.theirs)?;
    let mut second = branch.duplicate(&session.folder("second"))?;
    during_setup(|| match mover {
        Mover::Push => session.check_in(&mut second, session.tree_of(parent)?),
        Mover::Merge => second.run(&["merge"]).map(drop),
        Mover::Main => Ok(()),
    })?;

    let work = store.changes(session.tree_of(parent)?, session.tree_of(ours)?)?;
    branch.edit(store, &work)?;
    branch.attempt(&["pull"])?;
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
) -> crate::Result<bool> {
    let lines = |entry: Option<Entry>| -> crate::Result<HashSet<Vec<u8>>> {
        let content = entry.map(|entry| store.content(entry)).transpose()?.unwrap_or_default();
        Ok(content.lines().map(<[u8]>::to_vec).collect())
    };
    if found == edited || found == committed || found.is_none() {
        return Ok(found == edited);
    }
    Ok((&lines(edited)? - &lines(committed)?).is_subset(&lines(found)?))
}
