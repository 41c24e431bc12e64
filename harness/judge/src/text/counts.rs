//! How often each line may occur in a merge, and in what order.

use imara_diff::{Algorithm, Diff, Token};

use super::edits::Lines;
use crate::finding::Flaw;

/// Under one alignment, the result must hold each side's lines in that side's order, less those
/// that the other side removed, and no line more often than the base and the edits supply it.
pub fn first_flaw(lines: &Lines, algorithm: Algorithm) -> Option<Flaw> {
    let diffs = lines.diffs(algorithm);
    let hunks = lines.hunks(&diffs);
    let kept = (0..).zip(&lines.base).filter(|(at, _)| !diffs.iter().any(|d| d.is_removed(*at)));
    let added = hunks.iter().flat_map(|(side, hunk)| lines.added(*side, hunk));
    let supplied = lines.tally(kept.map(|(_, token)| token).chain(added));
    let found = lines.tally(&lines.result);

    let in_order = |side| is_subsequence(owed(lines, &diffs, side), &lines.result);
    let ordered = in_order(0) && in_order(1);
    if let Some(short) = (0..found.len()).find(|line| !ordered && found[*line] < supplied[*line]) {
        return Some(Flaw::LineDropped(lines.named(short)));
    }
    if let Some(excess) = (0..found.len()).find(|line| found[*line] > supplied[*line]) {
        let removed = lines.tally(hunks.iter().flat_map(|(_, hunk)| lines.removed(hunk)));
        let flaw = match (removed[excess], supplied[excess]) {
            (1.., _) => Flaw::LineResurrected,
            (0, 0) => Flaw::LineInvented,
            (0, 1..) => Flaw::LineDoubled,
        };
        return Some(flaw(lines.named(excess)));
    }
    (!ordered).then_some(Flaw::LinesReordered)
}

/// Whether some line's count is one that no diff3 can give, however it aligns the texts.
pub fn beyond_any_alignment(lines: &Lines) -> bool {
    let [base, ours, theirs, found] =
        [&lines.base, &lines.sides[0], &lines.sides[1], &lines.result]
            .map(|text| lines.tally(text));
    (0..found.len()).any(|line| {
        let least = ours[line].max(theirs[line]).saturating_sub(base[line]);
        !(least..=ours[line] + theirs[line]).contains(&found[line])
    })
}

/// A side's lines, without those of the base that the other side removed.
fn owed<'a>(lines: &'a Lines, diffs: &'a [Diff; 2], side: usize) -> impl Iterator<Item = Token> {
    let (own, other) = (&diffs[side], &diffs[1 - side]);
    let mut in_base = (0..lines.base.len() as u32).filter(|at| !own.is_removed(*at));
    (0..).zip(&lines.sides[side]).filter_map(move |(at, token)| {
        let stays = own.is_added(at) || in_base.next().is_some_and(|at| !other.is_removed(at));
        stays.then_some(*token)
    })
}

pub fn is_subsequence(mut wanted: impl Iterator<Item = Token>, text: &[Token]) -> bool {
    let mut rest = text.iter();
    wanted.all(|token| rest.any(|other| *other == token))
}
