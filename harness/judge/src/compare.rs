//! How two results of the same merge differ.

use std::collections::BTreeSet;

use mergeproof_core::{ConflictView, Outcome, Result, path};

use crate::{Merge, Reason};

const PATHS_NAMED: usize = 5;

pub fn identical(one: &Outcome, other: &Outcome) -> bool {
    one.tree == other.tree
        && one.view == other.view
        && [one, other].iter().all(|it| it.aftermath.is_none() && it.file_merges.is_empty())
        && one.stages == other.stages
        && one.conflicts.keys().eq(other.conflicts.keys())
}

/// None if they have the same conflicts and agree at every other path.
pub fn reasons(merge: &Merge, engine: &Outcome, git: &Outcome) -> Result<Vec<Reason>> {
    match (engine.refusal(), git.refusal()) {
        (None, None) => {}
        (Some(_), Some(_)) => return Ok(Vec::new()),
        (Some(_), None) => return Ok(vec![Reason::EngineRefuses]),
        (None, Some(_)) => return Ok(vec![Reason::GitRefuses]),
    }
    let [ours, gits] = [engine, git].map(|outcome| conflicted_paths(merge, outcome));
    let mut reasons = Vec::new();
    match (engine.is_clean(), git.is_clean()) {
        (false, true) => reasons.push(Reason::FalseConflict),
        (true, false) => reasons.push(Reason::MissedConflict),
        _ => reasons
            .extend(listed(ours.symmetric_difference(&gits).copied()).map(Reason::ConflictsDiffer)),
    }
    if engine.view == ConflictView::NothingMerged {
        reasons.extend((git.view != engine.view).then_some(Reason::NoTree));
        return Ok(reasons);
    }
    let (mut in_text, mut in_shape) = (false, Vec::new());
    for at in merge.store.differences(&[engine.tree, git.tree])? {
        let home = merge.undisplaced(&at.path);
        if ours.contains(home) || gits.contains(home) {
            continue;
        }
        let same_mode = at.entries[0].zip(at.entries[1]).is_some_and(|(a, b)| a.mode == b.mode);
        let mut on_both_sides = same_mode;
        for tree in merge.trees {
            on_both_sides = on_both_sides && merge.store.entry(tree, &at.path)?.is_some();
        }
        if on_both_sides { in_text = true } else { in_shape.push(at.path) }
    }
    reasons.extend(listed(in_shape.iter().map(|path| &path[..])).map(Reason::TreeDiffers));
    reasons.extend(in_text.then_some(Reason::TextDiffers));
    Ok(reasons)
}

pub fn conflicted_paths<'a>(merge: &Merge, outcome: &'a Outcome) -> BTreeSet<&'a [u8]> {
    outcome.conflicts.keys().map(|path| merge.undisplaced(path)).collect()
}

/// `a, b, …`, unless there are no paths.
fn listed<'a>(mut paths: impl Iterator<Item = &'a [u8]>) -> Option<String> {
    let mut named: Vec<String> = paths.by_ref().take(PATHS_NAMED).map(path::display).collect();
    named.extend(paths.next().map(|_| "…".to_owned()));
    (!named.is_empty()).then(|| named.join(", "))
}
