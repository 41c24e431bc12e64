//! From an undone step of the target to the commits in which people did that work.

use std::rc::Rc;

use bstr::ByteSlice;

use super::change::Traffic;
use super::declare::Named;
use super::lines::keys;
use super::past::{Past, delta_at};
use super::target::Target;
use super::timeline::Step;
use super::undo::{Undo, Undone};
use crate::Result;
use crate::model::{Commit, ObjectId};

/// A commit whose work on one file is undone.
pub struct Work {
    pub id: ObjectId,
    pub message: String,
    /// The first-parent commit that brought it to the target, which may be itself.
    pub landing: ObjectId,
    pub landing_message: String,
    /// An index into the file's steps.
    pub step: usize,
}

impl Work {
    pub fn ids(&self) -> impl Iterator<Item = ObjectId> {
        [self.id, self.landing].into_iter()
    }

    pub fn names(&self) -> [Named<'_>; 2] {
        let landing = Named { id: self.landing, message: &self.landing_message };
        [Named { id: self.id, message: &self.message }, landing]
    }
}

/// Newest first.
pub fn works(past: &Past, target: &Target, undone: &Undone) -> Result<Vec<Work>> {
    let message = |id| past.commit(id).map(|commit| commit.message.to_str_lossy().into_owned());
    let mut works = Vec::new();
    for (at, step) in undone.steps.iter().enumerate() {
        let undos: Vec<&Undo> = undone.undos.iter().filter(|undo| undo.step == at).collect();
        if undos.is_empty() {
            continue;
        }
        let landing = target.timeline.at(step.position).id;
        let mut authors = merged_authors(past, past.commit(landing)?, step, &undos)?;
        if authors.is_empty() {
            authors.push(landing);
        }
        for id in authors {
            let (message, landing_message) = (message(id)?, message(landing)?);
            works.push(Work { id, message, landing, landing_message, step: at });
        }
    }
    Ok(works)
}

/// The commits that a merge brought in and that wrote or deleted the lines in question.
fn merged_authors(
    past: &Past,
    merge: Rc<Commit>,
    step: &Step,
    undos: &[&Undo],
) -> Result<Vec<ObjectId>> {
    let lost = keys(undos.iter().flat_map(|undo| &undo.lost));
    let returned = keys(undos.iter().flat_map(|undo| &undo.returned));
    let (mut touching, mut authors) = (Vec::new(), Vec::new());
    for &side in merge.parents.iter().skip(1) {
        let is_known_here = past.store.entry(past.commit(side)?.tree, &step.path)?.is_some()
            || step.after.is_none();
        for &id in &past.fork(merge.parents[0], side)?.theirs {
            if past.commit(id)?.parents.len() > 1 || past.is_cut(id)? {
                continue;
            }
            let deltas = past.deltas_of(id)?;
            let own = delta_at(&deltas, &step.path);
            // The side may have known the file under another path.
            let others = deltas.iter().filter(|_| !is_known_here);
            touching.extend(own.map(|_| id));
            let traffic = Traffic::of(past, own.into_iter().chain(others))?;
            if !traffic.added.is_disjoint(&lost) || !traffic.removed.is_disjoint(&returned) {
                authors.push(id);
            }
        }
    }
    Ok(if authors.is_empty() { touching } else { authors })
}
