//! Commits and their ancestry.

use std::cell::Cell;

use bstr::BString;
use gix::objs::{CommitRef, Data, Find, Kind};
use gix::revision::plumbing::{Graph, merge_base};
use gix::{ObjectId, oid};

use super::Store;
use crate::{Error, Result};

/// As much of a commit as a merge depends on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Commit {
    pub tree: ObjectId,
    pub parents: Vec<ObjectId>,
    /// The committer's clock, in seconds since 1970.
    pub time: i64,
    pub message: BString,
}

impl Store {
    pub fn commit(&self, id: ObjectId) -> Result<Commit> {
        let expected = Kind::Commit;
        let data = self.read(id, expected)?;
        let commit = CommitRef::from_bytes(&data, self.hash());
        let commit = commit.map_err(|_| Error::BadObject { id, expected })?;
        Ok(Commit {
            tree: commit.tree(),
            parents: commit.parents().collect(),
            time: commit.committer().map_or(0, |who| who.seconds()),
            message: commit.message.to_owned(),
        })
    }

    /// Writes it under a fixed identity, so that ids repeat.
    pub fn write_commit(&self, commit: &Commit) -> Result<ObjectId> {
        let parents = commit.parents.iter().map(|id| format!("parent {id}\n"));
        let who = format!("mergeproof <mergeproof@example.invalid> {} +0000", commit.time);
        let header = format!(
            "tree {}\n{}author {who}\ncommitter {who}\n\n",
            commit.tree,
            parents.collect::<String>()
        );
        self.write(Kind::Commit, &[header.as_bytes(), &commit.message].concat())
    }

    /// The best common ancestors of `one` and of a merge of all `others`; none if unrelated.
    pub fn merge_bases(&self, one: ObjectId, others: &[ObjectId]) -> Result<Vec<ObjectId>> {
        let watched = Watched { store: self, missing: Cell::new(None) };
        let bases = merge_base(one, others, &mut Graph::new(&watched, self.commit_graph()));
        match watched.missing.get() {
            Some(id) => Err(Error::MissingObject(id)),
            None => Ok(bases?.map(Vec::from).unwrap_or_default()),
        }
    }
}

/// Notes a missing commit. gix takes one for the end of history, which can hide the merge base.
struct Watched<'a> {
    store: &'a Store,
    missing: Cell<Option<ObjectId>>,
}

impl Find for Watched<'_> {
    fn try_find<'a>(&self, id: &oid, buffer: &'a mut Vec<u8>) -> gix::Result<Option<Data<'a>>> {
        let found = self.store.try_find(id, buffer)?;
        if found.is_none() {
            self.missing.set(self.missing.get().or(Some(id.to_owned())));
        }
        Ok(found)
    }
}
