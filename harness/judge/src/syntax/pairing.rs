//! Which of a side's children is which of the base's.

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use imara_diff::{Algorithm, Diff, Interner, NoSliderHeuristic};

use super::node::{Node, Tree};
use super::tokens::is_word;

/// So many pairs of changed children are compared by their words.
const MOST_COMPARED: usize = 10_000;

/// Engines differ on whether a node was edited, or removed for another.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Zeal {
    /// Whatever takes a node's place is that node, edited.
    Eager,
    /// Only what has its name or, without one, most of its words.
    Sparing,
}

pub struct Pairing {
    /// For each child of the base, the side's.
    pub in_side: Vec<Option<usize>>,
    /// For each child of the side, the base's.
    pub in_base: Vec<Option<usize>>,
}

impl Pairing {
    pub fn new(base: &[&Tree], side: &[&Tree], zeal: Zeal) -> Self {
        let mut pairing = Self { in_side: vec![None; base.len()], in_base: vec![None; side.len()] };
        let diff = diff(base.iter().map(|it| it.hash), side.iter().map(|it| it.hash));
        let kept = (0..base.len()).filter(|at| !diff.is_removed(*at as u32));
        let stays = (0..side.len()).filter(|at| !diff.is_added(*at as u32));
        kept.zip(stays).for_each(|pair| pairing.join(pair));

        let whole = [0..base.len(), 0..side.len()];
        pairing.join_unique([base, side], &whole, |it| Some(it.hash));
        pairing.join_unique([base, side], &whole, |it| Some(it.name? ^ it.kind));
        let as_range = |range: Range<u32>| range.start as usize..range.end as usize;
        let hunks = Vec::from_iter(diff.hunks().map(|it| [it.before, it.after].map(as_range)));
        for hunk in &hunks {
            pairing.join_alike([base, side], hunk, zeal);
        }
        if zeal == Zeal::Eager {
            pairing.join_alike([base, side], &whole, zeal);
            for hunk in &hunks {
                pairing.join_unique([base, side], hunk, |it| Some(it.kind));
                pairing.join_unique([base, side], hunk, |it| Some(it.role as u64));
            }
        }
        pairing
    }

    /// For each child of the base, whether the side has it in another order.
    pub fn moved(&self) -> Vec<bool> {
        let kept = Vec::from_iter((0..self.in_side.len()).filter(|at| self.in_side[*at].is_some()));
        let order = self.in_base.iter().flatten();
        let diff = diff(kept.iter().map(|at| *at as u64), order.map(|at| *at as u64));
        let mut moved = vec![false; self.in_side.len()];
        (0..).zip(kept).for_each(|(rank, at)| moved[at] = diff.is_removed(rank));
        moved
    }

    fn join(&mut self, (old, new): (usize, usize)) {
        if self.in_side[old].is_none() && self.in_base[new].is_none() {
            (self.in_side[old], self.in_base[new]) = (Some(new), Some(old));
        }
    }

    /// The children of the base and of the side that are still unpaired.
    fn left(&self, [old, new]: &[Range<usize>; 2]) -> [Vec<usize>; 2] {
        [(old, &self.in_side), (new, &self.in_base)]
            .map(|(range, partners)| range.clone().filter(|at| partners[*at].is_none()).collect())
    }

    /// Pairs the children that are the only ones left with their key.
    fn join_unique(
        &mut self,
        lists: [&[&Tree]; 2],
        within: &[Range<usize>; 2],
        key: impl Fn(&Node) -> Option<u64>,
    ) {
        let mut by_key: HashMap<u64, [Vec<usize>; 2]> = HashMap::default();
        for (list, left) in self.left(within).into_iter().enumerate() {
            for (at, key) in left.into_iter().filter_map(|at| Some((at, key(lists[list][at])?))) {
                by_key.entry(key).or_default()[list].push(at);
            }
        }
        for [old, new] in by_key.into_values() {
            if let ([old], [new]) = (&old[..], &new[..]) {
                self.join((*old, *new));
            }
        }
    }

    fn join_alike(&mut self, [base, side]: [&[&Tree]; 2], within: &[Range<usize>; 2], zeal: Zeal) {
        let [olds, news] = self.left(within);
        if !(1..=MOST_COMPARED).contains(&(olds.len() * news.len())) {
            return;
        }
        let news = Vec::from_iter(news.into_iter().map(|at| (at, words(side[at]))));
        let mut pairs = Vec::new();
        for old in olds {
            let own = words(base[old]);
            for (new, other) in &news {
                // Comments often share a few words by habit.
                let least =
                    if zeal == Zeal::Sparing && base[old].role.is_loose() { 67 } else { 50 };
                let is_renamed = base[old].name != side[*new].name;
                let percent =
                    200 * own.intersection(other).count() / (own.len() + other.len()).max(1);
                if base[old].kind == side[*new].kind
                    && percent >= least
                    && (zeal == Zeal::Eager || !is_renamed)
                {
                    pairs.push((is_renamed, 100 - percent, old, *new));
                }
            }
        }
        pairs.sort_unstable();
        pairs.into_iter().for_each(|(.., old, new)| self.join((old, new)));
    }
}

fn words(node: &Node) -> HashSet<&[u8]> {
    node.tokens().into_iter().filter(|token| is_word(token)).collect()
}

pub fn diff(before: impl Iterator<Item = u64>, after: impl Iterator<Item = u64>) -> Diff {
    let mut interner = Interner::new(0);
    let before = Vec::from_iter(before.map(|it| interner.intern(it)));
    let after = Vec::from_iter(after.map(|it| interner.intern(it)));
    let mut diff = Diff::default();
    diff.compute_with(Algorithm::Myers, &before, &after, interner.num_tokens());
    diff.postprocess_with(&before, &after, NoSliderHeuristic);
    diff
}
