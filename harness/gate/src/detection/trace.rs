//! Follows a file's lines back through its history, to see which steps a change takes back.
//!
//! Each step is given as the edit that would undo it, so that it is aligned as the change is:
//! its `removed` lines are what the step wrote, and its `added` lines what the step deleted.

use std::ops::Range;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use mergeproof_core::Result;

use super::change::{Change, LineChanges};
use crate::history::lines::{Edit, Hunk, Line, is_most, keys};

/// How many lines apart two hunks may be and still be in one place.
const SLACK: u32 = 3;

/// What became of a line of an older version.
#[derive(Clone, Copy, PartialEq)]
enum Fate {
    /// The target still has it.
    Live,
    /// Later steps replaced it with lines that the change removes.
    HeirsLost,
    /// Later steps replaced it with lines that the change keeps.
    HeirsKept,
    /// A later step deleted it.
    NoHeirs,
}

#[derive(Clone, Copy)]
struct Slot {
    /// The line itself, or its heirs, in the target.
    start: u32,
    end: u32,
    fate: Fate,
    /// Whether the merged file lacks it although a later step deleted it.
    missing: bool,
}

/// A step's hunk that the change runs into.
pub struct Touch {
    /// Lines of the target that the hunk wrote, or that descend from those.
    pub footprint: Range<u32>,
    /// Lines that it wrote and the change removes, numbered as in the target.
    pub lost: Vec<Line>,
    /// Lines that it deleted and the change brings back, numbered as in the merged file.
    pub returned: Vec<Line>,
    /// How many of the lines that it wrote stay, themselves or through their heirs.
    pub kept: usize,
    /// All that it deleted, numbered as in the version before it.
    pub deleted: Vec<Line>,
}

impl Touch {
    pub fn is_whole(&self) -> bool {
        is_most(self.returned.len(), self.deleted.len())
            && is_most(self.lost.len(), self.lost.len() + self.kept)
    }

    /// Whether the hunk is taken back, or some of each of its sides.
    pub fn is_reversal(&self) -> bool {
        self.is_whole() || !(self.lost.is_empty() || self.returned.is_empty())
    }
}

/// How the change meets one step.
#[derive(Default)]
pub struct Encounter {
    pub touches: Vec<Touch>,
    /// Lines of the target that the step wrote.
    pub live: usize,
    /// Lines that it deleted and that stay deleted.
    pub still_deleted: usize,
    /// Lines of the version before it that later steps deleted and that stay deleted.
    pub missing: usize,
    /// Set when it changed only whitespace, and the change takes all of that back.
    pub respacing: Option<Touch>,
}

pub struct Trace<'a> {
    change: &'a Change<'a>,
    pub edit: Rc<Edit>,
    /// The index in `edit` of the hunk that removes each line of the target.
    pub removed_by: HashMap<u32, usize>,
    slots: Vec<Slot>,
    missing: usize,
    /// How many of the removed lines no step so far has written.
    pub unexplained: usize,
    /// How many steps with lines the change has no quarrel with.
    pub untouched: usize,
    pub encounters: Vec<Encounter>,
}

impl<'a> Trace<'a> {
    /// `edit` turns the target's file into the merged one.
    pub fn new(change: &'a Change<'a>, edit: Rc<Edit>) -> Self {
        let hunks = edit.hunks.iter().enumerate();
        let removed_by: HashMap<_, _> =
            hunks.flat_map(|(at, hunk)| hunk.removed.iter().map(move |l| (l.number, at))).collect();
        let live = |start| Slot { start, end: start + 1, fate: Fate::Live, missing: false };
        let slots = (0..edit.from_lines).map(live).collect();
        let unexplained = removed_by.len();
        Self {
            change,
            edit,
            removed_by,
            slots,
            missing: 0,
            unexplained,
            untouched: 0,
            encounters: Vec::new(),
        }
    }

    pub fn step_back(&mut self, undo: &Edit) -> Result<()> {
        let mut encounter = Encounter { respacing: self.respacing(undo), ..Encounter::default() };
        let mut older = Vec::with_capacity(self.slots.len());
        let mut copied = 0;
        for hunk in &undo.hunks {
            older.extend_from_slice(&self.slots[copied..hunk.from.start as usize]);
            copied = hunk.from.end as usize;
            let (touch, fate) = self.meet(hunk, &mut encounter)?;
            let Range { start, end } = touch.footprint;
            older.resize(hunk.to.end as usize, Slot { start, end, fate, missing: false });
            let returned = keys(&touch.returned);
            for line in hunk.added.iter().filter(|line| !returned.contains(&line.key)) {
                older[line.number as usize].missing = true;
                encounter.still_deleted += 1;
            }
            if fate == Fate::HeirsLost || !touch.lost.is_empty() || !returned.is_empty() {
                encounter.touches.push(Touch { deleted: hunk.added.clone(), ..touch });
            }
        }
        older.extend_from_slice(&self.slots[copied..]);
        self.slots = older;
        self.missing += encounter.still_deleted;
        self.untouched += usize::from(
            encounter.touches.is_empty() && encounter.live + encounter.still_deleted > 0,
        );
        self.encounters.push(Encounter { missing: self.missing, ..encounter });
        Ok(())
    }

    fn meet(&mut self, hunk: &Hunk, encounter: &mut Encounter) -> Result<(Touch, Fate)> {
        let place = self.place(hunk);
        let near = near(&self.edit, &place);
        let mut footprint: Option<Range<u32>> = None;
        let (mut lost, mut spared, mut kept, mut heirs_lost) = (Vec::new(), Vec::new(), 0, false);
        for line in &hunk.removed {
            let slot = self.slots[line.number as usize];
            let Range { start, end } = footprint.unwrap_or(slot.start..slot.end);
            footprint = Some(start.min(slot.start)..end.max(slot.end));
            self.missing -= usize::from(slot.missing);
            let line = Line { number: slot.start, ..*line };
            match slot.fate {
                Fate::Live if self.removed_by.contains_key(&line.number) => lost.push(line),
                Fate::Live => spared.push(line),
                Fate::HeirsLost => heirs_lost = true,
                Fate::HeirsKept => kept += 1,
                Fate::NoHeirs => {}
            }
        }
        encounter.live += lost.len() + spared.len();
        self.unexplained -= lost.len();
        let mut footprint = footprint.unwrap_or(place.start..place.start);
        kept += spared.len();
        if !lost.is_empty() && !spared.is_empty() {
            // Where a run of lines starts and ends alike, two diffs may pick different copies.
            let twins = twins(&spared, near, &footprint);
            for twin in &twins {
                footprint = footprint.start.min(twin.number)..footprint.end.max(twin.number + 1);
            }
            kept -= twins.len();
            lost.extend(twins);
        }
        let fate = match (kept, heirs_lost || !lost.is_empty()) {
            (0, true) => Fate::HeirsLost,
            (0, false) => Fate::NoHeirs,
            _ => Fate::HeirsKept,
        };
        let mut returned = copies(&hunk.added, near.iter().flat_map(|hunk| &hunk.added));
        if fate == Fate::HeirsLost && returned.is_empty() && !hunk.added.is_empty() {
            returned = moved_back(hunk, &lost, near, self.change.line_changes()?);
        }
        Ok((Touch { footprint, lost, returned, kept, deleted: Vec::new() }, fate))
    }

    /// The lines of the target between the hunk's neighbours.
    fn place(&self, hunk: &Hunk) -> Range<u32> {
        let above = (hunk.from.start as usize).checked_sub(1).map_or(0, |at| self.slots[at].end);
        let below = self.slots.get(hunk.from.end as usize);
        let below = below.map_or(self.edit.from_lines, |slot| slot.start);
        above.min(below)..above.max(below)
    }

    fn respacing(&self, undo: &Edit) -> Option<Touch> {
        if self.edit.respaced.is_empty() || undo.size() > undo.respaced.len() {
            return None;
        }
        let (mut lost, mut returned) = (Vec::new(), Vec::new());
        for respaced in &undo.respaced {
            let slot = self.slots[respaced.from.number as usize];
            if slot.fate == Fate::Live && !self.removed_by.contains_key(&slot.start) {
                let at = self.edit.respaced.binary_search_by_key(&slot.start, |r| r.from.number);
                let ours = &self.edit.respaced[at.ok()?];
                lost.push(ours.from);
                returned.push((ours.exact[1] == respaced.exact[1]).then_some(ours.to)?);
            }
        }
        let footprint = lost.first()?.number..lost.last()?.number + 1;
        Some(Touch { footprint, kept: 0, deleted: Vec::new(), lost, returned })
    }
}

fn near<'a>(edit: &'a Edit, place: &Range<u32>) -> &'a [Hunk] {
    let first = edit.hunks.partition_point(|hunk| hunk.from.end + SLACK < place.start);
    let end = edit.hunks.partition_point(|hunk| hunk.from.start <= place.end + SLACK);
    &edit.hunks[first..end]
}

/// One line of `among` for each of `wanted` that it has.
fn copies<'a>(wanted: &[Line], among: impl Iterator<Item = &'a Line>) -> Vec<Line> {
    let mut among = among.peekable();
    if wanted.is_empty() || among.peek().is_none() {
        return Vec::new();
    }
    let mut counts: HashMap<u64, usize> = HashMap::default();
    wanted.iter().for_each(|line| *counts.entry(line.key).or_default() += 1);
    let mut take = |line: &&Line| {
        let count = counts.get_mut(&line.key).filter(|count| **count > 0);
        count.map(|count| *count -= 1).is_some()
    };
    among.filter(&mut take).copied().collect()
}

fn twins(spared: &[Line], near: &[Hunk], footprint: &Range<u32>) -> Vec<Line> {
    let touching = |h: &&Hunk| h.from.start < footprint.end && footprint.start < h.from.end;
    let removed = near.iter().filter(touching).flat_map(|hunk| &hunk.removed);
    copies(spared, removed.filter(|line| !footprint.contains(&line.number)))
}

/// The lines that a step deleted, if the code around it moves elsewhere and has them there in
/// place of what the step wrote.
fn moved_back(hunk: &Hunk, lost: &[Line], near: &[Hunk], line_changes: &LineChanges) -> Vec<Line> {
    let arrives = |line: &Line| line_changes.added.contains(&line.key);
    let is_new = |line: &Line| arrives(line) && !line_changes.removed.contains(&line.key);
    if lost.iter().any(arrives) || !hunk.added.iter().all(is_new) {
        return Vec::new();
    }
    let own: HashSet<u64> = keys(lost);
    let around = near.iter().flat_map(|hunk| &hunk.removed).filter(|l| !own.contains(&l.key));
    let (moved, left): (Vec<&Line>, Vec<&Line>) = around.partition(|line| arrives(line));
    let returned = hunk.added.iter().filter(|_| moved.len() > left.len());
    returned.map(|line| Line { number: Line::ELSEWHERE, ..*line }).collect()
}
