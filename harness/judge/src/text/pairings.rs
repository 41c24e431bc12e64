//! Which lines of a base and a side a real diff could pair, and which it could pass over.
//!
//! Without this, any loss among repeated lines could be explained by a side that "removed a line
//! and put it back".

use foldhash::HashSet;
use imara_diff::{Algorithm, Diff, Token};
use mergeproof_core::anchors::unique_lines;

/// Beyond this many pairs of lines, everything is allowed.
const CELL_LIMIT: usize = 4 << 20;

/// A line of the base and a line of the side.
type Place = (usize, usize);

/// The diffs that a search considers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Diffs {
    Sensible,
    Any,
}

/// Allows each alignment that keeps as many lines as a histogram diff does, which includes every
/// shortest one, and also pairs the runs around unique lines, as patience diffs do.
pub struct Pairings {
    lengths: Option<Lengths>,
    /// Pairs around a unique line that only a longer diff makes.
    detours: HashSet<Place>,
}

struct Lengths {
    /// The most lines that can be kept before a place, and after it counting from the end.
    before: Vec<Vec<u32>>,
    after: Vec<Vec<u32>>,
    enough: u32,
}

impl Pairings {
    pub fn new(base: &[Token], side: &[Token], diffs: Diffs) -> Self {
        let reversed = |text: &[Token]| text.iter().rev().copied().collect::<Vec<_>>();
        let lengths =
            (diffs == Diffs::Sensible && base.len() * side.len() <= CELL_LIMIT).then(|| Lengths {
                before: common_lengths(base, side),
                after: common_lengths(&reversed(base), &reversed(side)),
                enough: kept_by_histogram(base, side),
            });
        let mut pairings = Self { lengths, detours: HashSet::default() };
        let mut detours = runs_around_unique_lines(base, side);
        detours.retain(|place| !pairings.can_pair(*place));
        pairings.detours = detours;
        pairings
    }

    pub fn can_pair(&self, place: Place) -> bool {
        self.is_short(place, 1, (place.0 + 1, place.1 + 1)) || self.detours.contains(&place)
    }

    /// Whether a diff could remove or add the lines between the two places.
    pub fn can_pass(&self, from: Place, to: Place) -> bool {
        self.is_short(from, 0, to) || !self.detours.is_empty()
    }

    fn is_short(&self, from: Place, kept: u32, to: Place) -> bool {
        self.lengths.as_ref().is_none_or(|Lengths { before, after, enough }| {
            let rest = &after[after.len() - 1 - to.0];
            before[from.0][from.1] + kept + rest[rest.len() - 1 - to.1] >= *enough
        })
    }
}

fn runs_around_unique_lines(base: &[Token], side: &[Token]) -> HashSet<Place> {
    let mut runs = HashSet::default();
    for [i, j] in unique_lines([base, side]) {
        let mut joins = |(i, j): Place| base[i] == side[j] && runs.insert((i, j));
        (i..base.len()).zip(j..side.len()).all(&mut joins);
        (0..i).rev().zip((0..j).rev()).all(&mut joins);
    }
    runs
}

/// The length of the longest common subsequence of each pair of prefixes.
fn common_lengths(one: &[Token], other: &[Token]) -> Vec<Vec<u32>> {
    let mut lengths = vec![vec![0; other.len() + 1]; one.len() + 1];
    for (i, j) in (0..one.len()).flat_map(|i| (0..other.len()).map(move |j| (i, j))) {
        let paired = lengths[i][j] + u32::from(one[i] == other[j]);
        lengths[i + 1][j + 1] = paired.max(lengths[i][j + 1]).max(lengths[i + 1][j]);
    }
    lengths
}

fn kept_by_histogram(base: &[Token], side: &[Token]) -> u32 {
    let distinct = base.iter().chain(side).map(|token| token.0 + 1).max().unwrap_or(0);
    let mut diff = Diff::default();
    diff.compute_with(Algorithm::Histogram, base, side, distinct);
    base.len() as u32 - diff.count_removals()
}
