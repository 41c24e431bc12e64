//! A branch's first-parent history, read only as far back and as wide as it is asked about.
//!
//! Each version of a directory is compared with the one before it once, whichever and however
//! many of its files are wanted. That is what lets one audit share its reading among all commits.

use std::cell::RefCell;

use bstr::{BString, ByteSlice};
use foldhash::{HashMap, HashSet};
use mergeproof_core::{Entry, Listing, Node, ObjectId, Result};

use super::cache::HistoryCache;
use super::delta::Delta;

/// A first-parent commit. Its position counts back from the tip, which is 0.
#[derive(Clone, Copy, Debug)]
pub struct Landing {
    pub id: ObjectId,
    pub tree: ObjectId,
    pub time: i64,
    parent: Option<ObjectId>,
}

/// What one landing did to one file.
#[derive(Clone, Debug)]
pub struct Step {
    pub position: usize,
    pub path: BString,
    pub before: Option<Entry>,
    pub after: Option<Entry>,
}

impl From<&Step> for Delta {
    fn from(step: &Step) -> Self {
        Self { path: step.path.clone(), before: step.before, after: step.after }
    }
}

#[derive(Clone, Copy)]
struct Turn {
    position: usize,
    before: Option<Node>,
    after: Option<Node>,
}

#[derive(Default)]
struct Directory {
    /// Every landing before this position has been compared.
    read_to: usize,
    /// By name, which for a directory ends in a slash.
    turns: HashMap<BString, Vec<Turn>>,
    last_read: Option<Listing>,
}

pub struct Timeline<'a> {
    history: &'a HistoryCache<'a>,
    tip: ObjectId,
    landings: RefCell<Vec<Landing>>,
    /// By path with its final slash; the root's is empty.
    directories: RefCell<HashMap<BString, Directory>>,
}

impl<'a> Timeline<'a> {
    pub fn new(history: &'a HistoryCache<'a>, tip: ObjectId) -> Self {
        Self { history, tip, landings: RefCell::default(), directories: RefCell::default() }
    }

    /// `None` past the root commit, or past the end of a shallow clone.
    pub fn landing(&self, position: usize) -> Result<Option<Landing>> {
        let mut landings = self.landings.borrow_mut();
        while landings.len() <= position {
            let Some(id) = landings.last().map_or(Some(self.tip), |last| last.parent) else {
                return Ok(None);
            };
            let commit = self.history.store.commit_outline(id)?;
            let cut = self.history.is_cut(id)?;
            let parent = commit.parents.first().copied().filter(|_| !cut);
            landings.push(Landing { id, tree: commit.tree, time: commit.time, parent });
        }
        Ok(Some(landings[position]))
    }

    /// The landing at a position that has been reached before.
    pub fn at(&self, position: usize) -> Landing {
        self.landings.borrow()[position]
    }

    /// The newest step of the file among the positions `from..to`. The root commit takes none.
    pub fn step(&self, path: &BString, from: usize, to: usize) -> Result<Option<Step>> {
        /// Small, so that a caller who soon has enough does not pay for all of `from..to`.
        const STRIDE: usize = 32;
        let mut start = from;
        while start < to && self.landing(start)?.is_some() {
            let end = to.min(start + STRIDE);
            if let Some(step) = self.steps(path, start, end)?.into_iter().next() {
                return Ok(Some(step));
            }
            start = end;
        }
        Ok(None)
    }

    /// Every step of the file among the positions `from..to`, newest first.
    pub fn steps(&self, path: &BString, from: usize, to: usize) -> Result<Vec<Step>> {
        let file = |node| match node {
            Some(Node::File(entry)) => Some(entry),
            _ => None,
        };
        let steps =
            self.turns(path, from, to)?.into_iter().map(|Turn { position, before, after }| Step {
                position,
                path: path.clone(),
                before: file(before),
                after: file(after),
            });
        Ok(steps.collect())
    }

    /// The positions among `from..to` that deleted a file of this folder which one of them had
    /// added. The folder ends in a slash.
    pub fn sweeps(&self, folder: &[u8], from: usize, to: usize) -> Result<HashSet<usize>> {
        self.turns(&[folder, b"."].concat(), from, to)?;
        let directories = self.directories.borrow();
        let deletions = directories[folder.as_bstr()].turns.values().filter_map(|turns| {
            let mut turns = turns.iter().filter(|turn| (from..to).contains(&turn.position));
            let deletion = turns.find(|turn| turn.after.is_none())?;
            turns.any(|turn| turn.before.is_none()).then_some(deletion.position)
        });
        Ok(deletions.collect())
    }

    fn turns(&self, path: &[u8], from: usize, to: usize) -> Result<Vec<Turn>> {
        let Some((_, inner)) = path.split_last() else {
            return self.root_turns(from, to);
        };
        let (folder, name) = path.split_at(inner.rfind_byte(b'/').map_or(0, |slash| slash + 1));
        let read_to = self.directories.borrow().get(folder.as_bstr()).map(|known| known.read_to);
        if read_to.is_none_or(|read_to| read_to < to) {
            let versions = self.turns(folder, read_to.unwrap_or(0), to)?;
            let mut directories = self.directories.borrow_mut();
            let directory = directories.entry(folder.into()).or_default();
            versions.into_iter().try_for_each(|turn| directory.compare(self.history, turn))?;
            directory.read_to = to;
        }
        let directories = self.directories.borrow();
        let turns = directories[folder.as_bstr()].turns.get(name.as_bstr());
        let turns = turns.map_or(&[][..], Vec::as_slice);
        let index = |position| turns.partition_point(|turn| turn.position < position);
        Ok(turns[index(from)..index(to)].to_vec())
    }

    fn root_turns(&self, from: usize, to: usize) -> Result<Vec<Turn>> {
        self.landing(to)?;
        let node = |landing: &Landing| Some(Node::Directory(landing.tree));
        let landings = self.landings.borrow();
        let pairs = landings.windows(2).enumerate().take(to).skip(from);
        let turns = pairs.map(|(position, pair)| Turn {
            position,
            before: node(&pair[1]),
            after: node(&pair[0]),
        });
        Ok(turns.collect())
    }
}

impl Directory {
    /// Records which entries differ between two versions of this directory.
    fn compare(&mut self, history: &HistoryCache, turn: Turn) -> Result<()> {
        let id = |node| match node {
            Some(Node::Directory(id)) => id,
            _ => history.store.empty_tree(),
        };
        let after = match self.last_read.take() {
            Some(listing) if listing.id() == id(turn.after) => listing,
            _ => Listing::read(history.store, id(turn.after))?,
        };
        let before = Listing::read(history.store, id(turn.before))?;
        before.compare(&after, |name, [before, after]| {
            self.turns.entry(name).or_default().push(Turn {
                position: turn.position,
                before,
                after,
            });
        })?;
        self.last_read = Some(before);
        self.read_to = turn.position + 1;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use mergeproof_core::{Commit, HashKind, Mode, Store};
    use proptest::prelude::*;

    use super::*;

    const PATHS: [&str; 6] = ["a", "a.b", "a/a", "a/b/c", "a0", "b/a"];

    proptest! {
        #![proptest_config(mergeproof_core::seeded(64))]

        #[test]
        fn steps_are_where_a_path_changes(history in prop::collection::vec(any::<[u8; 6]>(), 1..50)) {
            let store = Store::in_memory(HashKind::Sha1);
            let (mut tip, mut trees) = (None, Vec::new());
            for versions in history {
                let files = PATHS.iter().zip(versions).filter(|(_, version)| *version > 60);
                let entry = |version| store.write_entry(Mode::File, &[version / 200]).unwrap();
                let files = files.map(|(path, version)| ((*path).into(), entry(version)));
                let tree = store.write_tree(&files.collect()).unwrap();
                let commit = Commit { tree, parents: Vec::from_iter(tip), time: 0, message: "".into() };
                tip = Some(store.write_commit(&commit).unwrap());
                trees.insert(0, tree);
            }
            let history = HistoryCache::new(&store, &[]);
            let timeline = Timeline::new(&history, tip.unwrap());
            for (position, pair) in trees.windows(2).enumerate() {
                for path in PATHS.map(BString::from) {
                    let [after, before] = [0, 1].map(|at| store.entry(pair[at], &path).unwrap());
                    let step = timeline.step(&path, position, position + 1).unwrap();
                    let expected = (before != after).then_some((before, after));
                    prop_assert_eq!(step.map(|step| (step.before, step.after)), expected);
                }
            }
        }
    }
}
