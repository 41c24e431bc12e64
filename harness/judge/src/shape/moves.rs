//! The files and directories that one side may have renamed.

use std::collections::BTreeSet;

use bstr::{BStr, BString, ByteSlice};
use foldhash::HashMap;
use mergeproof_core::similarity::Index;
use mergeproof_core::{Entry, ObjectId, Result, Store, path};

use super::survey::{AtPath, Versions};
use crate::file::same_kind;
use crate::reading::directories::destinations;
use crate::similarity::{PLAUSIBLE, Similarity};

/// Many identical files would otherwise be paired in every way.
const MOST_TARGETS: usize = 16;

/// The old and the new path of a file.
pub type Rename<'a> = [&'a BStr; 2];

/// In the order of the old paths.
pub fn renames<'a>(store: &Store, paths: &'a Versions, side: usize) -> Result<Vec<Rename<'a>>> {
    let (mut removed, mut added) = (Vec::new(), Vec::new());
    for (path, AtPath { base, sides, older }) in paths {
        let is_kept = |old: &Entry| sides[side].is_some_and(|new| same_kind(old.mode, new.mode));
        removed.extend(older.iter().filter(|old| !is_kept(old)).map(|old| (path.as_bstr(), *old)));
        added.extend(sides[side].filter(|_| base.entry().is_none()).map(|it| (path.as_bstr(), it)));
    }
    if removed.is_empty() || added.is_empty() {
        return Ok(Vec::new());
    }
    let (mut similarity, mut index) = (Similarity::new(store), Index::default());
    let mut copies = HashMap::<ObjectId, Vec<usize>>::default();
    for (at, (_, new)) in added.iter().enumerate() {
        index.add(at, similarity.profile(*new)?);
        copies.entry(new.id).or_default().push(at);
    }
    let mut found = BTreeSet::new();
    for (source, old) in removed {
        let scores = index.scores(similarity.profile(old)?, MOST_TARGETS).into_iter();
        let alike = scores.filter(|(_, percent)| *percent >= PLAUSIBLE).map(|(at, _)| at);
        let same = copies.get(&old.id).into_iter().flatten().take(MOST_TARGETS).copied();
        let targets = alike.chain(same).map(|at| added[at].0);
        found.extend(targets.filter(|it| *it != source).map(|target| [source, target]));
    }
    Ok(Vec::from_iter(found))
}

/// Each new file of the other side in a directory that `side` renamed, and where it would go.
pub fn carried(
    store: &Store,
    paths: &Versions,
    (side, tree): (usize, ObjectId),
    renames: &[Rename],
) -> Result<Vec<[BString; 2]>> {
    let mut vacated = BTreeSet::new();
    for directory in BTreeSet::from_iter(renames.iter().flat_map(|[old, _]| path::ancestors(old))) {
        vacated.extend((!store.has_directory(tree, directory)?).then_some(directory));
    }
    let homes = destinations(&vacated, renames.iter().copied());
    let new =
        paths.iter().filter(|(_, it)| it.base.entry().is_none() && it.sides[1 - side].is_some());
    let mut found = Vec::new();
    for (file, _) in new {
        for old in path::ancestors(file) {
            let homes = homes.get(old).into_iter().flatten().take(MOST_TARGETS);
            let places = homes.map(|home| [home, &file[old.len() + 1..]].concat().into());
            found.extend(places.map(|place| [file.clone(), place]));
        }
    }
    Ok(found)
}
