//! The laws of an operation in a checkout.
//!
//! Its three-way steps answer to the laws of any merge (`step`, `history`, `rebase`). Besides, work
//! that was unsaved is still somewhere (`unsaved`), and the checkout is what the engine says it is
//! (`states`).

mod breach;
mod history;
mod rebase;
mod states;
mod step;
mod unsaved;

use std::collections::BTreeSet;

use mergeproof_core::{Aftermath, ConflictView, Ending, Operation, Outcome, Result, Task, path};

pub use self::breach::Breach;
pub use self::rebase::Pick;
pub use self::unsaved::Work;
use crate::finding::{Finding, Flaw};
use crate::judgement::{Audit, Judgement};
use crate::{Laws, Merge, Reason, Subject};

pub fn audit_all(
    merge: &Merge,
    (task, after): (&Task, &Aftermath),
    outcome: &Outcome,
    git: Option<&Outcome>,
    subject: Subject,
) -> Result<Audit> {
    let git = git.filter(|git| git.view != ConflictView::NothingMerged);
    let steps = match after.ending {
        Ok(Ending::Refused(_)) | Err(_) => Audit::empty(),
        _ if task.operation == Operation::Rebase => {
            rebase::audit_picks(merge, (task, after), outcome, git, subject)?
        }
        _ => step::audit_step(merge, (task, after), outcome, git, subject)?
            .and(of_findings(history::check(merge, task, after)?, Laws::default())),
    };
    Ok(of_checkout(&Work::new(merge.store, task)?, after, outcome)?.and(steps))
}

fn of_checkout(work: &Work, after: &Aftermath, outcome: &Outcome) -> Result<Audit> {
    let mut lost = BTreeSet::new();
    for state in [&after.state].into_iter().chain(&after.aborted) {
        lost.extend(work.lost_in(state)?);
    }
    let mut unsound = states::check(work, after, outcome)?;
    // A file that lost its work is stale as well, which says nothing more.
    let is_stale =
        |it: &Finding| matches!(it.flaw, Flaw::Of(Breach::FileStale | Breach::IndexStale));
    unsound.retain(|it| !is_stale(it) || lost.iter().all(|loss| loss.path != it.path));
    let (ignored, lost): (Vec<_>, Vec<_>) =
        lost.into_iter().partition(|it| work.is_ignored(&it.path));
    let laws = Laws {
        unsaved_work_kept: work.exists().then_some(lost.is_empty()),
        checkout_sound: Some(unsound.is_empty()),
        ..Laws::default()
    };
    let remarks = ignored.iter().map(|it| Reason::IgnoredFileLost(path::display(&it.path)));
    Ok(Audit { remarks: remarks.collect(), ..of_findings([lost, unsound].concat(), laws) })
}

fn of_findings(findings: Vec<Finding>, laws: Laws) -> Audit {
    let judgement =
        Judgement::of(findings.into_iter().collect(), Vec::new(), Vec::new(), BTreeSet::new());
    Audit::of(judgement, laws)
}

impl Breach {
    fn at(self, path: &[u8]) -> Finding {
        Finding { path: path.into(), flaw: Flaw::Of(self) }
    }
}
