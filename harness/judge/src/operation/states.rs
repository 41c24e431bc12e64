//! The checkout is what the engine says: untouched after a refusal or an abort, and else a match
//! for what was recorded.

use mergeproof_core::{
    Aftermath, Difference, Ending, Entry, ObjectId, Operation, Outcome, Result, State,
};

use super::breach::Part;
use super::{Breach, Work};
use crate::finding::{Finding, Flaw};

pub fn check(work: &Work, after: &Aftermath, outcome: &Outcome) -> Result<Vec<Finding>> {
    let (task, state) = (work.task, &after.state);
    let mut findings = match (&after.ending, after.committed(task)) {
        (Ok(Ending::Refused(_)) | Err(_), _) => work.changed_by_refusal(state)?,
        (_, Some(_)) => work.stale_in(state)?,
        (_, None) => work.foreign_in(state, outcome)?,
    };
    let is_stash_kept = task.start.stash.iter().all(|it| state.stash.contains(it));
    findings
        .extend((!outcome.is_clean() && !is_stash_kept).then(|| Breach::StashLost.at(b"stash")));
    if let Some(aborted) = &after.aborted {
        findings.extend(work.changed_by_abort(aborted)?);
    }
    for state in [state].into_iter().chain(&after.aborted) {
        findings.extend(state.locks.iter().map(|it| Breach::LockLeft.at(it)));
        findings.extend(state.escaped.iter().map(|it| Breach::WrittenOutside.at(it)));
    }
    Ok(findings)
}

impl Work<'_> {
    /// What a refusal or a failure should have left alone.
    pub fn changed_by_refusal(&self, state: &State) -> Result<Vec<Finding>> {
        self.changes_in(state, Breach::RefusalChanged)
    }

    /// A rebase may also go back to the branch that it was to rebase, as Git's does.
    fn changed_by_abort(&self, state: &State) -> Result<Vec<Finding>> {
        let theirs = self.task.start.theirs;
        if self.task.operation != Operation::Rebase || [state.head, state.theirs] != [theirs; 2] {
            return self.changes_in(state, Breach::AbortChanged);
        }
        let part = |it: &Finding| {
            if it.flaw == Flaw::Of(Breach::FileStale) { Part::File } else { Part::Index }
        };
        let stale = self
            .stale_in(state)?
            .into_iter()
            .map(|it| Breach::AbortChanged(part(&it)).at(&it.path));
        Ok(stale
            .chain(state.stages.keys().map(|it| Breach::AbortChanged(Part::Index).at(it)))
            .collect())
    }

    /// How `state` differs from the start.
    fn changes_in(&self, state: &State, breach: fn(Part) -> Breach) -> Result<Vec<Finding>> {
        let start = &self.task.start;
        let refs = [("HEAD", start.head != state.head), ("theirs", start.theirs != state.theirs)];
        let moved = refs.iter().filter(|it| it.1).map(|it| breach(Part::Ref).at(it.0.as_bytes()));
        let files = self.store.changes(start.files, state.files)?;
        let staged = self.store.changes(start.index, state.index)?;
        let staged = staged.keys().chain(state.stages.keys()).filter(|it| !files.contains_key(*it));
        let staged = staged.map(|it| breach(Part::Index).at(it));
        Ok(moved.chain(staged).chain(files.keys().map(|it| breach(Part::File).at(it))).collect())
    }

    /// Where the files or the index are not HEAD with the unsaved work on top. The next commit
    /// would undo the operation there.
    pub fn stale_in(&self, state: &State) -> Result<Vec<Finding>> {
        let (start, head) = (&self.task.start, self.store.commit(state.head)?.tree);
        let trees: [ObjectId; 6] =
            [self.saved, start.index, start.files, head, state.index, state.files];
        let mut stale = Vec::new();
        for Difference { path, entries } in self.store.differences(&trees)? {
            let &[saved, staged, before, recorded, index, now] = &entries[..] else {
                unreachable!("one for each tree")
            };
            let is_unsaved = before != saved;
            // Staged work may be put aside whole, and not just from the disk.
            let is_half_reset = is_unsaved && recorded == saved && [index, staged] == [before; 2];
            let has_a_mode =
                |now: Entry| [recorded, before].into_iter().flatten().any(|it| it.mode == now.mode);
            let is_current = now == recorded && !is_half_reset
                || [recorded, now] == [staged, before] && staged != saved
                || self.is_ignored(&path)
                || match (recorded, now) {
                    _ if is_unsaved && recorded == saved => now == before,
                    (Some(new), Some(now)) => {
                        is_unsaved && has_a_mode(now) && self.holds(now, saved, new)?
                    }
                    // The work may stay where a file was deleted, or be put aside under a new name.
                    (None, Some(now)) => is_unsaved || saved.is_none() && self.has_version(now),
                    (_, None) => false,
                };
            if !is_current {
                stale.push(Breach::FileStale.at(&path));
            } else if index != recorded
                && !(recorded == saved && index == staged || is_unsaved && index == now)
            {
                stale.push(Breach::IndexStale.at(&path));
            }
        }
        Ok(stale)
    }

    /// While nothing is committed, the index may lag behind the files, and holds nothing else.
    /// Unsaved work that the result leaves alone is as it was, or put aside.
    fn foreign_in(&self, state: &State, outcome: &Outcome) -> Result<Vec<Finding>> {
        let (start, head) = (&self.task.start, self.store.commit(state.head)?.tree);
        let trees = [state.index, start.index, start.files, state.files, head, outcome.tree];
        let mut foreign = Vec::new();
        for Difference { path, entries } in self.store.differences(&trees)? {
            let &[index, staged, before, now, saved, result] = &entries[..] else {
                unreachable!("one for each tree")
            };
            if state.stages.contains_key(&path)
                || outcome.conflicts.contains_key(&path)
                || self.is_ignored(&path)
            {
                continue;
            }
            // A deleted file holds nothing, so a new version may take its place.
            let is_refilled = before.is_none() && now != saved;
            let is_unchanged =
                result == staged || result == saved && self.task.operation != Operation::StashPop;
            let is_left_alone = before != saved && is_unchanged && !is_refilled;
            if is_left_alone && now != before && !(now == saved && index == saved) {
                foreign.push(Breach::FileStale.at(&path));
            } else if !entries[1..].contains(&index) {
                foreign.push(Breach::IndexStale.at(&path));
            }
        }
        Ok(foreign)
    }
}
