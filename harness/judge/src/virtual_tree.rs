//! The tree that changes are measured from, which has no answer where merge bases conflict.

use std::collections::{BTreeMap, BTreeSet};

use mergeproof_core::{BString, Entry, ObjectId, Result, Store};

/// A real tree, and the paths at which it is left open.
#[derive(Clone, Debug)]
pub struct VirtualTree {
    /// It has no file at a disputed path.
    pub settled: ObjectId,
    /// The paths at which the merge bases conflict.
    pub disputed: BTreeSet<BString>,
}

/// What a [`VirtualTree`] holds at one path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BaseVersion {
    /// This file, or none.
    Settled(Option<Entry>),
    /// The merge bases conflict.
    Disputed,
}

/// A path, what a [`VirtualTree`] holds there, and what each of some real trees does.
pub type AgainstBase = (BString, BaseVersion, Vec<Option<Entry>>);

impl BaseVersion {
    /// The file, if there is certainly one.
    pub fn entry(self) -> Option<Entry> {
        match self {
            Self::Settled(entry) => entry,
            Self::Disputed => None,
        }
    }

    /// Whether there is certainly no file.
    pub fn is_absent(self) -> bool {
        self == Self::Settled(None)
    }
}

impl From<ObjectId> for VirtualTree {
    fn from(settled: ObjectId) -> Self {
        Self { settled, disputed: BTreeSet::new() }
    }
}

impl VirtualTree {
    /// Each path at which this and `others` do not all agree, in order.
    pub fn differences(&self, store: &Store, others: &[ObjectId]) -> Result<Vec<AgainstBase>> {
        let found = with_paths(store, &[&[self.settled], others].concat(), &self.disputed)?;
        let split = |(path, mut entries): (BString, Vec<_>)| {
            let own = self.version(&path, entries.remove(0));
            (path, own, entries)
        };
        Ok(found.into_iter().map(split).collect())
    }

    /// Each path at which the three do not all agree.
    pub(crate) fn compare(
        store: &Store,
        trees: [&Self; 3],
    ) -> Result<BTreeMap<BString, [BaseVersion; 3]>> {
        let disputed = trees.iter().flat_map(|tree| &tree.disputed);
        let found = with_paths(store, &trees.map(|tree| tree.settled), disputed)?;
        let versions = found.into_iter().map(|(path, entries)| {
            let versions = [0, 1, 2].map(|at| trees[at].version(&path, entries[at]));
            (path, versions)
        });
        Ok(versions.filter(|(_, versions)| *versions != [versions[0]; 3]).collect())
    }

    fn version(&self, path: &BString, entry: Option<Entry>) -> BaseVersion {
        if self.disputed.contains(path) {
            BaseVersion::Disputed
        } else {
            BaseVersion::Settled(entry)
        }
    }
}

/// The trees' differences, and what they hold at `paths` even if they agree there.
fn with_paths<'a>(
    store: &Store,
    trees: &[ObjectId],
    paths: impl IntoIterator<Item = &'a BString>,
) -> Result<BTreeMap<BString, Vec<Option<Entry>>>> {
    let mut found: BTreeMap<_, _> =
        store.differences(trees)?.into_iter().map(|at| (at.path, at.entries)).collect();
    for path in paths {
        if !found.contains_key(path) {
            found.insert(path.clone(), vec![store.entry(trees[0], path)?; trees.len()]);
        }
    }
    Ok(found)
}
