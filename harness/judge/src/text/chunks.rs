//! Three texts, cut by two diffs into what nobody, one side or both sides changed.

use std::ops::Range;

use imara_diff::{Algorithm, Diff, Hunk, Token};

use super::edits::Lines;
use crate::finding::Side;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    None,
    By(Side),
    /// In the same way or not.
    ByBoth,
}

#[derive(Clone, Debug)]
pub struct Chunk {
    pub change: Change,
    pub base: Range<usize>,
    pub sides: [Range<usize>; 2],
}

/// Which edits of the two sides are in each other's way.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Collide {
    /// As in diff3: those with no unchanged line between them.
    WhenTouching,
    WhenOverlapping,
}

pub fn chunks(lines: &Lines, diffs: &[Diff; 2], collide: Collide) -> Vec<Chunk> {
    let of = |side: Side| diffs[side.index()].hunks().map(move |hunk| (side, hunk));
    let mut hunks: Vec<(Side, Hunk)> = of(Side::Ours).chain(of(Side::Theirs)).collect();
    hunks.sort_by_key(|(_, hunk)| (hunk.before.start, hunk.before.end));
    let (mut chunks, mut hunks) = (Vec::new(), hunks.into_iter().peekable());
    while let Some((side, first)) = hunks.next() {
        let (mut base, mut change, mut growth) = (first.before.clone(), Change::By(side), [0; 2]);
        let grown = |hunk: &Hunk| hunk.after.len() as isize - hunk.before.len() as isize;
        growth[side.index()] = grown(&first);
        while let Some((side, hunk)) = hunks.next_if(|(_, next)| match collide {
            Collide::WhenTouching => next.before.start <= base.end,
            Collide::WhenOverlapping => next.before.start < base.end || next.before == base,
        }) {
            (base.end, change) = (base.end.max(hunk.before.end), Change::ByBoth);
            growth[side.index()] += grown(&hunk);
        }
        push(&mut chunks, Change::None, base.start as usize, [0; 2]);
        push(&mut chunks, change, base.end as usize, growth);
    }
    push(&mut chunks, Change::None, lines.base.len(), [0; 2]);
    chunks
}

/// Appends the chunk that reaches to the base's line `end`.
fn push(chunks: &mut Vec<Chunk>, change: Change, end: usize, growth: [isize; 2]) {
    let base = chunks.last().map_or(0, |last| last.base.end)..end;
    let sides = [0, 1].map(|side| {
        let start = chunks.last().map_or(0, |last| last.sides[side].end);
        start..(start + base.len()).strict_add_signed(growth[side])
    });
    if change != Change::None || !base.is_empty() {
        chunks.push(Chunk { change, base, sides });
    }
}

impl Chunk {
    pub fn of<'l>(&self, lines: &'l Lines, side: Side) -> &'l [Token] {
        &lines.sides[side.index()][self.sides[side.index()].clone()]
    }

    pub fn conflicts(&self, lines: &Lines) -> bool {
        self.change == Change::ByBoth && self.of(lines, Side::Ours) != self.of(lines, Side::Theirs)
    }

    /// Its lines in the merge, if `winner` wins every conflict.
    pub fn settled<'l>(&self, lines: &'l Lines, winner: Side) -> &'l [Token] {
        self.of(lines, if let Change::By(side) = self.change { side } else { winner })
    }
}

/// By the diff that Git's merge uses.
pub fn usual(lines: &Lines) -> Vec<Chunk> {
    chunks(lines, &lines.slid_diffs(Algorithm::Histogram), Collide::WhenTouching)
}
