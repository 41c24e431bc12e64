//! The one three-way step of a merge, a pick, a revert or a stash.

use mergeproof_core::{Aftermath, Changes, Outcome, Result, Task};

use crate::judgement::{Audit, audit};
use crate::{Merge, Subject};

/// While nothing is committed, the result is read from the disk. Where the user's own version is
/// still there, the step may have left ours alone or have come to that very version.
pub fn audit_step(
    merge: &Merge,
    (task, after): (&Task, &Aftermath),
    outcome: &Outcome,
    git: Option<&Outcome>,
    subject: Subject,
) -> Result<Audit> {
    let (store, first) = (merge.store, audit(merge, outcome, git, subject)?);
    if after.committed(task).is_some() {
        return Ok(first);
    }
    let mut readings = [Changes::new(), Changes::new()];
    for path in first.judgement.findings().iter().map(|it| merge.undisplaced(&it.path)) {
        let [ours, now] =
            [store.entry(merge.trees[0], path)?, store.entry(after.state.files, path)?];
        if now != ours && now == store.entry(task.start.files, path)? {
            readings[0].insert(path.into(), ours);
            readings[1].insert(path.into(), now);
        }
    }
    for changes in readings.iter().filter(|it| !it.is_empty()) {
        let outcome = Outcome { tree: store.edit_tree(outcome.tree, changes)?, ..outcome.clone() };
        let other = audit(merge, &outcome, git, subject)?;
        if other.judgement.findings().is_empty() {
            return Ok(other);
        }
    }
    Ok(first)
}
