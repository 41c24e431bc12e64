//! A branch's first-parent history, read only as far back and as wide as it is asked about.
//!
//! Each version of a directory is compared with the one before it once, whichever and however
//! many of its files are wanted. That is what lets one audit share its reading among all commits.

use std::cell::RefCell;
use std::cmp::Ordering;
use std::rc::Rc;

use bstr::{BString, ByteSlice};
use foldhash::HashMap;
use gix::objs::tree::{EntryKind, EntryRef, name_order};
use gix::objs::{Kind, TreeRefIter};

use super::past::Past;
use crate::model::{Entry, Mode, ObjectId};
use crate::{Error, Result};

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

type Node = Option<(EntryKind, ObjectId)>;

#[derive(Clone, Copy)]
struct Turn {
    position: usize,
    before: Node,
    after: Node,
}

#[derive(Default)]
struct Directory {
    /// Every landing before this position has been compared.
    read_to: usize,
    /// By name, which for a directory ends in a slash.
    turns: HashMap<BString, Vec<Turn>>,
    last_read: Option<(ObjectId, Rc<[u8]>)>,
}

pub struct Timeline<'a> {
    past: &'a Past<'a>,
    tip: ObjectId,
    landings: RefCell<Vec<Landing>>,
    /// By path with its final slash; the root's is empty.
    directories: RefCell<HashMap<BString, Directory>>,
}

impl<'a> Timeline<'a> {
    pub fn new(past: &'a Past<'a>, tip: ObjectId) -> Self {
        Self { past, tip, landings: RefCell::default(), directories: RefCell::default() }
    }

    /// `None` past the root commit, or past the end of a shallow clone.
    pub fn landing(&self, position: usize) -> Result<Option<Landing>> {
        let mut landings = self.landings.borrow_mut();
        while landings.len() <= position {
            let Some(id) = landings.last().map_or(Some(self.tip), |last| last.parent) else {
                return Ok(None);
            };
            let commit = self.past.commit(id)?;
            let cut = self.past.is_cut(id)?;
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
        let file = |node: Node| Some(Entry { mode: Mode::from_kind(node?.0)?, id: node?.1 });
        let steps =
            self.turns(path, from, to)?.into_iter().map(|Turn { position, before, after }| Step {
                position,
                path: path.clone(),
                before: file(before),
                after: file(after),
            });
        Ok(steps.collect())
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
            versions.into_iter().try_for_each(|turn| directory.compare(self.past, turn))?;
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
        let node = |landing: &Landing| Some((EntryKind::Tree, landing.tree));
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
    fn compare(&mut self, past: &Past, turn: Turn) -> Result<()> {
        let id = |node: Node| node.map_or(past.store.empty_tree(), |(_, id)| id);
        let (before_id, after_id) = (id(turn.before), id(turn.after));
        let after = match self.last_read.take() {
            Some((id, data)) if id == after_id => data,
            _ => past.store.read(after_id, Kind::Tree)?,
        };
        let before = past.store.read(before_id, Kind::Tree)?;
        let (mut old, mut new) = (Cursor(before_id, &before), Cursor(after_id, &after));
        while old.1 != new.1 {
            old.skip_shared(&mut new);
            let (old_entry, new_entry) = (old.peek()?, new.peek()?);
            let order = match (&old_entry, &new_entry) {
                (Some(a), Some(b)) => {
                    name_order(a.filename, a.mode.is_tree(), b.filename, b.mode.is_tree())
                }
                (Some(_), None) => Ordering::Less,
                (None, _) => Ordering::Greater,
            };
            let before = old_entry.filter(|_| order.is_le()).inspect(|_| old.advance());
            let after = new_entry.filter(|_| order.is_ge()).inspect(|_| new.advance());
            self.record(turn.position, before, after);
        }
        self.last_read = Some((before_id, before));
        self.read_to = turn.position + 1;
        Ok(())
    }

    fn record(&mut self, position: usize, before: Option<EntryRef>, after: Option<EntryRef>) {
        let node = |entry: Option<EntryRef>| entry.map(|e| (e.mode.kind(), e.oid.to_owned()));
        if let Some(entry) = before.or(after).filter(|_| node(before) != node(after)) {
            let mut name = entry.filename.to_owned();
            name.extend(entry.mode.is_tree().then_some(b'/'));
            let turn = Turn { position, before: node(before), after: node(after) };
            self.turns.entry(name).or_default().push(turn);
        }
    }
}

/// The entries of a tree that are still to be compared. Those that agree are never parsed.
struct Cursor<'a>(ObjectId, &'a [u8]);

impl<'a> Cursor<'a> {
    fn peek(&self) -> Result<Option<EntryRef<'a>>> {
        let entry = TreeRefIter::from_bytes(self.1, self.0.kind()).next().transpose();
        entry.map_err(|_| Error::BadObject { id: self.0, expected: Kind::Tree })
    }

    fn first(&self) -> Option<&'a [u8]> {
        self.1.get(..self.1.find_byte(0)? + 1 + self.0.as_bytes().len())
    }

    fn advance(&mut self) {
        self.1 = self.first().map_or(&[], |first| &self.1[first.len()..]);
    }

    fn skip_shared(&mut self, other: &mut Self) {
        while let Some(first) = self.first().filter(|first| other.1.starts_with(first)) {
            (self.1, other.1) = (&self.1[first.len()..], &other.1[first.len()..]);
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::{Commit, HashKind, Store};

    const PATHS: [&str; 6] = ["a", "a.b", "a/a", "a/b/c", "a0", "b/a"];

    proptest! {
        #![proptest_config(crate::seeded(64))]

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
            let past = Past::new(&store, &[]);
            let timeline = Timeline::new(&past, tip.unwrap());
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
