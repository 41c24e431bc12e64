//! The law for engines that merge by syntax: layout and order are theirs, the words are not.

use bstr::ByteSlice;
use foldhash::{HashMap, HashSet};
use imara_diff::Algorithm;

use super::edits::Lines;
use super::{Texts, chunks};
use crate::finding::{Flaw, Side};

/// Separators, brackets and quotes, which a formatter adds and drops.
const LAYOUT: &[u8] = b",;()[]{}\"'";

/// Whether the sides' edits may touch. If they do not, they share only whole lines, such as an
/// import that both added.
#[derive(Clone, Copy)]
enum Overlap {
    Possible,
    None,
}

#[derive(Clone, Copy, Default)]
struct Count {
    base: isize,
    result: isize,
    /// In the lines that each side added and removed.
    added: [isize; 2],
    removed: [isize; 2],
    /// In lines that both sides added.
    added_alike: isize,
}

impl Count {
    /// Both sides' changes add up, except for as much as the two can have in common.
    fn allowed(&self, overlap: Overlap) -> std::ops::RangeInclusive<isize> {
        let net = [0, 1].map(|side| self.added[side] - self.removed[side]);
        let sum = self.base + net[0] + net[1];
        if self.base == 1 && sum == 0 && net.contains(&0) {
            return 0..=0;
        }
        let shared = match overlap {
            Overlap::Possible => self.added[0].min(self.added[1]),
            Overlap::None => self.added_alike,
        };
        sum - shared..=sum + self.removed[0].min(self.removed[1])
    }
}

/// The flaw of a conflicted file that lacks a word which a side wrote and the base never had.
pub fn missing_from_conflict(texts: &Texts) -> Option<Flaw> {
    let known: HashSet<&[u8]> = words(texts.base).chain(words(texts.result)).collect();
    let is_lost = |side: &Side| words(texts.sides[side.index()]).any(|word| !known.contains(word));
    Side::BOTH.into_iter().find(is_lost).map(Flaw::ConflictLosesContent)
}

pub fn first_flaw(texts: &Texts) -> Option<Flaw> {
    let lines = Lines::new(texts, ByteSlice::lines_with_terminator);
    let conflicts = chunks::usual(&lines).iter().any(|chunk| chunk.conflicts(&lines));
    let overlap = if conflicts { Overlap::Possible } else { Overlap::None };
    let mut counts: HashMap<&[u8], Count> = HashMap::default();
    words(texts.base).for_each(|word| counts.entry(word).or_default().base += 1);
    words(texts.result).for_each(|word| counts.entry(word).or_default().result += 1);
    let mut new_lines: HashMap<&[u8], [isize; 2]> = HashMap::default();
    for (side, diff) in lines.diffs(Algorithm::Histogram).iter().enumerate() {
        for hunk in diff.hunks() {
            for line in lines.added(side, &hunk) {
                new_lines.entry(lines.text(*line).trim_ascii()).or_default()[side] += 1;
            }
            for word in lines.removed(&hunk).iter().flat_map(|line| words(lines.text(*line))) {
                counts.entry(word).or_default().removed[side] += 1;
            }
        }
    }
    for (line, [ours, theirs]) in new_lines {
        for word in words(line) {
            let count = counts.entry(word).or_default();
            count.added = [count.added[0] + ours, count.added[1] + theirs];
            count.added_alike += ours.min(theirs);
        }
    }
    let flaws =
        counts.into_iter().filter(|(_, count)| !count.allowed(overlap).contains(&count.result));
    let flaws = flaws.map(|(word, count)| match count {
        _ if count.result < *count.allowed(overlap).start() => Flaw::LineDropped(word.into()),
        Count { base: 0, added: [0, 0], .. } => Flaw::LineInvented(word.into()),
        Count { removed: [0, 0], .. } => Flaw::LineDoubled(word.into()),
        _ => Flaw::LineResurrected(word.into()),
    });
    flaws.min().or_else(|| lost_reordering(texts))
}

/// A side that only reordered words changes no count, so its loss shows only as a result that
/// reads exactly as the other side does.
fn lost_reordering(texts: &Texts) -> Option<Flaw> {
    let [base, ours, theirs, result] = [texts.base, texts.sides[0], texts.sides[1], texts.result]
        .map(|text| words(text).collect::<Vec<_>>());
    let (loser, lost) = match (result == ours, result == theirs) {
        (true, false) => (Side::Theirs, theirs),
        (false, true) => (Side::Ours, ours),
        _ => return None,
    };
    let sorted = |mut words: Vec<_>| {
        words.sort_unstable();
        words
    };
    (lost != base && sorted(lost) == sorted(base)).then_some(Flaw::SilentPick(loser))
}

/// Runs of letters and digits, and single signs.
fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let in_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_' || !byte.is_ascii();
    let pieces = text.chunk_by(move |a, b| in_word(a) && in_word(b));
    pieces.filter(|piece| !piece[0].is_ascii_whitespace() && !LAYOUT.contains(&piece[0]))
}
