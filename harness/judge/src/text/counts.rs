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

/// Whether the counts are ones that no diff3 can give, however it aligns the texts. `settled` is
/// the result with every hunk settled for ours, and for theirs; a clean result is given twice.
pub fn are_impossible(lines: &Lines, settled: [&Lines; 2]) -> bool {
    let diffs = [Algorithm::Histogram, Algorithm::Myers].map(|algorithm| lines.diffs(algorithm));
    // No real diff is longer than both of these.
    let most = |side: usize, count: fn(&Diff) -> u32| {
        diffs.iter().map(|it| count(&it[side]) as usize).max().unwrap_or(0)
    };
    let [added, removed] = [Diff::count_additions, Diff::count_removals]
        .map(|count| [0, 1].map(|side| most(side, count)));
    let strays_from_side = |side: usize| {
        let [own, found] =
            [&settled[side].sides[side], &settled[side].result].map(|it| settled[side].tally(it));
        excess(&own, &found) > removed[1 - side] || excess(&found, &own) > added[1 - side]
    };
    let [base, ours, theirs, found] = settled[0].four().map(|text| settled[0].tally(text));
    let sum =
        |one: &[usize], other: &[usize]| Vec::from_iter(one.iter().zip(other).map(|(a, b)| a + b));
    let (supplied, used) = (sum(&ours, &theirs), sum(&base, &found));
    let is_new = |line: usize| base[line] == 0;
    // Both sides' changes add up, but for those that both made.
    let misses_the_sum = excess(&supplied, &used) > added[0].min(added[1])
        || excess(&used, &supplied) > removed[0].min(removed[1]);
    let is_clean = std::ptr::eq(settled[0], settled[1]);
    strays_from_side(0)
        || strays_from_side(1)
        || (is_clean && misses_the_sum)
        || (0..found.len())
            .any(|line| found[line] > supplied[line] || (is_new(line) && found[line] < ours[line]))
}

/// Whether a result without hunks has a line more often than both sides together, or lacks one that
/// a side wrote. This needs no diff.
pub fn has_foreign_or_lacks_new(lines: &Lines) -> bool {
    let [base, ours, theirs, found] = lines.four().map(|text| lines.tally(text));
    (0..found.len()).any(|line| {
        found[line] > ours[line] + theirs[line]
            || (base[line] == 0 && found[line] < ours[line].max(theirs[line]))
    })
}

/// How many more lines `one` has than `other`, over all distinct lines.
fn excess(one: &[usize], other: &[usize]) -> usize {
    one.iter().zip(other).map(|(one, other)| one.saturating_sub(*other)).sum()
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

pub fn is_subsequence<T: PartialEq>(mut wanted: impl Iterator<Item = T>, text: &[T]) -> bool {
    let mut rest = text.iter();
    wanted.all(|token| rest.any(|other| *other == token))
}
