//! The base that two sides' changes are measured from.

use std::collections::{BTreeMap, BTreeSet};

use mergeproof_core::{BString, Changes, Entry, ObjectId, Result, Store, is_binary, path};

use crate::similarity::Similarity;
use crate::three_way::trivial_merge;
use crate::{BaseVersion, VirtualTree, text};

/// What two commits have in common. It is the same in both directions.
#[derive(Clone, Debug)]
pub struct Ancestry {
    /// The best common ancestors.
    pub bases: Vec<ObjectId>,
    /// The one base's tree, or the merge of several.
    pub tree: VirtualTree,
    /// The tree of each base, if there are several.
    pub(crate) rival_trees: Vec<ObjectId>,
    /// The trees that those were merged from.
    pub(crate) older_trees: Vec<ObjectId>,
    /// Paths at which `tree` is right only for an engine that follows no renames.
    pub(crate) uncertain: BTreeSet<BString>,
}

impl Ancestry {
    /// Writes the merge of several bases to `store`.
    pub fn of(store: &Store, a: ObjectId, b: ObjectId) -> Result<Self> {
        let bases = store.merge_bases(a, &[b])?;
        let rivals = bases.iter().filter(|_| bases.len() > 1);
        let rival_trees = rivals.map(|id| Ok(store.commit(*id)?.tree)).collect::<Result<_>>()?;
        let (older_trees, uncertain) = Default::default();
        let tree = store.empty_tree().into();
        let mut ancestry = Self { tree, bases: bases.clone(), rival_trees, older_trees, uncertain };
        ancestry.tree = ancestry.merged_tree(store, &bases)?;
        Ok(ancestry)
    }

    fn merged_tree(&mut self, store: &Store, commits: &[ObjectId]) -> Result<VirtualTree> {
        let Some(first) = commits.first() else { return Ok(store.empty_tree().into()) };
        let mut merged = VirtualTree::from(store.commit(*first)?.tree);
        for (count, next) in commits.iter().enumerate().skip(1) {
            let bases = store.merge_bases(*next, &commits[..count])?;
            for base in &bases {
                self.older_trees.push(store.commit(*base)?.tree);
            }
            let base = self.merged_tree(store, &bases)?;
            let differences =
                VirtualTree::compare(store, [&base, &merged, &store.commit(*next)?.tree.into()])?;
            let versions = merged_versions(store, &differences)?;
            self.uncertain.extend(perhaps_renamed(store, &differences, &versions)?);
            let changes: Changes =
                versions.iter().map(|(at, it)| (at.clone(), it.entry())).collect();
            merged.settled = store.edit_tree(merged.settled, &changes)?;
            for (at, version) in versions {
                match version {
                    BaseVersion::Disputed => merged.disputed.insert(at),
                    BaseVersion::Settled(_) => merged.disputed.remove(&at),
                };
            }
        }
        Ok(merged)
    }
}

/// What the base and two sides hold at each path.
type Differences = BTreeMap<BString, [BaseVersion; 3]>;
type Versions = BTreeMap<BString, BaseVersion>;

fn merged_versions(store: &Store, differences: &Differences) -> Result<Versions> {
    use BaseVersion::{Disputed, Settled};
    let mut merged = Versions::new();
    for (at, versions) in differences {
        let version = match *versions {
            [_, one, other] if one == other => one,
            [Settled(base), Settled(one), Settled(other)] => {
                match trivial_merge(base, [one, other]) {
                    Some(entry) => Settled(entry),
                    None => merged_file(store, base, [one, other])?
                        .map_or(Disputed, |it| Settled(Some(it))),
                }
            }
            _ => Disputed,
        };
        merged.insert(at.clone(), version);
    }
    let mut files = merged.clone();
    files.retain(|_, version| !version.is_absent());
    for file in files.keys() {
        // One base has a file where the other has a directory.
        for (inside, _) in path::below(&files, file) {
            merged.extend([file, inside].map(|at| (at.clone(), Disputed)));
        }
    }
    Ok(merged)
}

/// The old and new paths of what one base may have renamed, where the other base got in the way.
/// What the merge of the bases holds there depends on an engine's rename detection.
fn perhaps_renamed(
    store: &Store,
    differences: &Differences,
    merged: &Versions,
) -> Result<Vec<BString>> {
    let (mut similarity, mut renamed) = (Similarity::new(store), Vec::new());
    for (mover, other) in [(1, 2), (2, 1)] {
        let targets: Vec<_> = differences
            .iter()
            .filter(|(_, at)| at[0].is_absent() && !at[mover].is_absent())
            .collect();
        let blocked: Vec<_> = targets
            .iter()
            .filter(|(path, _)| merged[*path] == BaseVersion::Disputed)
            .copied()
            .collect();
        for (source, old) in
            differences.iter().filter(|(_, at)| at[mover].is_absent() && !at[0].is_absent())
        {
            for (target, new) in if old[other] == old[0] { &blocked } else { &targets } {
                let is_alike = match old[0].entry().zip(new[mover].entry()) {
                    Some((old, new)) => similarity.is_plausible(old, new)?,
                    None => true,
                };
                if is_alike {
                    renamed.extend([source, *target].map(BString::clone));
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
