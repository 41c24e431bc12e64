//! The branch that must not lose work, and how far back its work is searched.

use mergeproof_core::{BString, ObjectId, Result};

use super::cache::HistoryCache;
use super::skim;
use super::timeline::{Step, Timeline};

pub const DAY: i64 = 24 * 60 * 60;

/// Work is recent while either holds, so that both a busy and a quiet branch have some.
const RECENT_LANDINGS: usize = 20;
const RECENT_DAYS: i64 = 30;
/// Bounds the recent work of a very busy branch.
const FARTHEST: usize = 3000;
/// A file is followed through so many of its changes: among recent work, and past it.
const RECENT_CHANGES: usize = 256;
const OLD_CHANGES: usize = 40;

/// How many landings back a file's next change is worth looking for, beyond the recent work. Each
/// thousand costs about 8 ms.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    Recent = 0,
    /// For hunks of a file that is no older copy.
    Near = 300,
    /// For an older copy.
    Far = 1000,
    /// For lines that are known to go.
    Farthest = FARTHEST as isize,
}

/// What ended the search of a file's history before it was done.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Limit {
    Commits,
    Changes,
    /// A partial clone lacks an older version.
    Objects,
}

pub struct Target<'a> {
    history: &'a HistoryCache<'a>,
    pub timeline: &'a Timeline<'a>,
    /// Its position on the timeline.
    pub start: usize,
    /// The first position that is not recent work.
    pub recent_end: usize,
    /// The end of a shallow clone, if that hides recent work.
    pub cut_at: Option<ObjectId>,
    window: Option<usize>,
    /// The first position whose work is not in question.
    end: usize,
}

impl<'a> Target<'a> {
    /// `window` is the number of changes to each file to search, however old they are.
    pub fn new(
        history: &'a HistoryCache<'a>,
        timeline: &'a Timeline<'a>,
        start: usize,
        window: Option<usize>,
    ) -> Result<Self> {
        let (mut recent_end, mut cut_at) = (start, None);
        while let Some(landing) = timeline.landing(recent_end)? {
            let age = timeline.at(start).time.saturating_sub(landing.time);
            let distance = recent_end - start;
            if distance >= FARTHEST || distance >= RECENT_LANDINGS && age > RECENT_DAYS * DAY {
                break;
            }
            cut_at = history.is_cut(landing.id)?.then_some(landing.id);
            recent_end += 1;
        }
        Ok(Self { history, timeline, start, recent_end, cut_at, window, end: usize::MAX })
    }

    /// The first `count` landings of a side of a merge, which are all its own work.
    pub fn of_side(
        history: &'a HistoryCache<'a>,
        timeline: &'a Timeline<'a>,
        count: usize,
        window: Option<usize>,
    ) -> Self {
        Self { history, timeline, start: 0, recent_end: count, cut_at: None, window, end: count }
    }

    /// The first position that is no younger than `time`.
    pub fn landed_after(&self, time: i64) -> Result<usize> {
        let mut end = self.start;
        while end < self.start + FARTHEST
            && self.timeline.landing(end)?.is_some_and(|it| it.time > time)
        {
            end += 1;
        }
        Ok(end)
    }

    /// The position up to which to look for a file's next change, when `seen` have been found, and
    /// the limit that it stands for. The landings before `unseen` are searched like recent work.
    pub fn reach(&self, seen: usize, depth: Depth, unseen: usize) -> (usize, Option<Limit>) {
        let at_least = self.recent_end.max(unseen);
        let (end, limit) = match self.window {
            Some(window) if seen < window => (usize::MAX, None),
            Some(_) => (self.start, Some(Limit::Changes)),
            None if seen >= RECENT_CHANGES => (self.start, Some(Limit::Changes)),
            None if depth == Depth::Recent => (at_least, None),
            None if seen >= OLD_CHANGES => (at_least, Some(Limit::Changes)),
            None => (
                at_least.max(self.start + depth as usize),
                (depth != Depth::Near).then_some(Limit::Commits),
            ),
        };
        (end.min(self.end), limit.filter(|_| end < self.end))
    }

    /// The file's newest step among the positions `from..to`. Every landing is read in the recent
    /// work, in the first `closely`, and under a window of the user's. The rest is skimmed.
    pub fn step(
        &self,
        path: &BString,
        [from, to]: [usize; 2],
        closely: usize,
    ) -> Result<Option<Step>> {
        let read_to = if self.window.is_some() {
            to
        } else {
            to.min(self.recent_end.max(self.start + closely))
        };
        match self.timeline.step(path, from, read_to)? {
            None => skim::step(self.history, self.timeline, path, from.max(read_to), to),
            found => Ok(found),
        }
    }
}
