//! How much a change has to do with the work that it undoes. A stale copy has never seen that.

use bstr::BString;
use foldhash::{HashMap, HashSet};
use mergeproof_core::{ObjectId, Result};

use crate::detection::change::{Change, File, LineChanges};
use crate::detection::undo::Undone;
use crate::detection::work::Work;
use crate::history::delta::Delta;
use crate::policy::messages::Message;

const MOST_BUILT_ON: usize = 3;

pub struct Overlaps<'a> {
    change: &'a Change<'a>,
    files: HashMap<&'a BString, &'a File>,
    /// Each path of the change at which something is undone.
    undone: HashSet<&'a BString>,
    by_work: HashMap<ObjectId, (usize, usize)>,
    only_undoing: HashMap<Option<ObjectId>, bool>,
}

impl<'a> Overlaps<'a> {
    pub fn new(change: &'a Change, undone: &'a [Undone]) -> Self {
        let paths = undone.iter().flat_map(|undone| [&undone.file.path, &undone.file.target_path]);
        Self {
            change,
            files: change.files.iter().map(|file| (&file.target_path, file)).collect(),
            undone: paths.collect(),
            by_work: HashMap::default(),
            only_undoing: HashMap::default(),
        }
    }

    /// Whether something is undone in every file of the commit.
    pub fn only_undoes(&mut self, commit: &Message) -> bool {
        let mut deltas = commit.scope.iter().flat_map(|deltas| deltas.iter());
        *self
            .only_undoing
            .entry(commit.commit)
            .or_insert_with(|| deltas.all(|it| self.undone.contains(&it.path)))
    }

    /// The most files that the change shares with one of the works, and lines that it builds on.
    pub fn with(&mut self, works: &[Work]) -> Result<(usize, usize)> {
        let mut most = (0, 0);
        for work in works {
            if !self.by_work.contains_key(&work.id) {
                self.by_work.insert(work.id, self.measure(work.id)?);
            }
            let (files, lines) = self.by_work[&work.id];
            most = (files.max(most.0), lines.max(most.1));
        }
        Ok(most)
    }

    fn measure(&self, work: ObjectId) -> Result<(usize, usize)> {
        let (history, mut files, mut built_on) = (self.change.history, 0, 0);
        for theirs in history.deltas_of(work)?.iter() {
            let Some(file) = self.files.get(&theirs.path) else { continue };
            files += 1;
            if built_on < MOST_BUILT_ON && !self.undone.contains(&file.path) {
                let ours = Delta { before: file.target, after: file.merged, ..theirs.clone() };
                let [ours, theirs] = [&ours, theirs].map(|delta| LineChanges::of(history, [delta]));
                built_on += ours?.removed.intersection(&theirs?.added).count();
            }
        }
        Ok((files, built_on.min(MOST_BUILT_ON)))
    }
}
