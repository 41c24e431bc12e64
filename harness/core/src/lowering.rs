//! From what a checkout holds after an operation to the result of its last three-way step.

use std::collections::BTreeMap;

use bstr::{BString, ByteSlice};

use crate::{
    Aftermath, Changes, ConflictView, Conflicts, Difference, Ending, ObjectId, Operation, Outcome,
    Result, Store, Task,
};

/// What engines call our side in a checkout.
const OURS: [&str; 3] = ["HEAD", "ours", "Updated upstream"];

impl Aftermath {
    /// `labels` are what the judge calls ours and theirs.
    pub fn into_outcome(self, store: &Store, task: &Task, labels: &[String; 2]) -> Result<Outcome> {
        let nothing = |conflicts| {
            let outcome = Outcome::new(task.ours(store)?, conflicts);
            Result::Ok(Outcome { view: ConflictView::NothingMerged, ..outcome })
        };
        let outcome = match &self.ending {
            Ok(Ending::Refused(_)) | Err(_) => nothing(Conflicts::new())?,
            Ok(Ending::Stopped(conflicts)) if self.state == task.start => {
                nothing(conflicts.clone())?
            }
            Ok(Ending::Stopped(conflicts)) => {
                self.on_disk(store, task, conflicts.clone(), labels)?
            }
            Ok(Ending::Done) => match self.committed(task) {
                Some(commit) => Outcome::clean(store.commit(commit)?.tree),
                None => self.on_disk(store, task, Conflicts::new(), labels)?,
            },
        };
        Ok(Outcome { aftermath: Some(Box::new(self)), ..outcome })
    }

    /// The commit that holds the whole result, if one does.
    pub fn committed(&self, task: &Task) -> Option<ObjectId> {
        let is_done = self.ending == Ok(Ending::Done) && self.state.stages.is_empty();
        match task.operation {
            Operation::StashPop => None,
            Operation::Rebase => is_done.then_some(self.state.theirs),
            _ => is_done.then_some(self.state.head),
        }
    }

    /// The files, less the work that was unsaved before.
    fn on_disk(
        &self,
        store: &Store,
        task: &Task,
        mut conflicts: Conflicts,
        labels: &[String; 2],
    ) -> Result<Outcome> {
        let (start, end) = (&task.start, &self.state);
        end.stages.keys().for_each(|path| _ = conflicts.entry(path.clone()).or_default());
        let [base, theirs] = task.last_step(store)?;
        let trees =
            [task.ours(store)?, start.index, start.files, end.index, end.files, theirs, base];
        let (mut changes, mut names) = (Changes::new(), BTreeMap::new());
        for Difference { path, entries } in store.differences(&trees)? {
            let &[ours, staged, before, index, now, theirs, base] = &entries[..] else {
                unreachable!("one for each tree")
            };
            let is_theirs = now == theirs && theirs != base;
            // A stash leaves its result only on disk, where the user may have had the same.
            let is_overwritten = match task.operation {
                Operation::StashPop => now != before || is_theirs,
                _ => now != before && is_theirs,
            };
            if before != ours && conflicts.contains_key(&path) {
                // The user's file may stand in front of a conflict that is kept as stages.
                changes.extend((now == before).then_some((path, ours)));
            } else if before != ours && !is_overwritten {
                changes.insert(path, if index == staged { ours } else { index });
            } else if [ours, before, theirs] == [None; 3]
                && let Some(name) = relabelled(&path, labels).filter(|it| !changes.contains_key(it))
            {
                changes.extend([(path.clone(), None), (name.clone(), now)]);
                names.insert(path, name);
            }
        }
        fn renamed<T>(
            by: &BTreeMap<BString, BString>,
            all: BTreeMap<BString, T>,
        ) -> BTreeMap<BString, T> {
            all.into_iter().map(|(path, it)| (by.get(&path).cloned().unwrap_or(path), it)).collect()
        }
        let outcome =
            Outcome::new(store.edit_tree(end.files, &changes)?, renamed(&names, conflicts));
        Ok(Outcome { stages: renamed(&names, end.stages.clone()), ..outcome })
    }
}

/// `path~ANYTHING` as `path~LABEL`.
fn relabelled(path: &[u8], labels: &[String; 2]) -> Option<BString> {
    let (home, own) = path.rsplit_once_str("~").filter(|(_, own)| !own.contains(&b'/'))?;
    let is_ours = OURS.iter().chain([&&*labels[0]]).any(|it| own.starts_with_str(it));
    let name = [home, b"~", labels[usize::from(!is_ours)].as_bytes()].concat();
    (name != path).then(|| name.into())
}
