//! How alike two files are, for telling which may be a renamed copy of which.

use foldhash::HashMap;

/// A content's pieces, weighed by count and by bytes, since engines use either. What a piece is,
/// is up to the caller.
#[derive(Default)]
pub struct Profile {
    pieces: HashMap<u64, Weights>,
    total: Weights,
}

type Weights = [usize; 2];

impl Profile {
    /// From the hash and the length of each piece.
    pub fn new(pieces: impl IntoIterator<Item = (u64, usize)>) -> Self {
        let mut profile = Self::default();
        for (key, bytes) in pieces {
            for weights in [profile.pieces.entry(key).or_default(), &mut profile.total] {
                *weights = [weights[0] + 1, weights[1] + bytes];
            }
        }
        profile
    }

    /// The share of the larger content that both have, in percent.
    pub fn percent_shared(&self, other: &Self) -> usize {
        let mut shared = [0; 2];
        for (key, own) in &self.pieces {
            other
                .pieces
                .get(key)
                .into_iter()
                .for_each(|others| add_overlap(&mut shared, *own, *others));
        }
        percent(shared, self.total, other.total)
    }
}

/// Many profiles, to be compared with one at a cost that follows what they share with it.
#[derive(Default)]
pub struct Index {
    holders: HashMap<u64, Vec<(usize, Weights)>>,
    totals: HashMap<usize, Weights>,
}

impl Index {
    /// `number` names the profile in [`Index::scores`].
    pub fn add(&mut self, number: usize, profile: &Profile) {
        self.totals.insert(number, profile.total);
        for (key, weights) in &profile.pieces {
            self.holders.entry(*key).or_default().push((number, *weights));
        }
    }

    /// The share of a profile that [`Index::scores`] leaves out as common, in percent. An empty
    /// profile is like every other.
    pub fn percent_common(&self, profile: &Profile, common: usize) -> usize {
        let mut left_out = [0; 2];
        for (key, own) in &profile.pieces {
            if self.holders.get(key).is_some_and(|all| all.len() >= common) {
                add_overlap(&mut left_out, *own, *own);
            }
        }
        percent(left_out, profile.total, profile.total)
    }

    /// The number of each profile that shares a piece with this one, and the percent shared. A
    /// piece that `common` or more profiles hold tells them apart too little, and does not count.
    pub fn scores(&self, profile: &Profile, common: usize) -> Vec<(usize, usize)> {
        let mut shared: HashMap<usize, Weights> = HashMap::default();
        for (key, own) in &profile.pieces {
            for (number, others) in
                self.holders.get(key).into_iter().filter(|all| all.len() < common).flatten()
            {
                add_overlap(shared.entry(*number).or_default(), *own, *others);
            }
        }
        let score =
            |(number, shared)| (number, percent(shared, profile.total, self.totals[&number]));
        shared.into_iter().map(score).collect()
    }
}

fn add_overlap(sum: &mut Weights, one: Weights, other: Weights) {
    *sum = [0, 1].map(|by| sum[by] + one[by].min(other[by]));
}

fn percent(shared: Weights, one: Weights, other: Weights) -> usize {
    let [by_count, by_bytes] =
        [0, 1].map(|by| (100 * shared[by]).checked_div(one[by].max(other[by])).unwrap_or(100));
    by_count.max(by_bytes)
}
