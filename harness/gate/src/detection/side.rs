//! What became of one side's own work, when it was joined with others by a merge or a rebase.

use std::rc::Rc;

use foldhash::HashSet;
use mergeproof_core::{ObjectId, Result};

use super::change::{Change, File, Intent};
use crate::history::cache::HistoryCache;
use crate::history::delta::{Delta, delta_at};
use crate::history::lines::keys;
use crate::history::timeline::Timeline;

pub struct Side<'a> {
    pub tip: ObjectId,
    /// The commits that it was joined with. Whatever they changed since the fork was meant.
    pub others: &'a [ObjectId],
    /// The tree that came of it.
    pub result: ObjectId,
    /// Further commits that went into the result.
    pub new_commits: &'a [ObjectId],
}

impl Side<'_> {
    /// The change from the side to the result, in the files that the result did not plainly take.
    pub fn change<'h>(&self, history: &'h HistoryCache<'h>) -> Result<Option<Change<'h>>> {
        let bases = &history.fork(self.others[0], self.tip)?.bases;
        let Some(&base) = bases.first() else { return Ok(None) };
        let (landed, mut files) =
            (history.deltas(history.tree(self.others[0])?, self.result)?, Vec::new());
        for offered in history.deltas(history.tree(base)?, history.tree(self.tip)?)?.iter() {
            if !is_taken(history, offered, delta_at(&landed, &offered.path))? {
                let merged = history.store.entry(self.result, &offered.path)?;
                let file = File { target: offered.after, merged, ..offered.into() };
                files.extend(Some(file).filter(|file| file.target != file.merged));
            }
        }
        if files.is_empty() {
            return Ok(None);
        }
        let mut meant: Vec<Rc<[Delta]>> = Intent::changes_of(history, self.new_commits)?;
        for &other in self.others {
            for &base in bases {
                meant.push(history.deltas(history.tree(base)?, history.tree(other)?)?);
            }
        }
        Ok(Some(Change::of_files(history, files, landed, Some(Intent::new(&meant)))))
    }

    /// How many of the side's first-parent commits are its own.
    pub fn length(
        &self,
        history: &HistoryCache,
        timeline: &Timeline,
        kept: &[ObjectId],
    ) -> Result<usize> {
        let mut length = usize::MAX;
        for &other in self.others.iter().chain(kept) {
            let own = HashSet::from_iter(history.fork(other, self.tip)?.theirs.iter().copied());
            let mut count = 0;
            while timeline.landing(count)?.is_some_and(|landing| own.contains(&landing.id)) {
                count += 1;
            }
            length = length.min(count);
        }
        Ok(length)
    }
}

/// The usual case, which is cheap to see: the result does to the file all that the side did.
fn is_taken(history: &HistoryCache, offered: &Delta, taken: Option<&Delta>) -> Result<bool> {
    let Some(taken) = taken else { return Ok(false) };
    if taken.after == offered.after {
        return Ok(true);
    }
    let [offered, taken] = [offered, taken].map(|delta| history.edit(delta.before, delta.after));
    Ok(offered?.zip(taken?).is_some_and(|(offered, taken)| {
        keys(offered.added()).is_subset(&keys(taken.added()))
            && keys(offered.removed()).is_subset(&keys(taken.removed()))
    }))
}
