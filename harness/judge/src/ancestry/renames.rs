//! What one merge base may have renamed, where the other base got in the way. What the merge of the
//! bases holds there depends on an engine's rename detection.

use std::collections::{BTreeMap, BTreeSet};

use bstr::ByteSlice;
use mergeproof_core::{BString, Entry, ObjectId, Result, Store};

use super::files::{marked_up, merged_file};
use super::{Differences, Doubt, Versions};
use crate::BaseVersion;
use crate::similarity::Similarity;

/// Files that are all alike would otherwise each stand in for all.
const MOST_NAMES: usize = 16;
const MOST_MERGES: usize = 32;

#[derive(Clone, Debug, Default)]
pub struct BaseRenames {
    /// For each old name the new ones, and the reverse.
    links: BTreeMap<BString, BTreeSet<BString>>,
    /// By its old name, what an engine that follows the rename may make of the file.
    merges: BTreeMap<BString, BTreeSet<Entry>>,
    /// Those of them that hold markers.
    conflicted: BTreeSet<ObjectId>,
}

impl BaseRenames {
    pub fn paths(&self) -> impl Iterator<Item = &BString> {
        self.links.keys()
    }

    /// The names of the file at `path`, nearest first, and its merges across them.
    pub fn around<'a>(&'a self, path: &BString) -> (Vec<&'a BString>, Vec<Entry>) {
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
        let merges =
            names.iter().filter_map(|name| self.merges.get(*name)).flatten().copied().collect();
        (names, merges)
    }

    pub fn add(
        &mut self,
        store: &Store,
        differences: &Differences,
        merged: &Versions,
        displaced: &BTreeMap<BString, Doubt>,
    ) -> Result<()> {
        let mut similarity = Similarity::new(store);
        // By old name, the versions that each of the two bases may have of the file.
        let mut moved: BTreeMap<&BString, [Vec<Entry>; 2]> = BTreeMap::new();
        for (mover, other) in [(1, 2), (2, 1)] {
            let is_new = |(path, at): &(&BString, &[BaseVersion; 3])| {
                (at[0].is_absent() || displaced.contains_key(*path)) && !at[mover].is_absent()
            };
            let targets = Vec::from_iter(differences.iter().filter(is_new));
            let blocked = Vec::from_iter(
                targets.iter().filter(|(path, _)| merged[*path].is_disputed()).copied(),
            );
            for (source, old) in differences
                .iter()
                .filter(|(_, at)| at[mover].entry().is_none() && !at[0].is_absent())
            {
                for (target, new) in if old[other] == old[0] { &blocked } else { &targets } {
                    if let Some((old, new)) = old[0].entry().zip(new[mover].entry())
                        && !similarity.is_plausible(old, new)?
                    {
                        continue;
                    }
                    self.links.entry(source.clone()).or_default().insert((*target).clone());
                    self.links.entry((*target).clone()).or_default().insert(source.clone());
                    moved.entry(source).or_default()[mover - 1].extend(new[mover].entry());
                }
            }
        }
        for (source, [mut ones, mut others]) in moved {
            let [old, one, other] = differences[source].map(|it| it.entry());
            // Older bases, or the first two of three, may have been merged across a rename already.
            let mut earlier = self.around(source).1;
            // Conflicts merged with conflicts would double in size with each base.
            earlier.retain(|it| !self.conflicted.contains(&it.id));
            let olds = Vec::from_iter([old].into_iter().chain(earlier.iter().copied().map(Some)));
            ones.extend(one.into_iter().chain(earlier));
            others.extend(other);
            let pairs = Vec::from_iter(
                ones.iter()
                    .flat_map(|one| others.iter().map(move |other| [Some(*one), Some(*other)])),
            );
            let triples = pairs
                .iter()
                .flat_map(|&[one, other]| olds.iter().map(move |old| [*old, one, other]));
            for [old, one, other] in triples.take(MOST_MERGES) {
                let merge = match merged_file(store, old, [one, other])? {
                    None => {
                        let merge = marked_up(store, [old, one, other])?;
                        if let Some(merge) = merge
                            && store.content(merge)?.contains_str("<<<<<<<")
                        {
                            self.conflicted.insert(merge.id);
                        }
                        merge
                    }
                    clean => clean,
                };
                // An engine may know the file by another base, and so give it the other mode.
                let modes = [one, other]
                    .into_iter()
                    .flatten()
                    .map(|it| it.mode)
                    .filter(|it| it.is_regular());
                let merges = modes.filter_map(|mode| Some(Entry { mode, ..merge? }));
                self.merges.entry(source.clone()).or_default().extend(merges);
            }
        }
        Ok(())
    }
}
