//! What a change takes back of one file's history.

use bstr::BString;
use foldhash::HashSet;
use mergeproof_core::Result;
use serde::{Deserialize, Serialize};

use super::change::File;
use super::trace::Touch;
use super::work::Work;
use crate::detection::detector::Detector;
use crate::history::cache::HistoryCache;
use crate::history::lines::{Line, keys};
use crate::history::target::Limit;
use crate::history::timeline::Step;

/// How much of a step is taken back, from least to most like a stale copy.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Fit {
    /// Lines that may have gone by chance, along with an older step, or in somebody's edit.
    #[default]
    Lines,
    Hunk,
    /// All that it did to the file.
    Commit,
    /// That, and all that has happened to the file since.
    Snapshot,
}

/// What the other side of a merge had done at the place, from least to most in the way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Rival {
    #[default]
    None,
    /// It wrote the lines that now stand there.
    Wrote,
    /// It edited the very lines that the step edited.
    Edited,
    /// It deleted those, or the file. No resolution keeps both.
    Deleted,
}

#[derive(Clone, Debug)]
pub struct Undo {
    /// An index into the file's steps, which are newest first.
    pub step: usize,
    pub detector: Detector,
    pub fit: Fit,
    pub lost: Vec<Line>,
    pub returned: Vec<Line>,
    pub rival: Rival,
}

impl Undo {
    pub fn new(step: usize, detector: Detector, fit: Fit) -> Self {
        Self { step, detector, fit, lost: Vec::new(), returned: Vec::new(), rival: Rival::None }
    }

    pub fn has_lines(&self) -> bool {
        !(self.lost.is_empty() && self.returned.is_empty())
    }

    pub fn take(&mut self, touch: &Touch) {
        self.lost.extend(&touch.lost);
        self.returned.extend(&touch.returned);
    }
}

/// A file, with the steps that were searched and what the change undoes of them.
pub struct Undone {
    pub file: File,
    pub steps: Vec<Step>,
    pub undos: Vec<Undo>,
    /// Whether the merged file is exactly an older one.
    pub rewound: bool,
    /// The other file in which its code turns up in an old form.
    pub moved_to: Option<BString>,
    pub limit: Option<Limit>,
}

impl Undone {
    /// What is undone of the steps that landed `works`.
    pub fn of<'a>(&'a self, works: &'a [Work]) -> impl Iterator<Item = &'a Undo> {
        self.undos.iter().filter(|undo| works.iter().any(|work| work.step == undo.step))
    }

    /// The keys of the lost lines of that, and of the returned ones.
    pub fn keys(&self, works: &[Work]) -> [HashSet<u64>; 2] {
        [
            keys(self.of(works).flat_map(|undo| &undo.lost)),
            keys(self.of(works).flat_map(|undo| &undo.returned)),
        ]
    }

    /// What the lost lines of that say, and what the returned ones say.
    pub fn texts(&self, history: &HistoryCache, works: &[Work]) -> Result<[Vec<String>; 2]> {
        let lost = Vec::from_iter(self.of(works).flat_map(|undo| &undo.lost).copied());
        let returned = Vec::from_iter(self.of(works).flat_map(|undo| &undo.returned).copied());
        Ok([
            history.texts_of(self.file.target, &lost)?,
            history.texts_of(self.file.merged, &returned)?,
        ])
    }
}
