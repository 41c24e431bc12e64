//! Requests that cross. The shim holds one back, so the order is the same on every run.
//!
//! Whatever the server acknowledged must end up on main or on an open branch.

use std::collections::HashSet;
use std::sync::mpsc::channel;

use mergeproof_core::{Failure, Outcome, Trace};
use serde::Serialize;
use serde_json::json;

use crate::driver::branch::{first_parent, prepare};
use crate::driver::checkout::Checkout;
use crate::driver::cli::Reply;
use crate::driver::hosted::land;
use crate::driver::remote::{Listing, MAIN};
use crate::driver::session::{Session, during_setup};
use crate::driver::shim::Held;

/// When two held merge requests go through.
#[derive(Clone, Copy)]
pub(super) enum Release {
    Together,
    RivalFirst,
}

/// Which request the server sees first.
#[derive(Clone, Copy)]
pub(super) enum First {
    Push,
    Merge,
}

/// A command, and the end of the path of the request that makes it take effect.
#[derive(Clone, Copy)]
struct Action {
    command: &'static str,
    route: &'static str,
}

const MERGE: Action = Action { command: "merge", route: "/merge" };
const PUSH: Action = Action { command: "push", route: "/push" };

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Place {
    Main,
    OpenBranch,
    Nowhere,
}

pub(super) fn two_merges(
    session: &Session,
    release: Release,
    trace: &mut Trace,
) -> Result<Outcome, Failure> {
    let (ours, theirs) = (session.input.ours, session.input.theirs);
    let main = first_parent(session, theirs)?;
    let branch = prepare(session, ours, main)?;
    let rival = during_setup(|| {
        let mut rival = session.import(main, "rival")?;
        session.check_in(&mut rival, session.tree_of(theirs)?)?;
        Ok(rival)
    })?;
    let (ours_said, rival_said) = holding(session, &branch, MERGE, |held| match release {
        Release::Together => {
            let release_both = |other| {
                drop((held, other));
                Ok(())
            };
            Ok(holding(session, &rival, MERGE, release_both)?.0)
        }
        Release::RivalFirst => rival.attempt(&[MERGE.command]),
    })?;
    let mut outcome = Outcome::clean(session.main()?.1);
    for (mut checkout, said) in [(rival, rival_said), (branch, ours_said)] {
        if !audit_merge(session, &checkout, &said, trace)? {
            outcome = land(session, &mut checkout, trace)?;
        }
    }
    Ok(outcome)
}

pub(super) fn push_and_merge(
    session: &Session,
    first: First,
    trace: &mut Trace,
) -> Result<Outcome, Failure> {
    let (ours, theirs) = (session.input.ours, session.input.theirs);
    let (parent, tree) = (first_parent(session, ours)?, session.tree_of(ours)?);
    let branch = prepare(session, parent, theirs)?;
    let mut second = branch.duplicate(&session.folder("second"))?;
    let late = during_setup(|| second.commit(session.store, tree).and_then(|()| second.head()))?;
    let (merge_said, push_said) = match first {
        First::Push => holding(session, &branch, MERGE, |_held| second.attempt(&[PUSH.command]))?,
        First::Merge => {
            let said = holding(session, &second, PUSH, |_held| branch.attempt(&[MERGE.command]))?;
            (said.1, said.0)
        }
    };
    audit_merge(session, &branch, &merge_said, trace)?;
    let place = locate(session, &branch, &late)?;
    let acknowledged = push_said.complaint.is_none();
    trace
        .details
        .insert("late_push".into(), json!({ "acknowledged": acknowledged, "found": place }));
    if acknowledged && place == Place::Nowhere {
        trace.violations.push("acknowledged_push_lost".into());
    }
    if place == Place::Main {
        return Ok(Outcome::clean(session.main()?.1));
    }
    // The user still has the late commit, and lands it from a new branch.
    let mut retry = during_setup(|| {
        let fork = session.input.bases.first().copied().unwrap_or(parent);
        let mut retry = session.import(fork, "retry")?;
        session.check_in(&mut retry, tree)?;
        Ok(retry)
    })?;
    land(session, &mut retry, trace)
}

/// Starts `action` and runs `meanwhile` once its request is held. The request goes on when
/// `meanwhile` drops it.
fn holding<T>(
    session: &Session,
    checkout: &Checkout,
    action: Action,
    meanwhile: impl FnOnce(Held) -> Result<T, Failure>,
) -> Result<(Reply, T), Failure> {
    let (caught, events) = channel();
    session.shim().hold_next(action.route, caught.clone());
    std::thread::scope(|scope| {
        let command = scope.spawn(move || {
            let reply = checkout.attempt(&[action.command]);
            let _ = caught.send(None);
            reply
        });
        let held = events.recv().ok().flatten();
        let missed = || Failure::Setup(format!("oak {} sent no request to hold", action.command));
        let other = held.ok_or_else(missed).and_then(meanwhile);
        let reply = command.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        Ok((reply?, other?))
    })
}

/// Whether the merge was acknowledged. If so the branch must be on main, and otherwise at least
/// still open.
fn audit_merge(
    session: &Session,
    checkout: &Checkout,
    said: &Reply,
    trace: &mut Trace,
) -> Result<bool, Failure> {
    let head = checkout.pushed.as_ref();
    let head = head.ok_or_else(|| Failure::Setup("the branch has no commit to merge".into()))?;
    let acknowledged = said.complaint.is_none();
    match locate(session, checkout, head)? {
        Place::Main => {}
        _ if acknowledged => trace.violations.push("acknowledged_merge_lost".into()),
        Place::Nowhere => trace.violations.push("acknowledged_push_lost".into()),
        Place::OpenBranch => {}
    }
    Ok(acknowledged)
}

fn locate(session: &Session, checkout: &Checkout, commit: &str) -> mergeproof_core::Result<Place> {
    let (main, branch) = (session.remote.history(MAIN)?, session.remote.history(&checkout.branch)?);
    let reaches = |from: &Listing| {
        let (mut pending, mut seen) = (Vec::from_iter(from.head.as_deref()), HashSet::new());
        while let Some(hash) = pending.pop() {
            if seen.insert(hash) {
                pending
                    .extend([&main, &branch].into_iter().flat_map(|of| of.parents(hash)).flatten());
            }
        }
        seen.contains(commit)
    };
    Ok(if reaches(&main) {
        Place::Main
    } else if branch.is_open() && reaches(&branch) {
        Place::OpenBranch
    } else {
        Place::Nowhere
    })
}
