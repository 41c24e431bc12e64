//! Which file a new one was renamed or split off from.

use bstr::BString;
use foldhash::HashSet;
use mergeproof_core::{ObjectId, Result};

use super::cache::HistoryCache;
use super::delta::{Delta, delta_at};
use super::lines::keys;

/// Finding where a file was split off takes a diff of every file, so larger commits are skipped.
const SPLIT_SEARCH: usize = 32;

/// The file that the one which `commit` adds at `path` was renamed from, or else split off from.
pub fn source_of(
    history: &HistoryCache,
    commit: ObjectId,
    path: &BString,
) -> Result<Option<Delta>> {
    let deltas = &history.deltas_of(commit)?;
    if let Some((source, _)) =
        history.renames_of(commit)?.iter().find(|(_, at)| deltas[*at].path == *path)
    {
        return Ok(Some(deltas[*source].clone()));
    }
    let Some(added) = delta_at(deltas, path).filter(|_| deltas.len() <= SPLIT_SEARCH) else {
        return Ok(None);
    };
    giver_of(history, commit, path, &keys(history.lines_of(added)?.added()))
}

/// The other file that `commit` takes most of `lines` out of.
pub fn giver_of(
    history: &HistoryCache,
    commit: ObjectId,
    path: &BString,
    lines: &HashSet<u64>,
) -> Result<Option<Delta>> {
    let deltas = &history.deltas_of(commit)?;
    if deltas.len() > SPLIT_SEARCH {
        return Ok(None);
    }
    for delta in deltas.iter().filter(|delta| delta.before.is_some() && delta.path != *path) {
        let edit = history.lines_of(delta)?;
        if keys(edit.removed()).intersection(lines).count() * 2 > lines.len() {
            return Ok(Some(delta.clone()));
        }
    }
    Ok(None)
}
