//! How far an engine could get from a work tree by writing through its links.

use std::collections::BTreeSet;

use bstr::{BString, ByteSlice};
use mergeproof_core::{Mode, ObjectId, Result, Store, Task, path};

use crate::MergeInput;

/// The work tree lies at most so deep in its sandbox.
const HIGHEST: usize = 8;

/// The number of folders above the work tree that links can reach. `None` if there is no bound.
///
/// An engine may move a link, or make one through another, so each `..` of each link counts.
pub fn climb(store: &Store, input: &MergeInput, task: &Task) -> Result<Option<usize>> {
    let touched = store.differences(&task.trees(store, input.bases)?)?.into_iter();
    let touched = touched
        .flat_map(|at| at.entries.into_iter().flatten().map(move |it| (at.path.clone(), it)));
    let mut links = BTreeSet::<(BString, ObjectId)>::new();
    links.extend(touched.filter(|(_, it)| it.mode == Mode::Symlink).map(|(at, it)| (at, it.id)));
    let are_all_still = links.is_empty();
    let present = store.files(task.start.files)?.into_iter();
    links.extend(present.filter(|(_, it)| it.mode == Mode::Symlink).map(|(at, it)| (at, it.id)));
    let mut sum = 0;
    for (at, id) in links {
        let target = store.read(id, mergeproof_core::ObjectKind::Blob)?;
        if target.starts_with(b"/") || target.is_empty() || target.contains(&0) {
            return Ok(None);
        }
        let ups = target.split_str("/").filter(|name| *name == b"..").count();
        sum += if are_all_still && ups <= path::ancestors(&at).count() { 0 } else { ups };
    }
    Ok((sum <= HIGHEST).then_some(sum))
}
