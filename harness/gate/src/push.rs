//! What a push would undo, of the branch that it updates and of that branch's target.

use mergeproof_core::{CommitGraph, ObjectId, Result, Store};
use mergeproof_host::repository::UserRepository;

use crate::guard::guard;
use crate::options::Options;
use crate::output::report::Report;

/// `options.before` is the branch's old head, unless it is new. The target itself has no `base`.
pub fn guard_push(
    repository: &UserRepository,
    base: Option<ObjectId>,
    head: ObjectId,
    options: &Options,
) -> Result<Report> {
    let store = Store::reading(repository.objects(), repository.hash());
    let mut graph = CommitGraph::new(repository.shallow());
    let extended = match options.before {
        Some(before) if graph.fork(&store, head, before)?.theirs.is_empty() => before,
        _ => return guard(repository, base.unwrap_or(head), head, options),
    };
    let options = &Options { before: None, ..options.clone() };
    let mut own = guard(repository, extended, head, options)?;
    let Some(base) = base else { return Ok(own) };
    // The merges that the target has already are not this push's doing.
    own.findings.retain(|finding| finding.merge.is_none());
    let mut report = guard(repository, base, head, options)?;
    report.nothing_to_do &= own.nothing_to_do;
    report.absorb_new(own);
    report.findings.sort_by_key(|finding| !finding.blocking);
    Ok(report)
}
