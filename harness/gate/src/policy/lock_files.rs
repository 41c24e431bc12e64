//! Lock files, whose lines a package manager moves back and forth without anybody's wish.

use mergeproof_core::Result;

use crate::detection::undo::{Fit, Undo, Undone};
use crate::detection::work::Work;
use crate::history::cache::HistoryCache;

const ENDINGS: [&str; 4] = [".lock", "-lock.json", "-lock.yaml", "go.sum"];

/// Whether the file is a lock file that looks resolved afresh, as opposed to stale.
pub fn is_churn(history: &HistoryCache, undone: &Undone, works: &[Work]) -> Result<bool> {
    let is_lock = ENDINGS.iter().any(|ending| undone.file.path.ends_with(ending.as_bytes()));
    if !is_lock || !undone.of(works).any(Undo::has_lines) {
        return Ok(false);
    }
    // A stale copy loses all that some commit did to the file.
    if undone.of(works).all(|undo| undo.fit < Fit::Commit) {
        return Ok(true);
    }
    // A commit that changed neither a manifest nor a version recorded no decision.
    for work in works {
        if history.deltas_of(work.id)?.len() > 1 {
            return Ok(false);
        }
    }
    let texts = undone.texts(history, works)?;
    Ok(!texts.iter().flatten().any(|text| text.contains(|letter: char| letter.is_ascii_digit())))
}
