//! The base that two sides' changes are measured from.

use std::collections::BTreeSet;

use super::similarity::Similarity;
use super::{text, trivial_merge};
use crate::Result;
use crate::model::{BString, Changes, Difference, Entry, Mode, ObjectId, Store, is_binary, path};

#[derive(Clone, Debug)]
pub struct Ancestry {
    /// The best common ancestors.
    pub bases: Vec<ObjectId>,
    /// The one base's tree, or the merge of several, with a placeholder where they conflict.
    pub tree: ObjectId,
    /// The tree of each base, if there are several.
    pub(super) rival_trees: Vec<ObjectId>,
    /// The trees that those were merged from.
    pub(super) older_trees: Vec<ObjectId>,
    /// Paths at which `tree` is right only for an engine that follows no renames.
    pub(super) uncertain: BTreeSet<BString>,
}

impl Ancestry {
    pub fn of(store: &Store, a: ObjectId, b: ObjectId) -> Result<Self> {
        let bases = store.merge_bases(a, &[b])?;
        let rivals = bases.iter().filter(|_| bases.len() > 1);
        let rival_trees = rivals.map(|id| Ok(store.commit(*id)?.tree)).collect::<Result<_>>()?;
        let (older_trees, uncertain) = Default::default();
        let tree = store.empty_tree();
        let mut ancestry = Self { tree, bases: bases.clone(), rival_trees, older_trees, uncertain };
        ancestry.tree = ancestry.merged_tree(store, &bases)?;
        Ok(ancestry)
    }

    /// Whether an entry of [`Ancestry::tree`] stands for a conflict between the bases.
    pub fn is_disputed(entry: Entry) -> bool {
        entry.id.is_null()
    }

    fn merged_tree(&mut self, store: &Store, commits: &[ObjectId]) -> Result<ObjectId> {
        let Some(first) = commits.first() else { return Ok(store.empty_tree()) };
        let disputed = Entry { mode: Mode::Gitlink, id: store.hash().null() };
        let mut merged = store.commit(*first)?.tree;
        for (count, next) in commits.iter().enumerate().skip(1) {
            let bases = store.merge_bases(*next, &commits[..count])?;
            for base in &bases {
                self.older_trees.push(store.commit(*base)?.tree);
            }
            let base = self.merged_tree(store, &bases)?;
            let differences = store.differences(&[base, merged, store.commit(*next)?.tree])?;
            let mut changes = Changes::new();
            for at in &differences {
                let (base, sides) = (at.entries[0], [at.entries[1], at.entries[2]]);
                let undecided = sides[0] != sides[1] && at.entries.contains(&Some(disputed));
                let entry = match trivial_merge(base, sides) {
                    _ if undecided => Some(disputed),
                    Some(entry) => entry,
                    None => Some(merged_file(store, base, sides)?.unwrap_or(disputed)),
                };
                changes.insert(at.path.clone(), entry);
            }
            let files: Changes = changes
                .iter()
                .filter(|(_, it)| it.is_some())
                .map(|(at, it)| (at.clone(), *it))
                .collect();
            for file in files.keys() {
                // One base has a file where the other has a directory.
                for (inside, _) in path::below(&files, file) {
                    changes.extend([file, inside].map(|at| (at.clone(), Some(disputed))));
                }
            }
            self.uncertain.extend(perhaps_renamed(store, &differences, &changes)?);
            merged = store.edit_tree(merged, &changes)?;
        }
        Ok(merged)
    }
}

/// The old and new paths of what one base may have renamed, where the other base got in the way.
/// What the merge of the bases holds there depends on an engine's rename detection.
fn perhaps_renamed(
    store: &Store,
    differences: &[Difference],
    merged: &Changes,
) -> Result<Vec<BString>> {
    let is_disputed = |at: &Difference| merged[&at.path].is_some_and(Ancestry::is_disputed);
    let (mut similarity, mut renamed) = (Similarity::new(store), Vec::new());
    for (mover, other) in [(1, 2), (2, 1)] {
        let targets = differences.iter().filter(|at| at.entries[0].is_none());
        let targets: Vec<_> = targets.filter_map(|at| Some((at, at.entries[mover]?))).collect();
        let blocked: Vec<_> = targets.iter().filter(|(at, _)| is_disputed(at)).copied().collect();
        for source in differences.iter().filter(|at| at.entries[mover].is_none()) {
            let Some(old) = source.entries[0] else { continue };
            for (target, new) in
                if source.entries[other] == Some(old) { &blocked } else { &targets }
            {
                if [old, *new].into_iter().any(Ancestry::is_disputed)
                    || similarity.is_plausible(old, *new)?
                {
                    renamed.extend([&source.path, &target.path].map(BString::clone));
                }
            }
        }
    }
    Ok(renamed)
}

fn merged_file(
    store: &Store,
    base: Option<Entry>,
    sides: [Option<Entry>; 2],
) -> Result<Option<Entry>> {
    let (Some(base), [Some(ours), Some(theirs)]) = (base, sides) else { return Ok(None) };
    let all = [base, ours, theirs];
    let mode = trivial_merge(base.mode, [ours.mode, theirs.mode]);
    let Some(mode) = mode.filter(|_| all.iter().all(|entry| entry.mode.is_regular())) else {
        return Ok(None);
    };
    if let Some(id) = trivial_merge(base.id, [ours.id, theirs.id]) {
        return Ok(Some(Entry { mode, id }));
    }
    let contents = [store.content(base)?, store.content(ours)?, store.content(theirs)?];
    if contents.iter().any(|content| is_binary(content)) {
        return Ok(None);
    }
    let merged = text::merge_beyond_doubt(&contents[0], [&contents[1], &contents[2]]);
    merged.map(|content| store.write_entry(mode, &content)).transpose()
}
