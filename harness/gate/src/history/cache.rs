//! A repository's objects, with what was already worked out about them.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::hash::Hash;
use std::rc::Rc;

use bstr::ByteSlice;
use foldhash::{HashMap, HashSet};
use mergeproof_core::{Commit, CommitGraph, Entry, Error, Fork, Mode, ObjectId, Result, Store};

use super::delta::{Delta, content};
use super::lines::{Edit, Line, words};
use super::renames::renames;
use super::text;

/// What each memo may hold, in all threads together.
const MEMO_BYTES: usize = 32 << 20;

type Pair<T> = (T, T);
type Text = Rc<[u8]>;

pub struct HistoryCache<'a> {
    pub store: &'a Store,
    /// The commits of a shallow clone whose parents were not fetched.
    shallow: HashSet<ObjectId>,
    commits: Memo<ObjectId, Rc<Commit>>,
    graph: RefCell<CommitGraph>,
    forks: Memo<Pair<ObjectId>, Rc<Fork>>,
    renames: Memo<ObjectId, Rc<[Pair<usize>]>>,
    deltas: Memo<Pair<ObjectId>, Rc<[Delta]>>,
    edits: Memo<Pair<Option<ObjectId>>, Option<Rc<Edit>>>,
    /// Walking a file's history reads each version twice in a row.
    last_text: RefCell<Option<(ObjectId, Option<Text>)>>,
    wanted: RefCell<BTreeSet<ObjectId>>,
}

impl<'a> HistoryCache<'a> {
    pub fn new(store: &'a Store, shallow: &[ObjectId]) -> Self {
        Self::one_of(1, store, shallow)
    }

    /// For one of `threads` that share the memory.
    pub fn one_of(threads: usize, store: &'a Store, shallow: &[ObjectId]) -> Self {
        let room = MEMO_BYTES / threads;
        Self {
            store,
            shallow: shallow.iter().copied().collect(),
            commits: Memo::new(room, |commit| commit.message.len()),
            graph: RefCell::new(CommitGraph::new(shallow)),
            forks: Memo::new(room, |fork| size_of_val(&fork.theirs[..])),
            renames: Memo::new(room, |pairs| size_of_val(&pairs[..])),
            deltas: Memo::new(room, |deltas| deltas.len() * 200),
            edits: Memo::new(room, |edit| {
                edit.as_ref().map_or(0, |e| e.size() * 24 + e.hunks.len() * 64)
            }),
            last_text: RefCell::default(),
            wanted: RefCell::default(),
        }
    }

    pub fn commit(&self, id: ObjectId) -> Result<Rc<Commit>> {
        self.commits.get(id, || self.store.commit(id).map(Rc::new))
    }

    /// Whether the clone ends at this commit though the history does not.
    pub fn is_cut(&self, id: ObjectId) -> Result<bool> {
        Ok(self.shallow.contains(&id) && !self.commit(id)?.parents.is_empty())
    }

    pub fn fork(&self, ours: ObjectId, theirs: ObjectId) -> Result<Rc<Fork>> {
        let walk = || self.graph.borrow_mut().fork(self.store, ours, theirs).map(Rc::new);
        self.forks.get((ours, theirs), walk)
    }

    /// Learns the fork of a merge's two parents from the merge and the commits that it brings, if
    /// they grew from one commit. A walk would read all that the first parent gained since.
    pub fn learn_fork(&self, first_parent: ObjectId, commits: &[ObjectId]) -> Result<()> {
        let Some((merge, theirs)) = commits.split_first() else { return Ok(()) };
        let (own, mut bases) = (HashSet::from_iter(theirs), BTreeSet::new());
        for id in theirs {
            bases.extend(
                self.commit(*id)?.parents.iter().filter(|parent| !own.contains(parent)).copied(),
            );
        }
        if let [ours, side] = self.commit(*merge)?.parents[..]
            && ours == first_parent
            && bases.len() == 1
        {
            let fork = Fork { bases: Vec::from_iter(bases), theirs: theirs.to_vec() };
            self.forks.get((ours, side), || Ok(Rc::new(fork)))?;
        }
        Ok(())
    }

    pub fn tree(&self, commit: ObjectId) -> Result<ObjectId> {
        Ok(self.commit(commit)?.tree)
    }

    /// Sorted by path.
    pub fn deltas(&self, from: ObjectId, to: ObjectId) -> Result<Rc<[Delta]>> {
        self.deltas.get((from, to), || {
            let differences = self.store.differences(&[from, to])?.into_iter();
            let deltas = differences.map(|at| Delta {
                before: at.entries[0],
                after: at.entries[1],
                path: at.path,
            });
            Ok(deltas.collect())
        })
    }

    /// What a commit does to its first parent.
    pub fn deltas_of(&self, id: ObjectId) -> Result<Rc<[Delta]>> {
        let commit = self.commit(id)?;
        let from = match commit.parents.first() {
            Some(parent) => self.tree(*parent)?,
            None => self.store.empty_tree(),
        };
        self.deltas(from, commit.tree)
    }

    /// Pairs of indices into [`Self::deltas_of`].
    pub fn renames_of(&self, id: ObjectId) -> Result<Rc<[Pair<usize>]>> {
        self.renames
            .get(id, || Ok(renames(&self.deltas_of(id)?, |delta| self.lines_of(delta))?.into()))
    }

    /// `None` unless both sides are text. An absent file is an empty text.
    pub fn edit(&self, from: Option<Entry>, to: Option<Entry>) -> Result<Option<Rc<Edit>>> {
        if [from, to].iter().flatten().any(|entry| !entry.mode.is_regular()) {
            return Ok(None);
        }
        self.edits.get((content(from), content(to)), || {
            let opposite = self.edits.peek(&(content(to), content(from))).flatten();
            if let Some(inverse) = opposite.and_then(|edit| edit.inverse()) {
                return Ok(Some(Rc::new(inverse)));
            }
            // One binary side settles it, even if the clone lacks the other.
            let from = self.text(from);
            if let Ok(None) = from {
                return Ok(None);
            }
            let Some(to) = self.text(to)? else {
                return Ok(None);
            };
            Ok(from?.map(|from| Rc::new(Edit::between(&from, &to))))
        })
    }

    /// The lines of a delta that is read only for what it says about other files. So one large
    /// file that a partial clone lacks leaves only itself unanswered.
    pub fn lines_of(&self, delta: &Delta) -> Result<Rc<Edit>> {
        match self.edit(delta.before, delta.after) {
            Err(Error::MissingObject(_)) => Ok(Rc::default()),
            edit => edit.map(Option::unwrap_or_default),
        }
    }

    /// What the file says on each of `lines`.
    pub fn texts_of(&self, entry: Option<Entry>, lines: &[Line]) -> Result<Vec<String>> {
        let text = self.text(entry.filter(|_| !lines.is_empty()))?.unwrap_or_default();
        let all: Vec<&[u8]> = text.lines().collect();
        let texts = lines.iter().filter_map(|line| all.get(line.number as usize));
        Ok(texts.map(|line| text::shown(line)).collect())
    }

    pub fn words_of(&self, entry: Option<Entry>, lines: &[Line]) -> Result<HashSet<String>> {
        Ok(words(self.texts_of(entry, lines)?.join(" ").as_bytes()))
    }

    /// In its comparable form; `None` for a binary.
    pub fn text(&self, entry: Option<Entry>) -> Result<Option<Rc<[u8]>>> {
        let Some(entry) = entry else {
            return Ok(Some(Rc::default()));
        };
        let text = match self.last_text.take() {
            Some((id, text)) if id == entry.id => text,
            _ => text::comparable(self.store.content(entry).inspect_err(|_| self.want([entry]))?),
        };
        self.last_text.replace(Some((entry.id, text.clone())));
        Ok(text)
    }

    /// Notes files that a partial clone may lack, and that a review has use for.
    pub fn want(&self, entries: impl IntoIterator<Item = Entry>) {
        let files = entries.into_iter().filter(|entry| entry.mode != Mode::Gitlink);
        self.wanted.borrow_mut().extend(files.map(|entry| entry.id));
    }

    /// Those of them that it does lack.
    pub fn missing(&self) -> Result<BTreeSet<ObjectId>> {
        let mut missing = BTreeSet::new();
        for id in self.wanted.take() {
            missing.extend(self.store.find(id)?.is_none().then_some(id));
        }

        Ok(missing)
    }
}

/// Remembers answers, and starts afresh when it is full.
struct Memo<K, V> {
    known: RefCell<HashMap<K, V>>,
    bytes: Cell<usize>,
    room: usize,
    weigh: fn(&V) -> usize,
}

impl<K: Eq + Hash, V: Clone> Memo<K, V> {
    fn new(room: usize, weigh: fn(&V) -> usize) -> Self {
        Self { known: RefCell::default(), bytes: Cell::new(0), room, weigh }
    }

    fn peek(&self, key: &K) -> Option<V> {
        self.known.borrow().get(key).cloned()
    }

    fn get(&self, key: K, work_out: impl FnOnce() -> Result<V>) -> Result<V> {
        const ENTRY_BYTES: usize = 256;
        if let Some(value) = self.peek(&key) {
            return Ok(value);
        }
        let value = work_out()?;
        if self.bytes.get() > self.room {
            self.known.take();
            self.bytes.take();
        }
        self.bytes.update(|bytes| bytes + ENTRY_BYTES + (self.weigh)(&value));
        self.known.borrow_mut().insert(key, value.clone());
        Ok(value)
    }
}
