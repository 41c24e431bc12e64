//! The branch that must not lose work, and how far back its work is searched.

use mergeproof_core::{ObjectId, Result};

use super::cache::HistoryCache;
use super::timeline::Timeline;

pub const DAY: i64 = 24 * 60 * 60;

/// Work is recent while either holds, so that both a busy and a quiet branch have some.
const RECENT_LANDINGS: usize = 20;
const RECENT_DAYS: i64 = 30;
/// Bounds the recent work of a very busy branch, and the search for old work.
const FARTHEST: usize = 3000;
/// Past the recent work, a file is followed until this many of its changes have been seen.
const OLD_CHANGES: usize = 40;

pub struct Target<'a> {
    pub timeline: &'a Timeline<'a>,
    /// Its position on the timeline.
    pub start: usize,
    /// The first position that is not recent work.
    pub recent_end: usize,
    /// The end of a shallow clone, if that hides recent work.
    pub cut_at: Option<ObjectId>,
    window: Option<usize>,
}

impl<'a> Target<'a> {
    /// `window` is the number of changes to each file to search, however old they are.
    pub fn new(
        history: &HistoryCache,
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
        Ok(Self { timeline, start, recent_end, cut_at, window })
    }

    /// The position up to which to look for a file's next change, when `seen` have been found.
    pub fn reach(&self, seen: usize, wants_old_work: bool) -> usize {
        match self.window {
            Some(window) if seen < window => usize::MAX,
            Some(_) => self.start,
            None if wants_old_work && seen < OLD_CHANGES => self.start + FARTHEST,
            None => self.recent_end,
        }
    }
}
