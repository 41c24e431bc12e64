//! Where histories part: their merge bases, and the commits that only one of them has.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use foldhash::{HashMap, HashSet};

use crate::{Error, ObjectId, Result, Store};

const OURS: u8 = 1;
const THEIRS: u8 = 2;
const BOTH: u8 = OURS | THEIRS;
/// An ancestor of a common commit, so no merge base.
const BURIED: u8 = 4;
const NOT_INDEXED: u32 = u32::MAX;

/// How two histories relate.
#[derive(Debug, Default)]
pub struct Fork {
    /// The best common ancestors.
    pub bases: Vec<ObjectId>,
    /// The commits that only the second history has, newest first.
    pub theirs: Vec<ObjectId>,
}

/// The commits seen so far, numbered, since an audit walks over the same ones again and again.
#[derive(Default)]
pub struct CommitGraph {
    /// The commits of a shallow clone whose parents were not fetched.
    shallow: HashSet<ObjectId>,
    numbers: HashMap<ObjectId, usize>,
    nodes: Vec<Node>,
    /// Each node's parents are a run of this.
    parents: Vec<Parent>,
}

/// A graph, and where it gets more commits from.
struct Walker<'a> {
    graph: &'a mut CommitGraph,
    store: &'a Store,
    /// Git's commit-graph file. It spares reading commits, but orders them by depth before age.
    index: Option<&'a gix_commitgraph::Graph>,
}

struct Node {
    id: ObjectId,
    rank: Rank,
    parents: Range<usize>,
}

/// The walk takes the highest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    generation: u32,
    time: i64,
}

#[derive(Clone, Copy)]
enum Parent {
    Unread(ObjectId),
    Numbered(usize),
}

/// When a walk may stop.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Until {
    BasesAreFound,
    /// That takes going on through commits made within one second.
    SidesAreKnown,
}

impl Store {
    /// The best common ancestors of `one` and of a merge of all `others`, newest first; none if
    /// they are unrelated. A missing commit is an error, since it could hide one.
    pub fn merge_bases(&self, one: ObjectId, others: &[ObjectId]) -> Result<Vec<ObjectId>> {
        let mut walker =
            Walker { graph: &mut CommitGraph::default(), store: self, index: self.commit_index() };
        let one = walker.number(one)?;
        let others = others.iter().map(|id| walker.number(*id)).collect::<Result<Vec<_>>>()?;
        let mut bases = match others.contains(&one) {
            true => vec![one],
            false => {
                let [_, common] = walker.walk(one, &others, Until::BasesAreFound)?;
                walker.independent(common)?
            }
        };
        bases.sort_by_key(|node| Reverse(walker.graph.nodes[*node].rank.time));
        Ok(walker.ids(bases))
    }
}

impl CommitGraph {
    /// The history ends at each of `shallow`.
    pub fn new(shallow: &[ObjectId]) -> Self {
        Self { shallow: shallow.iter().copied().collect(), ..Self::default() }
    }

    /// Where `theirs` parts from `ours`.
    pub fn fork(&mut self, store: &Store, ours: ObjectId, theirs: ObjectId) -> Result<Fork> {
        let mut walker = Walker { graph: self, store, index: None };
        let (ours, theirs) = (walker.number(ours)?, walker.number(theirs)?);
        let [theirs, common] = walker.walk(ours, &[theirs], Until::SidesAreKnown)?;
        let bases = walker.independent(common)?;
        Ok(Fork { bases: walker.ids(bases), theirs: walker.ids(theirs) })
    }
}

impl Walker<'_> {
    /// The commits that only `theirs` reach, and the common ones below no other that was seen.
    fn walk(&mut self, ours: usize, theirs: &[usize], until: Until) -> Result<[Vec<usize>; 2]> {
        let (mut painter, mut visited) = (Painter::default(), Vec::new());
        painter.paint(ours, self.graph.nodes[ours].rank, OURS);
        theirs.iter().for_each(|&tip| painter.paint(tip, self.graph.nodes[tip].rank, THEIRS));
        let mut oldest_unburied = i64::MAX;
        while let Some((rank, _, node)) = painter.queue.pop() {
            let paint = painter.paints[node];
            if paint & BURIED == 0 {
                visited.push(node);
                oldest_unburied = oldest_unburied.min(rank.time);
            }
            let paint = if paint == BOTH { paint | BURIED } else { paint };
            let is_done = || match until {
                // In the index children come first, so a side that has run out can meet the other
                // no more.
                Until::BasesAreFound if rank.generation != NOT_INDEXED => {
                    painter.unburied() != BOTH
                }
                Until::BasesAreFound => painter.unburied() == 0,
                Until::SidesAreKnown => rank.time < oldest_unburied && painter.unburied() == 0,
            };
            if paint & BURIED != 0 && is_done() {
                break;
            }
            for at in self.graph.nodes[node].parents.clone() {
                let parent = self.parent(at)?;
                painter.paint(parent, self.graph.nodes[parent].rank, paint);
            }
        }
        let (mut only_theirs, mut common) = (Vec::new(), Vec::new());
        for node in visited {
            match std::mem::take(&mut painter.paints[node]) {
                BOTH => common.push(node),
                THEIRS => only_theirs.push(node),
                _ => {}
            }
        }
        Ok([only_theirs, common])
    }

    /// Without those that another reaches, which a skewed clock can let through.
    fn independent(&mut self, mut commits: Vec<usize>) -> Result<Vec<usize>> {
        for at in (0..commits.len()).rev() {
            let others = [&commits[..at], &commits[at + 1..]].concat();
            if !others.is_empty()
                && self.walk(commits[at], &others, Until::BasesAreFound)?[1].contains(&commits[at])
            {
                commits.remove(at);
            }
        }
        Ok(commits)
    }

    fn ids(&self, nodes: Vec<usize>) -> Vec<ObjectId> {
        nodes.into_iter().map(|node| self.graph.nodes[node].id).collect()
    }

    fn parent(&mut self, at: usize) -> Result<usize> {
        let number = match self.graph.parents[at] {
            Parent::Numbered(number) => number,
            Parent::Unread(id) => self.number(id)?,
        };
        self.graph.parents[at] = Parent::Numbered(number);
        Ok(number)
    }

    fn number(&mut self, id: ObjectId) -> Result<usize> {
        if let Some(number) = self.graph.numbers.get(&id) {
            return Ok(*number);
        }
        let start = self.graph.parents.len();
        let rank = self.read(id)?;
        let end = if self.graph.shallow.contains(&id) { start } else { self.graph.parents.len() };
        self.graph.nodes.push(Node { id, rank, parents: start..end });
        Ok(*self.graph.numbers.entry(id).or_insert(self.graph.nodes.len() - 1))
    }

    /// Appends the commit's parents.
    fn read(&mut self, id: ObjectId) -> Result<Rank> {
        let unread = |id| Parent::Unread(ObjectId(id));
        if let Some(index) = self.index
            && let Some(commit) = index.commit_by_id(id.0)
        {
            for parent in commit.iter_parents() {
                self.graph
                    .parents
                    .push(unread(index.id_at(parent.map_err(Error::repository)?).to_owned()));
            }
            return Ok(Rank {
                generation: commit.generation(),
                time: commit.committer_timestamp() as i64,
            });
        }
        self.store.with_commit(id, |commit| {
            self.graph.parents.extend(commit.parents().map(unread));
            Rank {
                generation: NOT_INDEXED,
                time: commit.committer().map_or(0, |who| who.seconds()),
            }
        })
    }
}

#[derive(Default)]
struct Painter {
    paints: Vec<u8>,
    /// Equal ranks leave as they came, or one side would run to the root while the other waits.
    queue: BinaryHeap<(Rank, Reverse<usize>, usize)>,
    queued: usize,
}

impl Painter {
    fn paint(&mut self, node: usize, rank: Rank, paint: u8) {
        if self.paints.len() <= node {
            self.paints.resize(node + 1, 0);
        }
        if self.paints[node] & paint != paint {
            self.paints[node] |= paint;
            self.queued += 1;
            self.queue.push((rank, Reverse(self.queued), node));
        }
    }

    /// The sides that still have a commit to visit that could lead to a merge base.
    fn unburied(&self) -> u8 {
        let paints = self.queue.iter().map(|(.., node)| self.paints[*node]);
        paints.filter(|paint| paint & BURIED == 0).fold(0, |sides, paint| sides | paint)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::prelude::*;
    use proptest::sample::Index;

    use super::*;
    use crate::{Commit, HashKind, Store};

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn it_agrees_with_whole_ancestries_whatever_the_clocks_say(
            graph in prop::collection::vec((any::<[Index; 2]>(), 0..2i64), 2..16),
            skew in any::<bool>(),
        ) {
            let store = Store::in_memory(HashKind::Sha1);
            let (mut ids, mut time) = (Vec::new(), 0);
            let mut reach: HashMap<ObjectId, BTreeSet<ObjectId>> = HashMap::default();
            for (parents, tick) in graph {
                time = if skew { (time + 1 + tick * 3) % 5 } else { time + tick };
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
            let fork = CommitGraph::default().fork(&store, ours, theirs).unwrap();
            prop_assert_eq!(BTreeSet::from_iter(fork.bases.clone()), bases.clone());
            prop_assert_eq!(BTreeSet::from_iter(store.merge_bases(ours, &[theirs]).unwrap()), bases);
            if !skew {
                prop_assert_eq!(BTreeSet::from_iter(fork.theirs.clone()), &reach[&theirs] - &common);
            }
        }
    }
}
