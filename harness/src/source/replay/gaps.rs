//! What a shallow or partial clone lacks of a merge. An engine must not be blamed for that.

use std::cell::Cell;
use std::ffi::OsStr;

use gix::objs::{Data, Find};
use gix::revision::plumbing::{Graph, merge_base};
use gix::{ObjectId, oid};

use super::Skip;
use crate::model::{Mode, Store};
use crate::{Error, Result};

/// Whether the repository is shallow, or it or one it borrows from is a partial clone.
pub(super) fn are_declared(repo: &gix::Repository) -> Result<bool> {
    let objects = repo.objects.store_ref();
    let folders = objects.alternate_db_paths()?.into_iter().chain([objects.path().to_owned()]);
    let mut packs = folders.flat_map(|folder| folder.join("pack").read_dir()).flatten().flatten();
    let partial = packs.any(|file| file.path().extension() == Some(OsStr::new("promisor")));
    Ok(partial || repo.is_shallow()?)
}

/// The first thing that merging `a` and `b` may need and the repository lacks.
pub(super) fn first(
    repo: &gix::Repository,
    store: &Store,
    a: ObjectId,
    b: ObjectId,
) -> Result<Option<Skip>> {
    let history = Watched { store, missing: Cell::new(None) };
    let commits = history.with_bases(a, b);
    if let Some(id) = history.missing.get() {
        return Ok(Some(Skip::MissingHistory(id)));
    }
    let trees = commits?.into_iter().map(|id| Ok(store.commit(id)?.tree));
    let differences = match store.differences(&trees.collect::<Result<Vec<_>>>()?) {
        Err(Error::MissingObject(id)) => return Ok(Some(Skip::MissingContent(id))),
        differences => differences?,
    };
    let entries = differences.iter().flat_map(|at| at.entries.iter().flatten());
    let mut blobs = entries.filter(|entry| entry.mode != Mode::Gitlink).map(|entry| entry.id);
    Ok(blobs.find(|id| !repo.has_object(id)).map(Skip::MissingContent))
}

/// Notes a missing commit. gix takes one for the end of history, which can hide the merge base.
struct Watched<'a> {
    store: &'a Store,
    missing: Cell<Option<ObjectId>>,
}

impl Watched<'_> {
    /// The two commits, their merge bases, and the bases by which several of those are merged.
    fn with_bases(&self, a: ObjectId, b: ObjectId) -> Result<Vec<ObjectId>> {
        let mut graph = Graph::new(self, self.store.commit_graph());
        let mut commits = vec![a, b];
        let mut pending = vec![commits.clone()];
        while let Some(merged) = pending.pop() {
            for next in 1..merged.len() {
                let bases = merge_base(merged[next], &merged[..next], &mut graph)?;
                let bases = bases.map(Vec::from).unwrap_or_default();
                if bases.iter().any(|base| !commits.contains(base)) {
                    commits.extend(&bases);
                    pending.push(bases);
                }
            }
        }
        Ok(commits)
    }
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
