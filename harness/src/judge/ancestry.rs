//! The base that two sides' changes are measured from.

use super::{text, trivial_merge};
use crate::Result;
use crate::model::{Changes, Entry, Mode, ObjectId, Store, is_binary};

#[derive(Clone, Debug)]
pub struct Ancestry {
    /// The best common ancestors.
    pub bases: Vec<ObjectId>,
    /// The one base's tree, or the merge of several, with a placeholder where they conflict.
    pub tree: ObjectId,
    /// The tree of each base, if there are several.
    pub(super) rival_trees: Vec<ObjectId>,
}

impl Ancestry {
    pub fn of(store: &Store, a: ObjectId, b: ObjectId) -> Result<Self> {
        let bases = store.merge_bases(a, &[b])?;
        let rivals = bases.iter().filter(|_| bases.len() > 1);
        let rival_trees = rivals.map(|id| Ok(store.commit(*id)?.tree)).collect::<Result<_>>()?;
        Ok(Self { tree: merged_tree(store, &bases)?, bases, rival_trees })
    }

    /// Whether an entry of [`Ancestry::tree`] stands for a conflict between the bases.
    pub fn is_disputed(entry: Entry) -> bool {
        entry.id.is_null()
    }
}

fn merged_tree(store: &Store, commits: &[ObjectId]) -> Result<ObjectId> {
    let Some(first) = commits.first() else { return Ok(store.empty_tree()) };
    let disputed = Entry { mode: Mode::Gitlink, id: store.hash().null() };
    let mut merged = store.commit(*first)?.tree;
    for (count, next) in commits.iter().enumerate().skip(1) {
        let base = merged_tree(store, &store.merge_bases(*next, &commits[..count])?)?;
        let mut changes = Changes::new();
        for at in store.differences(&[base, merged, store.commit(*next)?.tree])? {
            let (base, sides) = (at.entries[0], [at.entries[1], at.entries[2]]);
            let undecided = sides[0] != sides[1] && at.entries.contains(&Some(disputed));
            let entry = match trivial_merge(base, sides) {
                _ if undecided => Some(disputed),
                Some(entry) => entry,
                None => Some(merged_file(store, base, sides)?.unwrap_or(disputed)),
            };
            changes.insert(at.path, entry);
        }
        merged = store.edit_tree(merged, &changes)?;
    }
    Ok(merged)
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
