//! Puts a finding into words: the commits, the lines and the way back.

use mergeproof_core::{Entry, Result, path};

use super::report::{Excerpt, LostWork, UndoneCommit};
use super::restore::{by_patch, restore};
use crate::detection::repair::Loss;
use crate::detection::undo::{Undo, Undone};
use crate::detection::work::Work;
use crate::history::cache::HistoryCache;
use crate::history::lines::{Edit, Line, keys};
use crate::history::target::Target;
use crate::policy::declare::subject;

const EXCERPT_LINES: usize = 5;
const EXCERPT_WIDTH: usize = 160;

/// A note without evidence; weighing it comes after.
pub fn describe(
    history: &HistoryCache,
    target: &Target,
    undone: &Undone,
    works: &[Work],
    now: i64,
) -> Result<LostWork> {
    let file = &undone.file;
    let undos: Vec<&Undo> = undone.of(works).collect();
    let mut detectors: Vec<_> = undos.iter().map(|undo| undo.detector).collect();
    detectors.sort_unstable();
    detectors.dedup();
    let (lost, returned) = (in_order(&undos, |u| &u.lost), in_order(&undos, |u| &u.returned));
    let edit = history.edit(file.target, file.merged)?.unwrap_or_default();
    let now = now.max(target.timeline.at(target.start).time);
    let (mut commits, mut named) = (Vec::new(), foldhash::HashSet::default());
    for work in works {
        if named.insert(work.id) {
            commits.push(undone_commit(history, work, now)?);
        }
    }
    let by_patch = by_patch(target, undone, works, &edit);
    Ok(LostWork {
        path: path::display(&file.path),
        blocking: false,
        detectors,
        evidence: Vec::new(),
        undoes: commits.iter().map(|commit| commit.id.clone()).collect(),
        commits,
        lines: if file.merged.is_some() { places(&edit, &lost, &returned) } else { Vec::new() },
        lost: excerpt(history, file.target, &lost)?,
        returned: excerpt(history, file.merged, &returned)?,
        restore: restore(target, undone, works, by_patch.clone()),
        audit: None,
        loss: Loss { file: file.clone(), lost: keys(&lost), returned: keys(&returned), by_patch },
    })
}

fn in_order(undos: &[&Undo], pick: fn(&Undo) -> &Vec<Line>) -> Vec<Line> {
    let mut lines: Vec<Line> = undos.iter().flat_map(|undo| pick(undo)).copied().collect();
    lines.sort_unstable_by_key(|line| (line.number, line.key));
    lines.dedup();
    lines
}

fn undone_commit(history: &HistoryCache, work: &Work, now: i64) -> Result<UndoneCommit> {
    Ok(UndoneCommit {
        id: work.id.to_string(),
        subject: subject(&work.message).to_owned(),
        author: history.store.author(work.id)?.to_string(),
        age_seconds: now.saturating_sub(history.commit(work.landing)?.time).max(0),
        landed_by: work.landing.to_string(),
    })
}

/// Where lines return to the merged file, and the line before which others go missing.
fn places(edit: &Edit, lost: &[Line], returned: &[Line]) -> Vec<[u32; 2]> {
    let is_lost = |line: &Line| lost.binary_search_by_key(&line.number, |l| l.number).is_ok();
    let gaps = edit.hunks.iter().filter(|hunk| hunk.removed.iter().any(is_lost));
    let gaps = gaps.map(|hunk| hunk.added.first().map_or(hunk.to.start, |line| line.number));
    let numbers =
        returned.iter().map(|line| line.number).filter(|number| *number != Line::ELSEWHERE);
    let mut numbers: Vec<u32> = numbers.chain(gaps).collect();
    numbers.sort_unstable();
    let runs = numbers.chunk_by(|a, b| b - a <= 3);
    runs.map(|run| [run[0] + 1, run[run.len() - 1] + 1]).collect()
}

fn excerpt(history: &HistoryCache, entry: Option<Entry>, lines: &[Line]) -> Result<Excerpt> {
    let first = history.texts_of(entry, &lines[..lines.len().min(EXCERPT_LINES)])?;
    let first = first.iter().map(|text| text.trim_end().chars().take(EXCERPT_WIDTH).collect());
    Ok(Excerpt { count: lines.len(), first: first.collect() })
}
