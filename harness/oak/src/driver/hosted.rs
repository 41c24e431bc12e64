//! The server's merge: the branch is squashed onto main.

use std::time::Instant;

use bstr::BString;
use mergeproof_core::{
    Changes, ConflictView, Conflicts, Failure, ObjectId, Outcome, Step, Trace, path,
};
use reqwest::StatusCode;
use serde::Deserialize;
use serde_json::json;

use super::checkout::Checkout;
use super::cli::milliseconds;
use super::pull::Prediction;
use super::session::{Session, during_setup};
use super::{branch, remote};

/// What the server said to a request to merge.
enum MergeReply {
    /// It merged, or main has all that the branch offers.
    Settled,
    Conflict(Vec<BString>),
    Refused(String),
}

pub(super) fn measure(session: &Session, trace: &mut Trace) -> Result<Outcome, Failure> {
    let checkout = &mut branch::prepare(session, session.input.ours, session.input.theirs)?;
    // The client's fetch serves only the prediction, so its failure is not the server's.
    let fetched = checkout.attempt(&["fetch"])?.complaint.is_none();
    let prediction = fetched.then(|| Prediction::ask(checkout)).transpose()?;
    let merged = land(session, checkout, trace);
    if let Some(prediction) = prediction {
        prediction.record(&merged, trace);
    }
    if merged.as_ref().is_ok_and(Outcome::is_clean) {
        let before = session.main()?;
        request(session, checkout)?;
        trace.idempotent = Some(session.main()? == before);
    }
    merged
}

/// Has the server merge the pushed branch, and returns what is then on main.
pub(super) fn land(
    session: &Session,
    checkout: &mut Checkout,
    trace: &mut Trace,
) -> Result<Outcome, Failure> {
    let (head, tree) = session.main()?;
    let reply = request(session, checkout)?;
    let (head_after, merged) = session.main()?;
    if !matches!(reply, MergeReply::Settled) && head_after != head {
        trace.violations.push("refused_merge_moved_main".into());
    }
    let paths = match reply {
        MergeReply::Settled => {
            trace.details.insert("result_source".into(), "main_after_merge".into());
            return Ok(Outcome::clean(merged));
        }
        MergeReply::Refused(cause) => return Err(Failure::Engine(cause)),
        MergeReply::Conflict(paths) => paths,
    };
    let conflicts = yield_to_main(session, checkout, tree, paths)?;
    trace.details.insert("result_source".into(), "main_after_taking_its_side".into());
    match request(session, checkout)? {
        MergeReply::Settled => Ok(Outcome {
            view: ConflictView::Unavailable,
            ..Outcome::new(session.main()?.1, conflicts)
        }),
        MergeReply::Refused(cause) => Err(Failure::Engine(cause)),
        MergeReply::Conflict(_) => {
            Err(Failure::Engine("merge: conflicts again after each conflict was resolved".into()))
        }
    }
}

/// A conflict makes the server merge nothing. To see what it does with the other paths, the branch
/// takes main's side of each conflict. Files in the way of that are not measured, so they count
/// as conflicted.
fn yield_to_main(
    session: &Session,
    checkout: &mut Checkout,
    main: ObjectId,
    paths: Vec<BString>,
) -> Result<Conflicts, Failure> {
    let store = session.store;
    let ours = store.files(checkout.tree)?;
    let (mut conflicts, mut changes) = (Conflicts::new(), Changes::new());
    for at in paths {
        let theirs = store.entry(main, &at)?;
        let clashes = |other: &&BString| path::is_below(other, &at) || path::is_below(&at, other);
        for other in ours.keys().filter(|_| theirs.is_some()).filter(clashes) {
            changes.insert(other.clone(), None);
            conflicts.insert(other.clone(), vec!["in the way of a conflicted path".into()]);
        }
        changes.insert(at.clone(), theirs);
        conflicts.insert(at, Vec::new());
    }
    let resolved = store.edit_tree(checkout.tree, &changes)?;
    during_setup(|| session.check_in(checkout, resolved))?;
    Ok(conflicts)
}

/// Posts to the route itself, because `oak merge --json` drops the conflicting paths.
fn request(session: &Session, checkout: &Checkout) -> Result<MergeReply, Failure> {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Body {
        error: String,
        conflict_paths: Vec<String>,
    }
    let program = &session.sandbox.program;
    let (route, started) = (format!("branches/{}/merge", checkout.branch), Instant::now());
    let sent = remote::send(session.remote.post(&route, &json!({})).timeout(session.input.timeout));
    let (status, body) = sent.map_err(|error| Failure::Engine(format!("merge: {error}")))?;
    let body: Body = serde_json::from_slice(&body).unwrap_or_default();
    let error = program.scrub(&body.error);
    session.cli.log.record(Step {
        argv: vec!["POST".into(), program.scrub(&route)],
        returncode: Some(status.as_u16().into()),
        ms: milliseconds(started),
        stderr_tail: error.clone(),
    });
    Ok(match status {
        StatusCode::OK => MergeReply::Settled,
        StatusCode::BAD_REQUEST if error.contains("has no changes relative to") => {
            MergeReply::Settled
        }
        StatusCode::BAD_REQUEST | StatusCode::NOT_FOUND if checkout.pushed.is_none() => {
            MergeReply::Settled
        }
        StatusCode::CONFLICT if !body.conflict_paths.is_empty() => {
            MergeReply::Conflict(body.conflict_paths.into_iter().map(BString::from).collect())
        }
        _ => MergeReply::Refused(format!("merge: {}: {error}", status.as_u16())),
    })
}
