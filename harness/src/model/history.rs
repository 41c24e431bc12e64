//! Commits and their ancestry.

use bstr::BString;
use gix::ObjectId;
use gix::objs::{CommitRef, Kind};
use gix::revision::plumbing::{Graph, merge_base};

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
        let bases = merge_base(one, others, &mut Graph::new(self, self.commit_graph()))?;
        Ok(bases.map(Vec::from).unwrap_or_default())
    }
}
