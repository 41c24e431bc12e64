//! What becomes of one path between two trees.

use bstr::BString;
use mergeproof_core::{Entry, ObjectId};

/// What becomes of one path.
#[derive(Clone, Debug)]
pub struct Delta {
    pub path: BString,
    pub before: Option<Entry>,
    pub after: Option<Entry>,
}

/// What a path holds, whatever its mode.
pub fn content(entry: Option<Entry>) -> Option<ObjectId> {
    entry.map(|entry| entry.id)
}

pub fn delta_at<'a>(deltas: &'a [Delta], path: &BString) -> Option<&'a Delta> {
    deltas.binary_search_by_key(&path, |delta| &delta.path).ok().map(|at| &deltas[at])
}
