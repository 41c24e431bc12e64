//! The one three-way step of a merge, a pick, a revert or a stash.

use mergeproof_core::{Aftermath, Difference, Outcome, Result, Task};

use crate::judgement::{Audit, audit};
use crate::{Merge, Subject};

/// Each costs another reading of the whole result.
const MOST_RETRIES: usize = 16;

/// While nothing is committed, the result is read from the disk. Where the user's own version is
/// still there, the step may have left ours alone or have come to that very version. Each such path
/// is read in the way that accuses least.
pub fn audit_step(
    merge: &Merge,
    (task, after): (&Task, &Aftermath),
    outcome: &Outcome,
    git: Option<&Outcome>,
    subject: Subject,
) -> Result<Audit> {
    let (store, mut best) = (merge.store, audit(merge, outcome, git, subject)?);
    let faults = |audit: &Audit| audit.judgement.findings().len();
    if faults(&best) == 0 || after.committed(task).is_some() {
        return Ok(best);
    }
    let trees = [merge.trees[0], task.start.files, after.state.files, outcome.tree];
    let others =
        store.differences(&trees)?.into_iter().filter_map(|Difference { path, entries }| {
            let &[ours, before, now, read] = &entries[..] else {
                unreachable!("one for each tree")
            };
            (now != ours && now == before).then_some((path, if read == ours { now } else { ours }))
        });
    let mut tree = outcome.tree;
    for other in others.take(MOST_RETRIES) {
        let reread = Outcome { tree: store.edit_tree(tree, &[other].into())?, ..outcome.clone() };
        let audit = audit(merge, &reread, git, subject)?;
        if faults(&audit) < faults(&best) {
            (best, tree) = (audit, reread.tree);
        }
    }
    Ok(best)
}
