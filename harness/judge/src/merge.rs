//! The inputs of a merge.

use mergeproof_core::{ObjectId, Store};

use crate::Ancestry;

/// What an engine must carry over unchanged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// Whole lines, with their ends.
    Lines,
    /// For an engine that may lay text out anew.
    Words,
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
}

impl Merge<'_> {
    /// `path` without the `~LABEL` under which a conflict displaced it, once or twice.
    pub fn undisplaced<'p>(&self, path: &'p [u8]) -> &'p [u8] {
        let Some(tilde) = memchr::memrchr(b'~', path) else { return path };
        let suffix = &path[tilde + 1..];
        let labelled = self.labels.iter().any(|label| suffix.starts_with(label.as_bytes()));
        if labelled { self.undisplaced(&path[..tilde]) } else { path }
    }
}
