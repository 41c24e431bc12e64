//! Whether some engine could take one file for a renamed copy of another.

use std::hash::BuildHasher;

use bstr::ByteSlice;
use foldhash::HashMap;
use foldhash::fast::FixedState;

use crate::Result;
use crate::model::{Entry, ObjectId, Store};

/// Engines draw the line near 50 and each measures in its own way, so ours is well below.
pub const PLAUSIBLE: usize = 20;
/// Git compares pieces of at most this length.
const PIECE: usize = 64;

/// Reads each content once.
pub struct Similarity<'a> {
    store: &'a Store,
    profiles: HashMap<ObjectId, Profile>,
}

impl<'a> Similarity<'a> {
    pub fn new(store: &'a Store) -> Self {
        Self { store, profiles: HashMap::default() }
    }

    pub fn percent(&mut self, old: Entry, new: Entry) -> Result<usize> {
        if old.id == new.id {
            return Ok(100);
        }
        for entry in [old, new] {
            if !self.profiles.contains_key(&entry.id) {
                self.profiles.insert(entry.id, Profile::of(&self.store.content(entry)?));
            }
        }
        Ok(self.profiles[&old.id].percent_shared(&self.profiles[&new.id]))
    }

    pub fn is_plausible(&mut self, old: Entry, new: Entry) -> Result<bool> {
        Ok(self.percent(old, new)? >= PLAUSIBLE)
    }
}

/// A content's pieces, weighed by count and by bytes, since engines use either.
#[derive(Default)]
struct Profile {
    pieces: HashMap<u64, [usize; 2]>,
    total: [usize; 2],
}

impl Profile {
    fn of(content: &[u8]) -> Self {
        let mut profile = Self::default();
        for piece in content.lines_with_terminator().flat_map(|line| line.chunks(PIECE)) {
            // libgit2 ignores white space here, and Git's hash ignores a leading NUL.
            let key =
                FixedState::default().hash_one(piece.trim_with(|c| c.is_whitespace() || c == '\0'));
            for weights in [profile.pieces.entry(key).or_default(), &mut profile.total] {
                *weights = [weights[0] + 1, weights[1] + piece.len()];
            }
        }
        profile
    }

    /// The share of the larger content that both have, in percent.
    fn percent_shared(&self, other: &Self) -> usize {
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
