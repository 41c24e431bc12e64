//! Reading and writing commits.

use bstr::BString;
use gix_object::commit::ref_iter::Token;
use gix_object::{CommitRef, CommitRefIter};

use crate::{Error, ObjectId, ObjectKind, Result, Store};

/// As much of a commit as a merge depends on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Commit {
    /// Its files.
    pub tree: ObjectId,
    /// In their order, the first parent first.
    pub parents: Vec<ObjectId>,
    /// The committer's clock, in seconds since 1970.
    pub time: i64,
    /// The subject and the body.
    pub message: BString,
}

impl Store {
    /// Reads a commit.
    pub fn commit(&self, id: ObjectId) -> Result<Commit> {
        self.with_commit(id, |commit| Commit {
            tree: ObjectId(commit.tree()),
            parents: commit.parents().map(ObjectId).collect(),
            time: commit.committer().map_or(0, |who| who.seconds()),
            message: commit.message.to_owned(),
        })
    }

    /// A commit without its message, which is quicker to read.
    pub fn commit_outline(&self, id: ObjectId) -> Result<Commit> {
        let data = self.read(id, ObjectKind::Commit)?;
        let mut outline =
            Commit { tree: id, parents: Vec::new(), time: 0, message: BString::default() };
        for token in CommitRefIter::from_bytes(&data, self.hash().plumbing()) {
            match token.map_err(|_| Error::BadObject { id, expected: ObjectKind::Commit })? {
                Token::Tree { id } => outline.tree = ObjectId(id),
                Token::Parent { id } => outline.parents.push(ObjectId(id)),
                Token::Committer { signature } => {
                    return Ok(Commit { time: signature.seconds(), ..outline });
                }
                _ => {}
            }
        }
        Err(Error::BadObject { id, expected: ObjectKind::Commit })
    }

    /// The trees of two commits.
    pub fn trees_of(&self, [one, other]: [ObjectId; 2]) -> Result<[ObjectId; 2]> {
        Ok([self.commit(one)?.tree, self.commit(other)?.tree])
    }

    /// The name of a commit's author, and when they wrote it; empty if that is malformed.
    pub fn author(&self, commit: ObjectId) -> Result<(BString, i64)> {
        self.with_commit(commit, |commit| {
            commit.author().map(|who| (who.name.to_owned(), who.seconds())).unwrap_or_default()
        })
    }

    /// The same with the address, to tell whether two commits have one author.
    pub fn signature(&self, commit: ObjectId) -> Result<Option<(BString, BString, i64)>> {
        self.with_commit(commit, |commit| {
            commit.author().ok().map(|who| (who.name.into(), who.email.into(), who.seconds()))
        })
    }

    /// The value of a header that Git itself does not write, such as jj's `jj:trees`.
    pub fn extra_header(&self, commit: ObjectId, name: &str) -> Result<Option<BString>> {
        self.with_commit(commit, |commit| commit.extra_headers().find(name).map(BString::from))
    }

    pub(crate) fn with_commit<T>(
        &self,
        id: ObjectId,
        take: impl FnOnce(&CommitRef) -> T,
    ) -> Result<T> {
        let expected = ObjectKind::Commit;
        let data = self.read(id, expected)?;
        let commit = CommitRef::from_bytes(&data, self.hash().plumbing());
        Ok(take(&commit.map_err(|_| Error::BadObject { id, expected })?))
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
        self.write(ObjectKind::Commit, &[header.as_bytes(), &commit.message].concat())
    }
}
