//! The inputs of a merge.

use mergeproof_core::{FileMerge, MergeOptions, ObjectId, Outcome, Result, Store, Task};

use crate::attributes::Attributes;
use crate::{Ancestry, Judgement, Verdict};

/// What an engine must carry over unchanged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// Whole lines, with their ends.
    Lines,
    /// For an engine that may lay text out anew: syntax trees, data, or else tokens.
    Syntax,
}

/// What an engine says of itself, which decides the laws that it answers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Subject {
    /// What it must carry over unchanged.
    pub unit: Unit,
    /// It reads the attribute `merge`.
    pub reads_attributes: bool,
    /// It reads the attribute `conflict-marker-size`.
    pub reads_marker_size: bool,
}

impl Subject {
    /// Git, and any engine like it.
    pub const GIT: Self =
        Self { unit: Unit::Lines, reads_attributes: true, reads_marker_size: true };
}

/// The inputs of one directional merge.
#[derive(Clone, Copy)]
pub struct Merge<'a> {
    /// Holds the inputs and the results.
    pub store: &'a Store,
    /// What the sides have in common.
    pub ancestry: &'a Ancestry,
    /// The trees of ours and theirs.
    pub trees: [ObjectId; 2],
    /// What engines were told to call ours and theirs.
    pub labels: &'a [String; 2],
    /// The case's settings.
    pub options: MergeOptions,
    /// For an operation in a checkout. The other fields are then its step, or a rebase's whole.
    pub task: Option<&'a Task>,
}

impl Merge<'_> {
    /// Whether a file that both sides changed is stored in a form that only a program of the
    /// user's can merge.
    pub fn needs_filter(&self) -> Result<bool> {
        let attributes = Attributes::read(self.store, self.trees)?;
        if attributes.is_empty() {
            return Ok(false);
        }
        let mut files = self.ancestry.tree.differences(self.store, &self.trees)?.into_iter();
        Ok(files.any(|(path, base, sides)| {
            sides[0] != sides[1]
                && sides.iter().all(|side| side.is_some() && *side != base.entry())
                && attributes.needs_filter(&path, self.options)
        }))
    }

    /// Whether a checkout would change the bytes of a file at which the sides differ.
    pub fn converts_files(&self) -> Result<bool> {
        let attributes = Attributes::read(self.store, self.trees)?;
        let converting = MergeOptions { renormalize: true, ..self.options };
        let converts = |path: &[u8]| {
            attributes.line_ends(path).is_some() || attributes.needs_filter(path, converting)
        };
        let files = self.ancestry.tree.differences(self.store, &self.trees)?;
        Ok(!attributes.is_empty() && files.iter().any(|(path, ..)| converts(path)))
    }

    /// The files whose content the engine merged.
    pub fn file_merges(&self, outcome: &Outcome, verdict: &Verdict) -> Result<Vec<FileMerge>> {
        if !outcome.file_merges.is_empty() {
            return Ok(outcome.file_merges.clone());
        }
        let moves = match &verdict.judgement {
            Some(Judgement::Explained { reading, .. }) => &reading[..],
            _ => &[],
        };
        let (store, mut merged) = (self.store, Vec::new());
        for (path, result) in store.changes(self.trees[0], outcome.tree)? {
            let names = moves.iter().find_map(|it| it.inputs_of(&path)).unwrap_or([Some(&path); 3]);
            let trees = [self.ancestry.tree.settled, self.trees[0], self.trees[1]];
            let [base, ours, theirs] =
                [0, 1, 2].map(|at| names[at].map_or(Ok(None), |name| store.entry(trees[at], name)));
            if let (Some(ours), Some(theirs), Some(result)) = (ours?, theirs?, result)
                && result.mode.is_regular()
                && ![ours.id, theirs.id].contains(&result.id)
            {
                let is_clean = !outcome.conflicts.contains_key(&path);
                merged.push(FileMerge {
                    base: base?,
                    path,
                    sides: [ours, theirs],
                    result,
                    is_clean,
                });
            }
        }
        Ok(merged)
    }

    /// `path` without the `~LABEL` under which a conflict displaced it, once or twice.
    pub fn undisplaced<'p>(&self, path: &'p [u8]) -> &'p [u8] {
        let Some(tilde) = memchr::memrchr(b'~', path) else { return path };
        let suffix = &path[tilde + 1..];
        let labelled = self.labels.iter().any(|label| suffix.starts_with(label.as_bytes()));
        if labelled { self.undisplaced(&path[..tilde]) } else { path }
    }
}
