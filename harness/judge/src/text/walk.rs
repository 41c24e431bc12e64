//! Follows a result through both sides, under one pair of diffs.
//!
//! There are three steps: a line that both sides have next; a hunk that shows what each has next;
//! and a change by one side, where the other has what the base had.

use foldhash::HashSet;
use imara_diff::Token;

use super::chunks::{Change, Chunk, Collide};
use super::edits::Lines;
use super::markup::Markup;
use crate::finding::Side;

/// A line of ours, of theirs and of the result.
type Place = [usize; 3];

pub fn reaches_the_end(lines: &Lines, markup: &Markup, chunks: &[Chunk], collide: Collide) -> bool {
    let end = [lines.sides[0].len(), lines.sides[1].len(), lines.result.len()];
    let (mut pending, mut seen) = (vec![[0; 3]], HashSet::default());
    while let Some(place @ [ours, theirs, result]) = pending.pop() {
        if place == end {
            return true;
        }
        let taking = |taken: &[Token], [ours, theirs]: [usize; 2]| {
            lines.result[result..].starts_with(taken).then(|| [ours, theirs, result + taken.len()])
        };
        let shown = markup.at(result).iter().filter_map(|hunk| {
            let after = |side: usize| lines.after_showing(side, place[side], hunk);
            Some([after(0)?, after(1)?, hunk.lines.end])
        });
        let mut next: Vec<Place> = shown.collect();
        for chunk in around(chunks, ours, theirs) {
            let [our_lines, their_lines] = &chunk.sides;
            let (is_at_start, ends) = (
                [our_lines.start, their_lines.start] == [ours, theirs],
                [our_lines.end, their_lines.end],
            );
            let is_in_step = ours - our_lines.start == theirs - their_lines.start;
            match chunk.change {
                Change::By(side) if is_at_start => next.extend(taking(chunk.of(lines, side), ends)),
                Change::By(_) => {}
                Change::None if !is_in_step => {}
                Change::None | Change::ByBoth => {
                    let most = if chunk.change == Change::None {
                        markup
                            .hunks
                            .range(result + 1..)
                            .next()
                            .map_or(usize::MAX, |(at, _)| at - result)
                    } else {
                        1
                    };
                    let [one, other] =
                        [0, 1].map(|side| &lines.sides[side][place[side]..ends[side]]);
                    let common =
                        one.iter().zip(other).take(most).take_while(|(a, b)| a == b).count();
                    next.extend(taking(&one[..common], [ours + common, theirs + common]));
                }
            }
            if chunk.change == Change::ByBoth && is_at_start && collide == Collide::WhenOverlapping
            {
                next.extend(in_turn(lines, chunk).iter().filter_map(|both| taking(both, ends)));
            }
        }
        pending.extend(next.into_iter().filter(|next| seen.insert(*next)));
    }
    false
}

/// The chunks that hold this line of each side, or start or end there.
fn around(chunks: &[Chunk], ours: usize, theirs: usize) -> impl Iterator<Item = &Chunk> {
    let first =
        chunks.partition_point(|chunk| chunk.sides[0].end < ours || chunk.sides[1].end < theirs);
    chunks[first..]
        .iter()
        .take_while(move |chunk| chunk.sides[0].start <= ours && chunk.sides[1].start <= theirs)
}

/// What both sides inserted at one place, in either order.
fn in_turn(lines: &Lines, chunk: &Chunk) -> Vec<Vec<Token>> {
    let [ours, theirs] = Side::BOTH.map(|side| chunk.of(lines, side));
    // Two whole files are no two insertions, and one that both made is made once.
    if !chunk.base.is_empty() || lines.base.is_empty() || ours == theirs {
        return Vec::new();
    }
    vec![[ours, theirs].concat(), [theirs, ours].concat()]
}
