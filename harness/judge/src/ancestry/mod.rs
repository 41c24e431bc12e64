//! The base that two sides' changes are measured from.

mod blends;
mod files;
mod renames;

use std::collections::{BTreeMap, BTreeSet};

use mergeproof_core::{BString, Changes, ObjectId, Result, Store, path};

pub(crate) use self::files::in_every_style;
use self::files::{marked_up, merged_file};
use self::renames::BaseRenames;
use crate::text::Style;
use crate::three_way::trivial_merge;
use crate::{BaseVersion, VirtualTree};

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
    /// Paths at which `tree` is right only for an engine that merges path by path.
    pub(crate) uncertain: BTreeMap<BString, Doubt>,
    pub(crate) renames: BaseRenames,
}

/// Why engines differ on what the merge of the bases holds at a path.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Doubt {
    /// One base may have renamed what the other changed.
    pub renamed: bool,
    /// One base has a file where the other has a directory, and one of the two has to move.
    pub displaced: bool,
}

impl Ancestry {
    /// Writes the merge of several bases to `store`.
    pub fn of(store: &Store, a: ObjectId, b: ObjectId) -> Result<Self> {
        let bases = store.merge_bases(a, &[b])?;
        let rivals = bases.iter().filter(|_| bases.len() > 1);
        let rival_trees = rivals.map(|id| Ok(store.commit(*id)?.tree)).collect::<Result<_>>()?;
        let (older_trees, uncertain, renames) = Default::default();
        let tree = store.empty_tree().into();
        let mut ancestry =
            Self { tree, bases: bases.clone(), rival_trees, older_trees, uncertain, renames };
        ancestry.tree = ancestry.merged_tree(store, &bases)?;
        Ok(ancestry)
    }

    /// For a step that is measured from one given commit.
    pub fn from_base(store: &Store, base: ObjectId) -> Result<Self> {
        Self::of(store, base, base)
    }

    fn merged_tree(&mut self, store: &Store, commits: &[ObjectId]) -> Result<VirtualTree> {
        // Git merges the oldest first, and the order decides which renames it sees.
        let commits = Vec::from_iter(commits.iter().rev().copied());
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
            let clashes = BTreeSet::from_iter(clashing(&versions));
            self.renames.add(store, &differences, &versions, &clashes, &self.uncertain)?;
            for path in self.renames.paths() {
                self.uncertain.entry(path.clone()).or_default().renamed = true;
            }
            for path in clashes {
                self.uncertain.entry(path.clone()).or_default().displaced = true;
            }
            let changes: Changes =
                versions.iter().map(|(at, it)| (at.clone(), it.entry())).collect();
            merged.settled = store.edit_tree(merged.settled, &changes)?;
            for (at, version) in versions {
                match version {
                    BaseVersion::Disputed(text) => merged.disputed.insert(at, text),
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
            [Settled(base), Settled(one), Settled(other)]
                if let Some(entry) = trivial_merge(base, [one, other]) =>
            {
                Settled(entry)
            }
            [Settled(base), Settled(one), Settled(other)]
                if let Some(entry) = merged_file(store, base, [one, other])? =>
            {
                Settled(Some(entry))
            }
            _ => Disputed(
                marked_up(store, versions.map(BaseVersion::shown), Style::Merge)?
                    .map(|(merge, _)| merge),
            ),
        };
        merged.insert(at.clone(), version);
    }
    Ok(merged)
}

fn clashing(merged: &Versions) -> impl Iterator<Item = &BString> {
    let files = merged.iter().filter(|(_, version)| !version.is_absent());
    files.flat_map(|(file, _)| {
        let inside = path::below(merged, file).filter(|(_, version)| !version.is_absent());
        inside.flat_map(move |(inside, _)| [file, inside])
    })
}
