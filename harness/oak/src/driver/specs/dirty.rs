//! A pull over uncommitted work, which must survive whether the pull goes ahead or refuses.

use mergeproof_core::{Failure, Outcome, State, Trace};
use mergeproof_judge::Work;

use crate::driver::branch::{first_parent, prepare};
use crate::driver::session::{Session, during_setup};
use crate::driver::unsaved::starting_with;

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

    let task = starting_with(store, branch.tree, session.tree_of(uncommitted)?)?;
    branch.edit(store, &store.changes(branch.tree, task.start.files)?)?;
    let pulled = branch.attempt(&["pull"])?;
    trace.details.insert("dirty_pull_returncode".into(), pulled.code.into());
    let state = State { files: branch.read(store)?, ..task.start.clone() };
    let lost = Work::new(store, &task)?.lost_in(&state)?;
    trace.violations.extend(lost.iter().map(|it| it.reason().to_string()));
    // The user carries on, and main shows whether that undoes what the pull brought.
    for command in ["commit", "pull", "merge"] {
        branch.run(&[command])?;
    }
    Ok(Outcome::clean(session.main()?.1))
}
