//! Whether work that a commit lost has come back since.

use foldhash::HashSet;
use mergeproof_core::{Entry, ObjectId, Result};

use super::change::File;
use crate::history::cache::HistoryCache;
use crate::history::delta::Delta;
use crate::history::lines::{Line, is_most};
use crate::history::timeline::Timeline;

/// What is needed to recognise lost work when it comes back.
#[derive(Clone, Debug)]
pub struct Loss {
    pub file: File,
    pub lost: HashSet<u64>,
    pub returned: HashSet<u64>,
}

/// The keys of a loss's lines that later steps have put right.
#[derive(Default)]
struct Mended {
    back: HashSet<u64>,
    gone: HashSet<u64>,
}

impl Loss {
    /// Follows the file from the landing at `position`, which lost the work, to the tip. It goes
    /// step by step, so that all the losses in one file share their diffs.
    pub fn repaired_by(
        &self,
        history: &HistoryCache,
        timeline: &Timeline,
        position: usize,
    ) -> Result<Option<ObjectId>> {
        let mut repaired_by = None;
        let (mut path, mut mended) = (self.file.path.clone(), Mended::default());
        let mut steps = timeline.steps(&path, 0, position)?;
        while let Some(step) = steps.pop() {
            let id = timeline.at(step.position).id;
            let mut version = step.after;
            if version.is_none() {
                let deltas = history.deltas_of(id)?;
                let pairs = history.renames_of(id)?;
                if let Some((_, at)) = pairs.iter().find(|(from, _)| deltas[*from].path == path) {
                    (path, version) = (deltas[*at].path.clone(), deltas[*at].after);
                    steps = timeline.steps(&path, 0, step.position)?;
                }
            }

            if self.file.target == self.file.merged {
                let is_back = path == self.file.target_path;
                repaired_by = is_back.then(|| repaired_by.unwrap_or(id));
            } else if version == self.file.merged {
                (repaired_by, mended) = (None, Mended::default());
            } else if repaired_by.is_none() {
                let delta = Delta { path: step.path, before: step.before, after: version };
                repaired_by = self.is_repaired_by(history, &delta, &mut mended)?.then_some(id);
            }
        }
        Ok(repaired_by)
    }

    /// Whether the work is still gone when the file has become `version`.
    pub fn lasts_in(&self, history: &HistoryCache, version: Option<Entry>) -> Result<bool> {
        let delta =
            Delta { path: self.file.path.clone(), before: self.file.merged, after: version };
        let is_repaired = || self.is_repaired_by(history, &delta, &mut Mended::default());
        Ok(version == self.file.merged || version.is_some() && !is_repaired()?)
    }

    fn is_repaired_by(
        &self,
        history: &HistoryCache,
        delta: &Delta,
        mended: &mut Mended,
    ) -> Result<bool> {
        let mode = |entry: Option<Entry>| entry.map(|entry| entry.mode);
        if delta.after == self.file.target {
            return Ok(true);
        }
        if self.lost.is_empty() && self.returned.is_empty() {
            let target = mode(self.file.target);
            return Ok(target != mode(self.file.merged) && target == mode(delta.after));
        }
        let edit = history.lines_of(delta)?;
        let among = |wanted: &HashSet<u64>, line: &Line| wanted.get(&line.key).copied();
        edit.removed().for_each(|line| _ = mended.back.remove(&line.key));
        edit.added().for_each(|line| _ = mended.gone.remove(&line.key));
        let written = edit.added().chain(edit.respaced.iter().map(|line| &line.to));
        mended.back.extend(written.filter_map(|line| among(&self.lost, line)));
        mended.gone.extend(edit.removed().filter_map(|line| among(&self.returned, line)));
        Ok(is_most(mended.back.len(), self.lost.len())
            && (!self.lost.is_empty() || is_most(mended.gone.len(), self.returned.len())))
    }
}
