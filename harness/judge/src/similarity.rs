//! Whether some engine could take one file for a renamed copy of another.

use std::hash::BuildHasher;

use bstr::ByteSlice;
use foldhash::HashMap;
use foldhash::fast::FixedState;
use mergeproof_core::similarity::Profile;
use mergeproof_core::{Entry, ObjectId, Result, Store};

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

    pub fn profile(&mut self, entry: Entry) -> Result<&Profile> {
        if !self.profiles.contains_key(&entry.id) {
            self.profiles.insert(entry.id, profile(&self.store.content(entry)?));
        }
        Ok(&self.profiles[&entry.id])
    }

    fn percent(&mut self, old: Entry, new: Entry) -> Result<usize> {
        if old.id == new.id {
            return Ok(100);
        }
        self.profile(old)?;
        self.profile(new)?;
        Ok(self.profiles[&old.id].percent_shared(&self.profiles[&new.id]))
    }

    pub fn is_any_plausible(&mut self, olds: &[Entry], news: &[Entry]) -> Result<bool> {
        Ok(self.highest_percent(olds, news)? >= PLAUSIBLE)
    }

    pub fn highest_percent(&mut self, olds: &[Entry], news: &[Entry]) -> Result<usize> {
        let mut pairs = olds.iter().flat_map(|old| news.iter().map(move |new| (*old, *new)));
        pairs.try_fold(0, |highest, (old, new)| Ok(self.percent(old, new)?.max(highest)))
    }
}

fn profile(content: &[u8]) -> Profile {
    let pieces = content.lines_with_terminator().flat_map(|line| line.chunks(PIECE));
    // libgit2 ignores white space here, and Git's hash ignores a leading NUL.
    let key = |piece: &[u8]| {
        FixedState::default().hash_one(piece.trim_with(|c| c.is_whitespace() || c == '\0'))
    };
    Profile::new(pieces.map(|piece| (key(piece), piece.len())))
}
