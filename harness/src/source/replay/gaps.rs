//! What a shallow or partial clone lacks of a merge. An engine must not be blamed for that.

use std::ffi::OsStr;

use mergeproof_core::{Error, Mode, ObjectId, Result, Store};

use super::skip::Skip;

/// Whether the repository is shallow, or it or one it borrows from is a partial clone.
pub(super) fn are_declared(repo: &gix::Repository) -> Result<bool> {
    let objects = repo.objects.store_ref();
    let folders = objects
        .alternate_db_paths()
        .map_err(Error::repository)?
        .into_iter()
        .chain([objects.path().to_owned()]);
    let mut packs = folders.flat_map(|folder| folder.join("pack").read_dir()).flatten().flatten();
    let partial = packs.any(|file| file.path().extension() == Some(OsStr::new("promisor")));
    Ok(partial || repo.is_shallow().map_err(Error::repository)?)
}

/// The first thing that merging `a` and `b` may need and the repository lacks.
pub(super) fn first(
    repo: &gix::Repository,
    store: &Store,
    a: ObjectId,
    b: ObjectId,
) -> Result<Option<Skip>> {
    let commits = match with_bases(store, a, b) {
        Err(Error::MissingObject(id)) => return Ok(Some(Skip::MissingHistory(id))),
        commits => commits?,
    };
    let trees = commits.into_iter().map(|id| Ok(store.commit(id)?.tree));
    let differences = match store.differences(&trees.collect::<Result<Vec<_>>>()?) {
        Err(Error::MissingObject(id)) => return Ok(Some(Skip::MissingContent(id))),
        differences => differences?,
    };
    let entries = differences.iter().flat_map(|at| at.entries.iter().flatten());
    let mut blobs = entries.filter(|entry| entry.mode != Mode::Gitlink).map(|entry| entry.id);
    Ok(blobs
        .find(|id| !repo.has_object(gix::oid::from_bytes_unchecked(id.as_bytes())))
        .map(Skip::MissingContent))
}

/// The two commits, their merge bases, and the bases by which several of those are merged.
fn with_bases(store: &Store, a: ObjectId, b: ObjectId) -> Result<Vec<ObjectId>> {
    let mut commits = vec![a, b];
    let mut pending = vec![commits.clone()];
    while let Some(merged) = pending.pop() {
        for next in 1..merged.len() {
            let bases = store.merge_bases(merged[next], &merged[..next])?;
            if bases.iter().any(|base| !commits.contains(base)) {
                commits.extend(&bases);
                pending.push(bases);
            }
        }
    }
    Ok(commits)
}
