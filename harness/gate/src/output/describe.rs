//! Puts a finding into words: the commits, the lines and the way back.

use mergeproof_core::{Entry, Error, ObjectId, Result, path};

use super::report::{Evidence, Excerpt, LostWork, UndoneCommit};
use super::restore::{Remedies, Restoring};
use crate::detection::repair::Loss;
use crate::detection::undo::{Undo, Undone};
use crate::detection::work::Work;
use crate::history::cache::HistoryCache;
use crate::history::lines::{Edit, Line, keys};
use crate::history::target::Target;
use crate::history::text::file_lines;
use crate::policy::decision::Decision;
use crate::policy::declare::subject;
use crate::signals::{Cause, Gauge, Signals};

const EXCERPT_LINES: usize = 5;
const EXCERPT_WIDTH: usize = 160;

/// A note, which is not yet aimed at a work tree.
pub fn describe(
    history: &HistoryCache,
    target: &Target,
    undone: &Undone,
    works: &[Work],
    (signals, decision): (Signals, Decision),
    gauge: &Gauge,
) -> Result<LostWork> {
    let file = &undone.file;
    let undos: Vec<&Undo> = undone.of(works).collect();
    let mut detectors: Vec<_> = undos.iter().map(|undo| undo.detector).collect();
    detectors.sort_unstable();
    detectors.dedup();
    let (lost, returned) = (in_order(&undos, |u| &u.lost), in_order(&undos, |u| &u.returned));
    let edit = history.edit(file.target, file.merged)?.unwrap_or_default();

    let (mut commits, mut named) = (Vec::new(), foldhash::HashSet::default());
    for work in works {
        if named.insert(work.id) {
            commits.push(undone_commit(history, work, gauge.now)?);
        }
    }
    let changed =
        if file.merged.is_some() { changed_lines(&edit, &lost, &returned) } else { Vec::new() };
    Ok(LostWork {
        path: path::display(&file.path),
        blocking: false,
        detectors,
        decision,
        evidence: Evidence::among(&signals),
        signals,
        merge: if let Cause::Merge(id) = gauge.cause { Some(id.to_string()) } else { None },
        undoes: commits.iter().map(|commit| commit.id.clone()).collect(),
        commits,
        lines: places(history, file.merged, changed.iter().copied())?,
        head_lines: Vec::new(),
        lost: excerpt(history, file.target, &lost)?,
        returned: excerpt(history, file.merged, &returned)?,
        restore: String::new(),
        restoring: Restoring::ByHand,
        audit: None,
        loss: Loss { file: file.clone(), lost: keys(&lost), returned: keys(&returned) },
        remedies: Remedies::new(target, undone, works, &edit),
        changed,
    })
}

/// Completes a finding for somebody who has `tree` checked out.
pub fn aim_at(history: &HistoryCache, finding: &mut LostWork, tree: ObjectId) -> Result<()> {
    (finding.restore, finding.restoring) = finding.remedies.choose(history, &finding.loss, tree)?;
    let Some(own) = history.store.entry(tree, &finding.loss.file.path)? else { return Ok(()) };
    let places = history.edit(finding.loss.file.merged, Some(own)).and_then(|edit| {
        let edit = edit.unwrap_or_default();
        places(history, Some(own), finding.changed.iter().map(|number| edit.number_after(*number)))
    });
    finding.head_lines = match places {
        Err(Error::MissingObject(_)) => vec![[1, 1]],
        Ok(places) if places.is_empty() => vec![[1, 1]],
        places => places?,
    };
    Ok(())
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
        author: history.store.author(work.id)?.0.to_string(),
        age_seconds: now.saturating_sub(history.commit(work.landing)?.time).max(0),
        landed_by: work.landing.to_string(),
    })
}

/// Where lines return to the merged file, and the line before which others go missing.
fn changed_lines(edit: &Edit, lost: &[Line], returned: &[Line]) -> Vec<u32> {
    let is_lost = |line: &Line| lost.binary_search_by_key(&line.number, |l| l.number).is_ok();
    let gaps = edit.hunks.iter().filter(|hunk| hunk.removed.iter().any(is_lost));
    let gaps = gaps.map(|hunk| hunk.added.first().map_or(hunk.to.start, |line| line.number));
    let numbers =
        returned.iter().map(|line| line.number).filter(|number| *number != Line::ELSEWHERE);
    let mut numbers: Vec<u32> = numbers.chain(gaps).collect();
    numbers.sort_unstable();
    numbers
}

/// Runs of a file's own lines, counted from one, for some lines of its comparable text.
fn places(
    history: &HistoryCache,
    entry: Option<Entry>,
    numbers: impl Iterator<Item = u32>,
) -> Result<Vec<[u32; 2]>> {
    let mut numbers = numbers.peekable();
    let text = history.text(entry.filter(|_| numbers.peek().is_some()))?.unwrap_or_default();
    let lines = file_lines(&text);
    // What is missing at the end has no line after it.
    let last = lines.len().saturating_sub(2);
    let numbers = Vec::from_iter(numbers.map(|number| lines[last.min(number as usize)] + 1));
    Ok(numbers
        .chunk_by(|a, b| b.abs_diff(*a) <= 3)
        .map(|run| [run[0], run[run.len() - 1]])
        .collect())
}

fn excerpt(history: &HistoryCache, entry: Option<Entry>, lines: &[Line]) -> Result<Excerpt> {
    let first = history.texts_of(entry, &lines[..lines.len().min(EXCERPT_LINES)])?;
    let first = first.iter().map(|text| text.trim_end().chars().take(EXCERPT_WIDTH).collect());
    Ok(Excerpt { count: lines.len(), first: first.collect() })
}
