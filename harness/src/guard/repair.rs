//! Whether work that a commit lost has come back since.

use foldhash::HashSet;

use super::change::File;
use super::lines::{is_most, keys};
use super::past::Past;

use super::timeline::Timeline;
use crate::Result;
use crate::model::{Entry, ObjectId};

/// What is needed to recognise lost work when it comes back.
#[derive(Clone, Debug)]
pub struct Loss {
    pub file: File,
    pub lost: HashSet<u64>,
    pub returned: HashSet<u64>,
    /// A command that restores it and keeps the file's later edits.
    pub by_patch: Option<String>,
}

/// What became of a loss by the tip.
pub struct Sequel {
    pub repaired_by: Option<ObjectId>,
    pub edited_since: bool,
}

impl Loss {
    /// Follows the file from the landing at `position`, which lost the work, to the tip.
    pub fn sequel(&self, past: &Past, timeline: &Timeline, position: usize) -> Result<Sequel> {
        let mut sequel = Sequel { repaired_by: None, edited_since: false };
        let (mut path, mut end) = (self.file.path.clone(), position);
        while let Some(step) = timeline.steps(&path, 0, end)?.pop() {
            let id = timeline.at(step.position).id;
            let mut version = step.after;
            if version.is_none() {
                let deltas = past.deltas_of(id)?;
                let pairs = past.renames_of(id)?;
                if let Some((_, at)) = pairs.iter().find(|(from, _)| deltas[*from].path == path) {
                    (path, version) = (deltas[*at].path.clone(), deltas[*at].after);
                }
            }
            let only_renamed = self.file.target == self.file.merged;
            let is_back = if only_renamed {
                path == self.file.target_path
            } else {
                self.is_in(past, version)?
            };
            if is_back {
                sequel.repaired_by.get_or_insert(id);
            } else if version == self.file.merged {
                sequel.repaired_by = None;
            }
            (end, sequel.edited_since) = (step.position, true);
        }
        Ok(sequel)
    }

    fn is_in(&self, past: &Past, version: Option<Entry>) -> Result<bool> {
        let mode = |entry: Option<Entry>| entry.map(|entry| entry.mode);
        let lines = self.lost.len() + self.returned.len();
        if version == self.file.target {
            return Ok(true);
        }
        if lines == 0 {
            let target = mode(self.file.target);
            return Ok(target != mode(self.file.merged) && target == mode(version));
        }
        let since = past.edit(self.file.merged, version)?.unwrap_or_default();
        let respaced = keys(since.respaced.iter().map(|line| &line.from));
        let (added, removed) = (keys(since.added()), keys(since.removed()));
        let back = self.lost.iter().filter(|key| added.contains(key) || respaced.contains(key));
        let gone = self.returned.intersection(&removed);
        Ok(is_most(back.count(), self.lost.len())
            && (!self.lost.is_empty() || is_most(gone.count(), self.returned.len())))
    }
}
