//! Searches the sensible ways of aligning three texts for one under which diff3 gives a fourth.
//!
//! A diff3 cuts the texts into chunks, with at least one line between them that all share. In a
//! chunk, one side equals the base and the result takes the other, or both sides are the same.

use foldhash::HashSet;
use imara_diff::Token;
use mergeproof_core::anchors::unique_lines;

use super::pairings::Pairings;

const STATE_BUDGET: usize = 400_000;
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

/// `None` if the search ran out of budget.
pub fn exists(texts: Four) -> Option<bool> {
    let is_short = texts.iter().all(|text| text.len() <= SHORT_TEXT);
    if let Some(answer) = is_short.then(|| search(texts, &mut { STATE_BUDGET })).flatten() {
        return Some(answer);
    }
    let mut budget = STATE_BUDGET + texts[0].len();
    let mut answer = Some(true);
    for part in parts(texts) {
        match search(part, &mut budget) {
            Some(false) => return Some(false),
            None => answer = None,
            Some(true) => {}
        }
    }
    answer
}

/// The stretches between anchors, each of which merges by itself.
pub fn parts(texts: Four) -> impl Iterator<Item = Four> {
    let mut start = [0; 4];
    anchors(texts).into_iter().chain([texts.map(<[Token]>::len)]).map(move |end| {
        let part = std::array::from_fn(|text| &texts[text][start[text]..end[text]]);
        start = end.map(|at| at + 1);
        part
    })
}

fn search(texts: Four, budget: &mut usize) -> Option<bool> {
    let end = texts.map(<[Token]>::len);
    let advance = |mut at: Position, together: &[usize]| {
        let line = texts[together[0]].get(at[together[0]])?;
        for text in together {
            texts[*text].get(at[*text]).filter(|other| *other == line)?;
            at[*text] += 1;
        }
        Some(at)
    };
    let pairings = [1, 2].map(|side| Pairings::new(texts[0], texts[side]));
    let for_both =
        |holds: &dyn Fn(&Pairings, usize) -> bool| holds(&pairings[0], 1) && holds(&pairings[1], 2);
    let shared = |at: Position| {
        advance(at, ALL).filter(|_| for_both(&|it, side| it.can_pair((at[0], at[side]))))
    };
    // What both sides removed or added must be a change that both of their diffs could show.
    let is_sensible = |kind, at: Position, next: Position| {
        kind != SAME_CHANGE
            || for_both(&|it, side| it.can_pass((at[0], at[side]), (next[0], next[side])))
    };
    let mut seen = HashSet::default();
    let mut pending: Vec<(Position, Option<usize>)> = vec![([0; 4], None)];
    while let Some((at, chunk)) = pending.pop() {
        if at == end {
            return Some(true);
        }
        if !seen.insert((at.map(|line| line as u32), chunk.map(|kind| kind as u8))) {
            continue;
        }
        *budget = budget.checked_sub(1)?;
        for kind in chunk.map_or(0..CHUNKS.len(), |kind| kind..kind + 1).rev() {
            let steps = CHUNKS[kind].iter().filter_map(|together| advance(at, together));
            let steps = steps.filter(|next| is_sensible(kind, at, *next));
            pending.extend(steps.map(|next| (next, Some(kind))));
        }
        // Pushed last, so tried first: most lines are shared.
        pending.extend(shared(at).map(|next| (next, None)));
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
