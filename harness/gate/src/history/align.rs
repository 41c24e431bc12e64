//! Which lines of two texts are the same line.
//!
//! Lines that each text has exactly once are matched first, and a diff only fills the gaps between
//! them. That keeps a long file with scattered changes, such as a lock file, linear.

use foldhash::HashMap;
use imara_diff::{Algorithm, Diff, NoSliderHeuristic, Token};
use mergeproof_core::anchors::unique_lines;

/// An index into each text.
type Pair = (usize, usize);

/// The matching lines in order, given each line's key.
pub fn align(old: &[u64], new: &[u64]) -> Vec<Pair> {
    let mut pairs = Vec::with_capacity(old.len().min(new.len()));
    if old.is_empty() || new.is_empty() {
        return pairs;
    }
    let mut start = (0, 0);
    let unique: Vec<Pair> = unique_lines([old, new]).into_iter().map(Pair::from).collect();
    for anchor in longest_in_order(&unique) {
        fill(&old[start.0..anchor.0], &new[start.1..anchor.1], start, &mut pairs);
        pairs.push(anchor);
        start = (anchor.0 + 1, anchor.1 + 1);
    }
    fill(&old[start.0..], &new[start.1..], start, &mut pairs);
    pairs
}

/// The longest subsequence whose second indices rise.
fn longest_in_order(pairs: &[Pair]) -> Vec<Pair> {
    let (mut ends, mut previous) = (Vec::<usize>::new(), Vec::with_capacity(pairs.len()));
    for (at, pair) in pairs.iter().enumerate() {
        let is_below = |end: &usize| pairs[*end].1 < pair.1;
        let extends_longest = ends.last().is_none_or(is_below);
        let length = if extends_longest { ends.len() } else { ends.partition_point(is_below) };
        previous.push(length.checked_sub(1).map(|shorter| ends[shorter]));
        if extends_longest { ends.push(at) } else { ends[length] = at }
    }
    let chain = std::iter::successors(ends.last().copied(), |at| previous[*at]);
    let mut chain: Vec<Pair> = chain.map(|at| pairs[at]).collect();
    chain.reverse();
    chain
}

fn fill(old: &[u64], new: &[u64], start: Pair, pairs: &mut Vec<Pair>) {
    let placed = |(x, y): Pair| (start.0 + x, start.1 + y);
    let same = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    if same == old.len().min(new.len()) {
        return pairs.extend((0..same).map(|at| placed((at, at))));
    }
    let mut known = HashMap::default();
    let mut intern = |key: &u64| {
        let next = Token(known.len() as u32);
        *known.entry(*key).or_insert(next)
    };
    let old: Vec<Token> = old.iter().map(&mut intern).collect();
    let new: Vec<Token> = new.iter().map(&mut intern).collect();
    let mut diff = Diff::default();
    diff.compute_with(Algorithm::Histogram, &old, &new, known.len() as u32);
    diff.postprocess_with(&old, &new, NoSliderHeuristic);
    let kept_old = (0..old.len()).filter(|&at| !diff.is_removed(at as u32));
    let kept_new = (0..new.len()).filter(|&at| !diff.is_added(at as u32));
    pairs.extend(kept_old.zip(kept_new).map(placed));
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_line_that_moves_far_does_not_unmatch_the_rest() {
        assert_eq!(align(&[1, 2, 9, 3, 9], &[2, 9, 3, 9, 1]), [(1, 0), (2, 1), (3, 2), (4, 3)]);
    }

    proptest! {
        #![proptest_config(mergeproof_core::seeded(256))]

        #[test]
        fn pairs_are_equal_lines_in_order(
            old in prop::collection::vec(0..20u64, 0..30),
            new in prop::collection::vec(0..20u64, 0..30),
        ) {
            let pairs = align(&old, &new);
            prop_assert!(pairs.iter().all(|(x, y)| old[*x] == new[*y]));
            prop_assert!(pairs.is_sorted_by(|a, b| a.0 < b.0 && a.1 < b.1));
            prop_assert_eq!(pairs.is_empty(), !old.iter().any(|key| new.contains(key)));
        }
    }
}
