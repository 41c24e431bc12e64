//! What a change takes back of one file's history.

use bstr::BString;
use mergeproof_core::Result;

use super::change::File;
use super::trace::Touch;
use super::work::Work;
use crate::detection::detector::Detector;
use crate::history::cache::HistoryCache;
use crate::history::lines::Line;
use crate::history::timeline::Step;

/// How much of a step is taken back, from least to most like a stale copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    /// Lines that may have gone by chance, along with an older step, or in somebody's edit.
    Lines,
    Hunk,
    /// All that it did to the file.
    Commit,
    /// That, and all that has happened to the file since.
    Snapshot,
}

#[derive(Clone, Debug)]
pub struct Undo {
    /// An index into the file's steps, which are newest first.
    pub step: usize,
    pub detector: Detector,
    pub fit: Fit,
    pub lost: Vec<Line>,
    pub returned: Vec<Line>,
}

impl Undo {
    pub fn new(step: usize, detector: Detector, fit: Fit) -> Self {
        Self { step, detector, fit, lost: Vec::new(), returned: Vec::new() }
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
}

impl Undone {
    /// What is undone of the steps that landed `works`.
    pub fn of<'a>(&'a self, works: &'a [Work]) -> impl Iterator<Item = &'a Undo> {
        self.undos.iter().filter(|undo| works.iter().any(|work| work.step == undo.step))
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
