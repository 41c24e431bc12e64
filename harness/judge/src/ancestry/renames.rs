//! What one merge base may have renamed, where the other base got in the way. What the merge of the
//! bases holds there depends on an engine's rename detection.

use std::collections::{BTreeMap, BTreeSet};

use mergeproof_core::{BString, Entry, Result, Store};

use super::blends::{Meeting, blends};
use super::{Differences, Doubt, Versions};
use crate::BaseVersion;
use crate::similarity::Similarity;

/// Files that are all alike would otherwise each stand in for all.
const MOST_NAMES: usize = 16;

#[derive(Clone, Debug, Default)]
pub struct BaseRenames {
    /// For each old name the new ones, and the reverse.
    links: BTreeMap<BString, BTreeSet<BString>>,
    /// With the old name of the file.
    meetings: Vec<(BString, Meeting)>,
    /// The versions that went into each conflict between bases.
    disputed: BTreeMap<BString, BTreeSet<Entry>>,
}

impl BaseRenames {
    pub fn paths(&self) -> impl Iterator<Item = &BString> {
        self.links.keys()
    }

    /// The names of the file at `path`, nearest first.
    pub fn names(&self, path: &BString) -> Vec<&BString> {
        let mut names = Vec::from_iter(self.links.get_key_value(path).map(|(own, _)| own));
        let mut done = 0;
        while let Some(name) = names.get(done) {
            for other in &self.links[*name] {
                if names.len() < MOST_NAMES && !names.contains(&other) {
                    names.push(other);
                }
            }
            done += 1;
        }
        names
    }

    /// The merges across renames of the file that has these names.
    pub fn blends(&self, store: &Store, names: &[&BString]) -> Result<Vec<Entry>> {
        let own = self.meetings.iter().filter(|(name, _)| names.contains(&name));
        blends(store, own.map(|(_, meeting)| meeting))
    }

    pub fn add(
        &mut self,
        store: &Store,
        differences: &Differences,
        merged: &Versions,
        clashes: &BTreeSet<&BString>,
        doubts: &BTreeMap<BString, Doubt>,
    ) -> Result<()> {
        let mut similarity = Similarity::new(store);
        // By old name, the versions that each of the two bases may have of the file.
        let mut moved: BTreeMap<&BString, [Vec<Entry>; 2]> = BTreeMap::new();
        for (mover, other) in [(1, 2), (2, 1)] {
            let is_new = |(path, at): &(&BString, &[BaseVersion; 3])| {
                (at[0].is_absent() || doubts.get(*path).is_some_and(|it| it.displaced))
                    && !at[mover].is_absent()
            };
            let targets = Vec::from_iter(differences.iter().filter(is_new));
            let blocked = Vec::from_iter(
                targets
                    .iter()
                    .filter(|(path, _)| merged[*path].is_disputed() || clashes.contains(path))
                    .copied(),
            );
            for (source, old) in differences
                .iter()
                .filter(|(_, at)| at[mover].shown().is_none() && !at[0].is_absent())
            {
                for (target, new) in if old[other] == old[0] { &blocked } else { &targets } {
                    let olds = self.contents(source, old[0]);
                    if !similarity.is_any_plausible(&olds, &self.contents(target, new[mover]))? {
                        continue;
                    }
                    self.links.entry(source.clone()).or_default().insert((*target).clone());
                    self.links.entry((*target).clone()).or_default().insert(source.clone());
                    moved.entry(source).or_default()[mover - 1].extend(new[mover].entry());
                }
            }
        }
        // A file that older bases renamed is measured from whatever an engine made of it then.
        let changed_by_both = differences
            .iter()
            .filter(|(_, [old, one, other])| old != one && old != other && one != other);
        for (path, _) in
            changed_by_both.filter(|(path, _)| doubts.get(*path).is_some_and(|it| it.renamed))
        {
            moved.entry(path).or_default();
        }
        for (source, mut versions) in moved {
            let [old, one, other] = differences[source].map(|it| it.entry());
            versions[0].extend(one);
            versions[1].extend(other);
            self.meetings.push((source.clone(), Meeting { old, versions }));
        }
        for (path, versions) in differences.iter().filter(|(path, _)| merged[*path].is_disputed()) {
            self.disputed
                .entry(path.clone())
                .or_default()
                .extend(versions.iter().filter_map(|it| it.shown()));
        }
        Ok(())
    }

    /// What an engine may hold for a version: where bases conflict, it may be any of theirs.
    fn contents(&self, path: &BString, version: BaseVersion) -> Vec<Entry> {
        let rivals = self.disputed.get(path).filter(|_| version.is_disputed());
        version.shown().into_iter().chain(rivals.into_iter().flatten().copied()).collect()
    }
}
