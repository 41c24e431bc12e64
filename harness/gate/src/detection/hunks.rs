//! Reads a finished trace: which steps are undone line by line, and how well that fits a stale
//! copy.

use foldhash::HashSet;
use mergeproof_core::Result;

use super::change::Change;
use super::trace::{Touch, Trace};
use super::undo::{Fit, Undo};
use crate::detection::detector::Detector;
use crate::history::lines::{Line, is_most};

/// The lines of the change that undoing accounts for.
#[derive(Default)]
struct Claims {
    removed: HashSet<u32>,
    added: HashSet<u32>,
}

/// A touch, and the index of its step.
type Numbered<'a> = (usize, &'a Touch);

/// One [`Undo`] for each step that the change takes back, wholly or in part.
pub fn reversed(trace: &Trace, change: &Change) -> Result<Vec<Undo>> {
    let touches = trace.encounters.iter().enumerate();
    let touches: Vec<Numbered> =
        touches.flat_map(|(step, met)| met.touches.iter().map(move |t| (step, t))).collect();
    let mut reversed = Vec::new();
    for &(step, touch) in &touches {
        if touch.is_reversal() && !is_move(&heirs(&touches, (step, touch)), touch, change)? {
            reversed.push((step, touch));
        }
    }
    // Seen from one side, a rewrite of fresh code looks like its removal. Unless all that the step
    // replaced comes back, nothing new may stand in its place and nothing older may go with it.
    let claims = Claims::of(&touches, &reversed);
    let tidy = claims.tidy_hunks(trace);
    reversed.retain(|&(step, touch)| {
        let in_tidy_hunk = |line: &Line| tidy[trace.removed_by[&line.number]];
        let swapped = !touch.deleted.is_empty() && touch.is_whole();
        swapped || heirs(&touches, (step, touch)).iter().all(in_tidy_hunk)
    });
    let mut undos: Vec<Undo> = (0..trace.encounters.len())
        .filter_map(|step| undo_of(trace, step, &touches, &reversed))
        .collect();
    mark_snapshot(trace, &mut undos);
    for (step, touch) in touches {
        if !touch.is_reversal() && comes_back_beside(touch, change)? {
            undos.push(Undo {
                returned: touch.returned.clone(),
                ..Undo::new(step, Detector::ReverseHunk, Fit::Lines)
            });
        }
    }
    Ok(undos)
}

/// Whether what a hunk replaced is back, beside what replaced it.
fn comes_back_beside(touch: &Touch, change: &Change) -> Result<bool> {
    if touch.returned.is_empty() || !is_most(touch.returned.len(), touch.deleted.len()) {
        return Ok(false);
    }
    let leaving = &change.line_changes()?.removed;
    Ok(!touch.returned.iter().any(|line| leaving.contains(&line.key)))
}

/// Whether `inner` rewrote lines that the older `outer` wrote.
fn descends(inner: Numbered, outer: Numbered) -> bool {
    let (lines, around) = (&inner.1.footprint, &outer.1.footprint);
    inner.0 < outer.0
        && !around.is_empty()
        && around.start <= lines.start
        && lines.end <= around.end
}

/// The lost lines that a touch wrote, or that newer steps made of those.
fn heirs(touches: &[Numbered], of: Numbered) -> Vec<Line> {
    let newer = &touches[..touches.partition_point(|(step, _)| *step < of.0)];
    let later = newer.iter().filter(|inner| descends(**inner, of)).flat_map(|(_, t)| &t.lost);
    of.1.lost.iter().chain(later).copied().collect()
}

fn is_move(lost: &[Line], touch: &Touch, change: &Change) -> Result<bool> {
    if !touch.returned.is_empty() {
        return Ok(false);
    }
    let arriving = &change.line_changes()?.added;
    Ok(lost.iter().filter(|line| arriving.contains(&line.key)).count() * 2 >= lost.len())
}

impl Claims {
    fn of(touches: &[Numbered], reversed: &[Numbered]) -> Self {
        let mut claims = Self::default();
        for &(step, touch) in reversed {
            claims.removed.extend(heirs(touches, (step, touch)).iter().map(|line| line.number));
            claims.added.extend(touch.returned.iter().map(|line| line.number));
        }
        claims
    }

    /// For each hunk of the change, whether it does little besides undoing.
    fn tidy_hunks(&self, trace: &Trace) -> Vec<bool> {
        let covers = |claimed: &HashSet<u32>, lines: &[Line]| {
            is_most(lines.iter().filter(|l| claimed.contains(&l.number)).count(), lines.len())
        };
        let hunks = trace.edit.hunks.iter();
        hunks.map(|h| covers(&self.removed, &h.removed) && covers(&self.added, &h.added)).collect()
    }
}

fn undo_of(
    trace: &Trace,
    step: usize,
    touches: &[Numbered],
    reversed: &[Numbered],
) -> Option<Undo> {
    let met = &trace.encounters[step];
    let mut undo = Undo::new(step, Detector::ReverseHunk, Fit::Lines);
    if let Some(respacing) = &met.respacing {
        undo.take(respacing);
        return Some(Undo { fit: Fit::Commit, ..undo });
    }
    let of_step = |all: &[Numbered]| {
        all.partition_point(|(at, _)| *at < step)..all.partition_point(|(at, _)| *at <= step)
    };
    let (own, older) = (&reversed[of_step(reversed)], &reversed[of_step(reversed).end..]);
    let mut own = own.iter().peekable();
    let mut taken = 0;
    for &(_, touch) in &touches[of_step(touches)] {
        let is_own = own.next_if(|(_, own)| std::ptr::eq(*own, touch)).is_some();
        if is_own || older.iter().any(|outer| descends((step, touch), *outer)) {
            undo.take(touch);
            taken += 1;
        }
        if is_own {
            undo.fit = Fit::Hunk;
        }
    }
    let size = met.live + met.still_deleted + undo.returned.len();
    if undo.fit == Fit::Hunk && is_most(undo.lost.len() + undo.returned.len(), size) {
        undo.fit = Fit::Commit;
    }
    // Where both the step and the change are large, as in a lock file, some hunk reverses by
    // chance.
    if undo.fit == Fit::Hunk
        && (undo.lost.len() + undo.returned.len()) * 4 < size.min(trace.edit.size())
    {
        undo.fit = Fit::Lines;
    }
    (taken > 0).then_some(undo)
}

/// Finds the oldest version of which the merged file looks like an edited copy.
fn mark_snapshot(trace: &Trace, undos: &mut [Undo]) {
    let (mut undone, mut oldest) = (0, None);
    let (mut live, mut returned) = (0, 0);
    let mut pending = undos.iter().peekable();
    for (step, met) in trace.encounters.iter().enumerate() {
        live += met.live;
        if let Some(undo) = pending.next_if(|undo| undo.step == step) {
            undone += undo.lost.len() + undo.returned.len();
            returned += undo.returned.len();
            if undo.fit > Fit::Lines && is_most(undone, live + returned + met.missing) {
                oldest = Some(step);
            }
        }
    }
    undos.iter_mut().filter(|undo| Some(undo.step) <= oldest).for_each(|u| u.fit = Fit::Snapshot);
}
