//! Searches the sensible ways of aligning three texts for one under which diff3 gives a fourth.
//!
//! A diff3 cuts the texts into chunks, with at least one line between them that all share. In a
//! chunk, one side equals the base and the result takes the other, or both sides are the same, or
//! the result shows each side in hunks, between lines that both have.

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use imara_diff::Token;
use mergeproof_core::anchors::unique_lines;

use super::edits::Lines;
use super::markup::Markup;
use super::pairings::{Diffs, Pairings};

const STATE_BUDGET: usize = 400_000;
/// So many lines are compared in the time that one state takes.
const LINES_PER_STATE: usize = 64;
/// A longer text is searched piece by piece.
const SHORT_TEXT: usize = 300;
/// Lines on each side of a unique line that must agree before a long text is cut there.
const ANCHOR_CONTEXT: usize = 3;

/// Base, ours, theirs and the result.
pub type Four<'a> = [&'a [Token]; 4];
type Position = [usize; 4];

const ALL: &[usize] = &[0, 1, 2, 3];
/// For each kind of chunk, the two sets of texts that must read the same in it.
const CHUNKS: [[&[usize]; 2]; 3] = [[&[0, 2], &[1, 3]], [&[0, 1], &[2, 3]], [&[0], &[1, 2, 3]]];
const SAME_CHANGE: usize = 2;

/// What the search is in the middle of.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Within {
    SharedLines,
    /// An index into [`CHUNKS`].
    Chunk(u8),
    /// A conflict may start with lines that both sides have, but cannot end before a hunk.
    ConflictBeforeHunk,
    Conflict,
}

/// `None` if the search ran out of budget.
pub fn exists(lines: &Lines, markup: &Markup, diffs: Diffs) -> Option<bool> {
    let texts = lines.four();
    let is_short = texts.iter().all(|text| text.len() <= SHORT_TEXT);
    let whole = [0; 4]..texts.map(<[Token]>::len);
    if let Some(answer) =
        is_short.then(|| search(lines, markup, diffs, whole, &mut { STATE_BUDGET })).flatten()
    {
        return Some(answer);
    }
    let mut budget = STATE_BUDGET + texts[0].len();
    let mut answer = Some(true);
    for part in bounds(texts, &markup.covered()) {
        match search(lines, markup, diffs, part, &mut budget) {
            Some(false) => return Some(false),
            None => answer = None,
            Some(true) => {}
        }
    }
    answer
}

/// The stretches between anchors, each of which merges by itself.
pub fn parts(texts: Four) -> impl Iterator<Item = Four> {
    bounds(texts, &[]).into_iter().map(move |part| slices(texts, &part))
}

/// No anchor is at a line of the result that is `in_hunk`.
fn bounds(texts: Four, in_hunk: &[bool]) -> Vec<Range<Position>> {
    let anchors = anchors(texts).into_iter().filter(|at| in_hunk.get(at[3]) != Some(&true));
    let mut start = [0; 4];
    let part = |end: Position| std::mem::replace(&mut start, end.map(|at| at + 1))..end;
    anchors.chain([texts.map(<[Token]>::len)]).map(part).collect()
}

fn slices<'a>(texts: Four<'a>, part: &Range<Position>) -> Four<'a> {
    std::array::from_fn(|text| &texts[text][part.start[text]..part.end[text]])
}

fn search(
    lines: &Lines,
    markup: &Markup,
    diffs: Diffs,
    part: Range<Position>,
    budget: &mut usize,
) -> Option<bool> {
    let (texts, start) = (slices(lines.four(), &part), part.start);
    let end = texts.map(<[Token]>::len);
    let advance = |mut at: Position, together: &[usize]| {
        let line = texts[together[0]].get(at[together[0]])?;
        for text in together {
            texts[*text].get(at[*text]).filter(|other| *other == line)?;
            at[*text] += 1;
        }
        Some(at)
    };
    let pairings = [1, 2].map(|side| Pairings::new(texts[0], texts[side], diffs));
    let for_both =
        |holds: &dyn Fn(&Pairings, usize) -> bool| holds(&pairings[0], 1) && holds(&pairings[1], 2);
    let shared = |at: Position| {
        advance(at, ALL).filter(|_| for_both(&|it, side| it.can_pair((at[0], at[side]))))
    };
    // What a side removed or added must be a change that its diff could show.
    let is_sensible = |kind, at: Position, next: Position| {
        for_both(&|it, side| {
            let (from, to) = ((at[0], at[side]), (next[0], next[side]));
            it.can_pass(from, to)
                || (kind != SAME_CHANGE && it.can_pair(from) && to == (from.0 + 1, from.1 + 1))
        })
    };
    let past_hunks = |at: Position| {
        markup.at(start[3] + at[3]).iter().filter_map(move |hunk| {
            let after = |text: usize| {
                let after = lines.after_showing(text - 1, start[text] + at[text], hunk)?;
                Some(after - start[text]).filter(|after| *after <= end[text])
            };
            Some([at[0], after(1)?, after(2)?, hunk.lines.end - start[3]])
        })
    };
    let has_hunks = markup.hunks.range(start[3]..part.end[3]).next().is_some();
    let mut seen = HashSet::default();
    // A conflict may pass any of the base's lines, so only its earliest start there matters.
    let mut earliest = HashMap::default();
    let mut pending = vec![([0; 4], Within::SharedLines)];
    while let Some((at, within)) = pending.pop() {
        let is_new = match within {
            Within::SharedLines | Within::Chunk(_) => {
                seen.insert((at.map(|line| line as u32), within))
            }
            Within::ConflictBeforeHunk | Within::Conflict => {
                let start = earliest.entry(([at[1], at[2], at[3]], within)).or_insert(usize::MAX);
                std::mem::replace(start, at[0].min(*start)) > at[0]
            }
        };
        if !is_new {
            continue;
        }
        *budget = budget.checked_sub(1)?;
        let (kinds, base_ends) = match within {
            Within::SharedLines => (0..CHUNKS.len(), at[0]..at[0] + 1),
            Within::Chunk(kind) => (usize::from(kind)..usize::from(kind) + 1, at[0]..at[0] + 1),
            Within::ConflictBeforeHunk => (0..0, 0..0),
            Within::Conflict => (0..0, at[0]..end[0] + 1),
        };
        if base_ends.contains(&end[0]) && at[1..] == end[1..] {
            return Some(true);
        }
        for kind in kinds.rev() {
            let steps = CHUNKS[kind].iter().filter_map(|together| advance(at, together));
            let steps = steps.filter(|next| is_sensible(kind, at, *next));
            pending.extend(steps.map(|next| (next, Within::Chunk(kind as u8))));
        }
        // What is pushed last is tried first: most lines are shared, and a conflict starts early.
        *budget = budget.checked_sub(base_ends.len() / LINES_PER_STATE)?;
        let after_shared = base_ends.rev().filter_map(|base| shared([base, at[1], at[2], at[3]]));
        pending.extend(after_shared.map(|next| (next, Within::SharedLines)));
        if has_hunks && !matches!(within, Within::Chunk(_)) {
            let stays =
                if within == Within::Conflict { within } else { Within::ConflictBeforeHunk };
            pending.extend(advance(at, &ALL[1..]).map(|next| (next, stays)));
            pending.extend(past_hunks(at).map(|next| (next, Within::Conflict)));
        }
    }
    Some(false)
}

/// Lines that any sensible alignment pairs: unique in each text, in the same surroundings and in
/// the same order relative to every other such line.
fn anchors(texts: Four) -> Vec<Position> {
    let around = |text: usize, at: usize| {
        texts[text].get(at.checked_sub(ANCHOR_CONTEXT)?..=at + ANCHOR_CONTEXT)
    };
    let settled = |at: &Position| {
        around(0, at[0])
            .is_some_and(|lines| (1..4).all(|text| around(text, at[text]) == Some(lines)))
    };
    let found: Vec<Position> = unique_lines(texts).into_iter().filter(settled).collect();
    // An anchor keeps its order with all others if the anchors before it are the same in each text.
    let mut undisturbed = vec![true; found.len()];
    for text in 1..4 {
        let mut order: Vec<usize> = (0..found.len()).collect();
        order.sort_unstable_by_key(|anchor| found[*anchor][text]);
        let mut furthest = 0;
        for (rank, anchor) in order.into_iter().enumerate() {
            furthest = furthest.max(anchor);
            undisturbed[anchor] &= anchor == rank && furthest == rank;
        }
    }
    found.into_iter().zip(undisturbed).filter_map(|(at, keep)| keep.then_some(at)).collect()
}
