//! An operation in a checkout: what is asked, and what is there before and after.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use bstr::BString;
use serde::{Deserialize, Serialize};

use crate::{Commit, CommitGraph, Conflicts, Error, ObjectId, Result, Stages, Store};

/// What is done with theirs while ours is checked out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Operation {
    /// Merge it.
    #[default]
    Merge,
    /// Apply its change.
    CherryPick,
    /// Take its change back.
    Revert,
    /// Replay onto ours the commits that only it has, up to the first conflict.
    Rebase,
    /// Pop its change, which was stashed while its parent was checked out.
    StashPop,
}

impl Operation {
    /// Each, once.
    pub const ALL: [Self; 5] =
        [Self::Merge, Self::CherryPick, Self::Revert, Self::Rebase, Self::StashPop];
}

impl fmt::Display for Operation {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(out)
    }
}

/// Uncommitted work.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unsaved {
    /// The tree of the index.
    pub index: ObjectId,
    /// The tree of all files on disk.
    pub files: ObjectId,
    /// Untracked paths that are ignored, whatever `.gitignore` says.
    pub excluded: BTreeSet<BString>,
}

/// All that a checkout holds at one time.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct State {
    /// The commit that is checked out.
    pub head: ObjectId,
    /// The tip of the branch `theirs`.
    pub theirs: ObjectId,
    /// The tree of the index, less its conflicts.
    pub index: ObjectId,
    /// The conflicts of the index.
    pub stages: BTreeMap<BString, Stages>,
    /// The tree of all files on disk, with the index's gitlinks.
    pub files: ObjectId,
    /// The commits of the stash, newest first, and any others in which work was put aside.
    pub stash: Vec<ObjectId>,
    /// Lock files that nobody holds.
    pub locks: Vec<BString>,
    /// What was written outside the work tree.
    pub escaped: Vec<BString>,
}

/// One operation, and the checkout in which it starts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Task {
    /// What is asked.
    pub operation: Operation,
    /// The checkout.
    pub start: State,
    /// See [`Unsaved::excluded`].
    pub excluded: BTreeSet<BString>,
    /// The commits whose changes are applied, oldest first. A merge has none.
    pub picks: Vec<ObjectId>,
}

/// How an engine says that an operation ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    /// It is complete, and but for a stash it is committed.
    Done,
    /// It waits for the user. The conflicts of the index need not be named.
    Stopped(Conflicts),
    /// It declined, with this message, and so changed nothing.
    Refused(String),
}

/// What came of a task.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Aftermath {
    /// The error is the engine's message, if it failed.
    pub ending: Result<Ending, String>,
    /// The checkout then.
    pub state: State,
    /// The checkout after an operation that stopped was aborted.
    pub aborted: Option<State>,
}

impl Task {
    /// Writes the stash, if there is one. Fails if theirs has no such change to apply.
    pub fn new(
        store: &Store,
        operation: Operation,
        [ours, theirs]: [ObjectId; 2],
        unsaved: Option<Unsaved>,
    ) -> Result<Self> {
        let picks = match operation {
            Operation::Merge => Vec::new(),
            Operation::Rebase => oldest_first(store, ours, theirs)?,
            _ => vec![theirs],
        };
        for pick in &picks {
            if store.commit(*pick)?.parents.len() != 1 {
                let why = "applies only commits that have one parent";
                return Err(Error::Refused(format!("`{operation}` {why}")));
            }
        }
        let tree = store.commit(ours)?.tree;
        let Unsaved { index, files, excluded } =
            unsaved.unwrap_or(Unsaved { index: tree, files: tree, excluded: BTreeSet::new() });
        let stash =
            (operation == Operation::StashPop).then(|| stashed(store, theirs)).transpose()?;
        let (stages, locks, escaped) = Default::default();
        let stash = Vec::from_iter(stash);
        let start = State { head: ours, theirs, index, stages, files, stash, locks, escaped };
        Ok(Self { operation, start, excluded, picks })
    }

    /// The commit that a pick is measured from, and the one that it leads to.
    pub fn step(&self, store: &Store, pick: ObjectId) -> Result<[ObjectId; 2]> {
        let parent = store.commit(pick)?.parents[0];
        Ok(if self.operation == Operation::Revert { [pick, parent] } else { [parent, pick] })
    }

    /// The trees that the last step is measured from and leads to. Of several merge bases it takes
    /// the first.
    pub(crate) fn last_step(&self, store: &Store) -> Result<[ObjectId; 2]> {
        let State { head, theirs, .. } = self.start;
        if let Some(pick) = self.picks.last() {
            return store.trees_of(self.step(store, *pick)?);
        }
        match store.merge_bases(head, &[theirs])?.first() {
            Some(base) => store.trees_of([*base, theirs]),
            None => Ok([store.empty_tree(), store.commit(theirs)?.tree]),
        }
    }

    /// Every tree that the operation reads, given the merge bases.
    pub fn trees(&self, store: &Store, bases: &[ObjectId]) -> Result<Vec<ObjectId>> {
        let steps = Result::<Vec<_>>::from_iter(self.picks.iter().map(|it| self.step(store, *it)))?;
        let commits = [&[self.start.head, self.start.theirs], bases, steps.as_flattened()].concat();
        let trees = commits.into_iter().map(|it| Ok(store.commit(it)?.tree));
        trees.chain([self.start.index, self.start.files].map(Ok)).collect()
    }

    /// The tree that is merged into. A stash is applied to the index.
    pub fn ours(&self, store: &Store) -> Result<ObjectId> {
        match self.operation {
            Operation::StashPop => Ok(self.start.index),
            _ => Ok(store.commit(self.start.head)?.tree),
        }
    }
}

/// By parents, since clocks may be wrong. It ends at a merge, which no operation takes.
fn oldest_first(store: &Store, ours: ObjectId, theirs: ObjectId) -> Result<Vec<ObjectId>> {
    let mut only_theirs =
        BTreeSet::from_iter(CommitGraph::default().fork(store, ours, theirs)?.theirs);
    let (mut picks, mut next) = (Vec::new(), Some(theirs));
    while let Some(pick) = next.filter(|it| only_theirs.remove(it)) {
        picks.push(pick);
        next = store.commit(pick)?.parents.first().copied();
    }
    picks.reverse();
    Ok(picks)
}

/// The change of `commit`, as `git stash` keeps one that was staged whole.
fn stashed(store: &Store, commit: ObjectId) -> Result<ObjectId> {
    let Commit { tree, parents, time, .. } = store.commit(commit)?;
    let write = |parents, message: &str| {
        store.write_commit(&Commit { tree, parents, time, message: message.into() })
    };
    let index = write(parents.clone(), "index on theirs\n")?;
    write([parents, vec![index]].concat(), "WIP on theirs\n")
}
