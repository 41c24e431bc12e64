//! Where two histories part. Unlike a plain merge base, this lists each side's own commits, knows
//! where a shallow clone ends, and shares its reading with every other merge of an audit.

use std::collections::BinaryHeap;
use std::ops::Range;

use foldhash::HashMap;

use super::past::Past;
use crate::Result;
use crate::model::ObjectId;

const OURS: u8 = 1;
const THEIRS: u8 = 2;
const BOTH: u8 = OURS | THEIRS;
/// An ancestor of a common commit, so no merge base.
const BURIED: u8 = 4;

#[derive(Debug, Default)]
pub struct Fork {
    pub bases: Vec<ObjectId>,
    /// The commits that only the second history has, newest first.
    pub theirs: Vec<ObjectId>,
}

/// The commits seen so far, numbered, since an audit walks over the same ones again and again.
#[derive(Default)]
pub struct Graph {
    numbers: HashMap<ObjectId, usize>,
    nodes: Vec<Node>,
    /// Each node's parents are a run of this.
    parents: Vec<usize>,
}

struct Node {
    id: ObjectId,
    time: i64,
    parents: Option<Range<usize>>,
}

impl Graph {
    pub fn fork(&mut self, past: &Past, ours: ObjectId, theirs: ObjectId) -> Result<Fork> {
        let mut walk = Walk::default();
        for (tip, paint) in [(ours, OURS), (theirs, THEIRS)] {
            let tip = self.number(past, tip)?;
            walk.paint(tip, self.nodes[tip].time, paint);
        }
        let mut visited = Vec::new();
        let mut oldest_unburied = i64::MAX;
        while let Some((time, node)) = walk.queue.pop() {
            let paint = walk.paints[node];
            if paint & BURIED == 0 {
                visited.push(node);
                oldest_unburied = oldest_unburied.min(time);
            } else if time < oldest_unburied && walk.is_all_buried() {
                // The clock test keeps going through commits made within one second.
                break;
            }
            let paint = if paint == BOTH { paint | BURIED } else { paint };
            for at in self.parents_of(past, node)? {
                walk.paint(self.parents[at], self.nodes[self.parents[at]].time, paint);
            }
        }
        let mut fork = Fork::default();
        for node in visited {
            match std::mem::take(&mut walk.paints[node]) {
                BOTH => fork.bases.push(self.nodes[node].id),
                THEIRS => fork.theirs.push(self.nodes[node].id),
                _ => {}
            }
        }
        Ok(fork)
    }

    fn number(&mut self, past: &Past, id: ObjectId) -> Result<usize> {
        if !self.numbers.contains_key(&id) {
            self.nodes.push(Node { id, time: past.commit(id)?.time, parents: None });
        }
        Ok(*self.numbers.entry(id).or_insert(self.nodes.len() - 1))
    }

    fn parents_of(&mut self, past: &Past, node: usize) -> Result<Range<usize>> {
        let (id, start) = (self.nodes[node].id, self.parents.len());
        if self.nodes[node].parents.is_none() && !past.is_cut(id)? {
            for &parent in &past.commit(id)?.parents {
                let number = self.number(past, parent)?;
                self.parents.push(number);
            }
        }
        Ok(self.nodes[node].parents.get_or_insert(start..self.parents.len()).clone())
    }
}

#[derive(Default)]
struct Walk {
    paints: Vec<u8>,
    queue: BinaryHeap<(i64, usize)>,
}

impl Walk {
    fn paint(&mut self, node: usize, time: i64, paint: u8) {
        if self.paints.len() <= node {
            self.paints.resize(node + 1, 0);
        }
        if self.paints[node] & paint != paint {
            self.paints[node] |= paint;
            self.queue.push((time, node));
        }
    }

    fn is_all_buried(&self) -> bool {
        self.queue.iter().all(|(_, node)| self.paints[*node] & BURIED != 0)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::prelude::*;
    use proptest::sample::Index;

    use super::*;
    use crate::model::{Commit, HashKind, Store};

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn it_agrees_with_whole_ancestries_though_clocks_tie(
            graph in prop::collection::vec((any::<[Index; 2]>(), 0..2i64), 2..16),
        ) {
            let store = Store::in_memory(HashKind::Sha1);
            let (mut ids, mut time) = (Vec::new(), 0);
            let mut reach: HashMap<ObjectId, BTreeSet<ObjectId>> = HashMap::default();
            for (parents, tick) in graph {
                time += tick;
                let parents = parents.iter().filter(|_| !ids.is_empty()).map(|at| *at.get(&ids));
                let (tree, message) = (store.empty_tree(), ids.len().to_string().into());
                let commit = Commit { tree, parents: parents.collect(), time, message };
                let id = store.write_commit(&commit).unwrap();
                let ancestors = commit.parents.iter().flat_map(|parent| reach[parent].clone());
                reach.insert(id, ancestors.chain([id]).collect());
                ids.push(id);
            }
            let [.., ours, theirs] = ids[..] else { unreachable!() };
            let common = &reach[&ours] & &reach[&theirs];
            let mut bases = common.clone();
            bases.retain(|id| !common.iter().any(|other| other != id && reach[other].contains(id)));
            let fork = Past::new(&store, &[]).fork(ours, theirs).unwrap();
            prop_assert_eq!(BTreeSet::from_iter(fork.bases.clone()), bases);
            prop_assert_eq!(BTreeSet::from_iter(fork.theirs.clone()), &reach[&theirs] - &common);
        }
    }
}
