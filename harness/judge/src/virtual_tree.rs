//! The tree that changes are measured from, which has no answer where merge bases conflict.

use std::collections::BTreeMap;

use mergeproof_core::{BString, Entry, ObjectId, Result, Store};

/// A real tree, and the paths at which it is left open.
#[derive(Clone, Debug)]
pub struct VirtualTree {
    /// It has no file at a disputed path.
    pub settled: ObjectId,
    /// The paths at which the merge bases conflict. Texts have their merge, with markers.
    pub disputed: BTreeMap<BString, Option<Entry>>,
}

/// What a [`VirtualTree`] holds at one path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BaseVersion {
    /// This file, or none.
    Settled(Option<Entry>),
    /// The merge bases conflict. Texts have their merge, with markers.
    Disputed(Option<Entry>),
}

/// A path, what a [`VirtualTree`] holds there, and what each of some real trees does.
pub type AgainstBase = (BString, BaseVersion, Vec<Option<Entry>>);

impl BaseVersion {
    /// The file, if there is certainly one.
    pub fn entry(self) -> Option<Entry> {
        match self {
            Self::Settled(entry) => entry,
            Self::Disputed(_) => None,
        }
    }

    /// The file, or the text with markers that stands for it.
    pub(crate) fn shown(self) -> Option<Entry> {
        let (Self::Settled(entry) | Self::Disputed(entry)) = self;
        entry
    }

    /// Whether the merge bases conflict.
    pub fn is_disputed(self) -> bool {
        matches!(self, Self::Disputed(_))
    }

    /// Whether there is certainly no file.
    pub fn is_absent(self) -> bool {
        self == Self::Settled(None)
    }
}

impl From<ObjectId> for VirtualTree {
    fn from(settled: ObjectId) -> Self {
        Self { settled, disputed: BTreeMap::new() }
    }
}

impl VirtualTree {
    /// Each path at which this and `others` do not all agree, in order.
    pub fn differences(&self, store: &Store, others: &[ObjectId]) -> Result<Vec<AgainstBase>> {
        self.differences_and(store, others, [])
    }

    /// The same, and `paths` even if they agree there.
    pub fn differences_and(
        &self,
        store: &Store,
        others: &[ObjectId],
        paths: impl IntoIterator<Item = BString>,
    ) -> Result<Vec<AgainstBase>> {
        let paths: Vec<BString> = paths.into_iter().collect();
        let found = with_paths(
            store,
            &[&[self.settled], others].concat(),
            self.disputed.keys().chain(&paths),
        )?;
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
        let disputed = trees.iter().flat_map(|tree| tree.disputed.keys());
        let found = with_paths(store, &trees.map(|tree| tree.settled), disputed)?;
        let versions = found.into_iter().map(|(path, entries)| {
            let versions = [0, 1, 2].map(|at| trees[at].version(&path, entries[at]));
            (path, versions)
        });
        Ok(versions.filter(|(_, versions)| *versions != [versions[0]; 3]).collect())
    }

    fn version(&self, path: &BString, entry: Option<Entry>) -> BaseVersion {
        self.disputed
            .get(path)
            .map_or(BaseVersion::Settled(entry), |text| BaseVersion::Disputed(*text))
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
