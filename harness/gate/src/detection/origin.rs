//! From an undone step of the target to the commits in which people did that work.

use std::rc::Rc;

use bstr::ByteSlice;
use mergeproof_core::{Commit, ObjectId, Result};

use super::change::LineChanges;
use super::undo::{Undo, Undone};
use super::work::Work;
use crate::history::cache::HistoryCache;
use crate::history::delta::delta_at;
use crate::history::lines::keys;
use crate::history::target::Target;
use crate::history::timeline::Step;

/// Newest first.
pub fn works(history: &HistoryCache, target: &Target, undone: &Undone) -> Result<Vec<Work>> {
    let message = |id| history.commit(id).map(|commit| commit.message.to_str_lossy().into_owned());
    let mut works = Vec::new();
    for (at, step) in undone.steps.iter().enumerate() {
        let undos: Vec<&Undo> = undone.undos.iter().filter(|undo| undo.step == at).collect();
        if undos.is_empty() {
            continue;
        }
        let landing = target.timeline.at(step.position).id;
        let mut authors = merged_authors(history, history.commit(landing)?, step, &undos)?;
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
    history: &HistoryCache,
    merge: Rc<Commit>,
    step: &Step,
    undos: &[&Undo],
) -> Result<Vec<ObjectId>> {
    let lost = keys(undos.iter().flat_map(|undo| &undo.lost));
    let returned = keys(undos.iter().flat_map(|undo| &undo.returned));
    let (mut touching, mut authors) = (Vec::new(), Vec::new());
    for &side in merge.parents.iter().skip(1) {
        let is_known_here =
            history.store.entry(history.tree(side)?, &step.path)?.is_some() || step.after.is_none();
        for &id in &history.fork(merge.parents[0], side)?.theirs {
            if history.commit(id)?.parents.len() > 1 || history.is_cut(id)? {
                continue;
            }
            let deltas = history.deltas_of(id)?;
            let own = delta_at(&deltas, &step.path);
            // The side may have known the file under another path.
            let others = deltas.iter().filter(|_| !is_known_here);
            touching.extend(own.map(|_| id));
            let line_changes = LineChanges::of(history, own.into_iter().chain(others))?;
            if !line_changes.added.is_disjoint(&lost)
                || !line_changes.removed.is_disjoint(&returned)
            {
                authors.push(id);
            }
        }
    }
    Ok(if authors.is_empty() { touching } else { authors })
}
