//! Tests of the server in which more happens than one merge.
//!
//! Each ends with both sides landed on main, so that its result compares with Git's merge.

mod dirty;
mod races;

use mergeproof_core::{Failure, Outcome, Trace, path};

use super::session::Session;
use super::{hosted, pull};
use crate::HostedSpec;

pub(super) fn run(
    session: &Session,
    spec: HostedSpec,
    trace: &mut Trace,
) -> Result<Outcome, Failure> {
    use self::dirty::Mover;
    use self::races::{First, Release};
    match spec {
        HostedSpec::Merge => hosted::measure(session, trace),
        HostedSpec::ClientAgrees => client_agrees(session, trace),
        HostedSpec::MergesTogether => races::two_merges(session, Release::Together, trace),
        HostedSpec::MergeOvertaken => races::two_merges(session, Release::RivalFirst, trace),
        HostedSpec::PushDuringMerge => races::push_and_merge(session, First::Push, trace),
        HostedSpec::MergeDuringPush => races::push_and_merge(session, First::Merge, trace),
        HostedSpec::DirtyTreeBranchPushed => dirty::pull_over(session, Mover::Push, trace),
        HostedSpec::DirtyTreeBranchMerged => dirty::pull_over(session, Mover::Merge, trace),
        HostedSpec::DirtyTreeMainMoved => dirty::pull_over(session, Mover::Main, trace),
        HostedSpec::ServerSync => Err(Failure::Unsupported(
            if session.remote.server.routes.sync {
                "this release's server has a /sync route, which mergeproof cannot drive"
            } else {
                "this release's server has no /sync route"
            }
            .into(),
        )),
    }
}

fn client_agrees(session: &Session, trace: &mut Trace) -> Result<Outcome, Failure> {
    let twin = Session::new(session.sandbox, session.input, None, session.cli.log)?;
    let client = pull::measure(&twin, &mut Trace::default())?;
    let server = run(session, HostedSpec::Merge, trace)?;
    let mut disputed = session.store.changes(client.tree, server.tree)?;
    disputed.extend(
        client.conflicts.keys().chain(server.conflicts.keys()).map(|at| (at.clone(), None)),
    );
    disputed
        .retain(|at, _| !(client.conflicts.contains_key(at) && server.conflicts.contains_key(at)));
    let reason = |at| format!("client_and_server_disagree:{}", path::display(at));
    trace.violations.extend(disputed.keys().map(|at| reason(at)));
    Ok(server)
}
