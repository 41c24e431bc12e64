//! Whether some engine could take one file for a renamed copy of another.

use std::hash::BuildHasher;

use bstr::ByteSlice;
use foldhash::HashMap;
use foldhash::fast::FixedState;

/// Engines draw the line near 50 and each measures in its own way, so ours is well below.
pub const PLAUSIBLE: usize = 20;
/// Git compares pieces of at most this length.
const PIECE: usize = 64;

/// A content's pieces, weighed by count and by bytes, since engines use either.
#[derive(Default)]
pub struct Profile {
    pieces: HashMap<u64, [usize; 2]>,
    total: [usize; 2],
}

impl Profile {
    pub fn of(content: &[u8]) -> Self {
        let mut profile = Self::default();
        for piece in content.lines_with_terminator().flat_map(|line| line.chunks(PIECE)) {
            let key = FixedState::default().hash_one(piece.trim_ascii());
            for weights in [profile.pieces.entry(key).or_default(), &mut profile.total] {
                *weights = [weights[0] + 1, weights[1] + piece.len()];
            }
        }
        profile
    }

    /// The share of the larger content that both have, in percent.
    pub fn percent_shared(&self, other: &Self) -> usize {
        let by = |weight: usize| {
            let shared = self
                .pieces
                .iter()
                .filter_map(|(key, own)| Some(own[weight].min(other.pieces.get(key)?[weight])));
            let larger = self.total[weight].max(other.total[weight]);
            (100 * shared.sum::<usize>()).checked_div(larger).unwrap_or(100)
        };
        by(0).max(by(1))
    }
}
