//! Trees as flat lists of paths, at a cost that follows what differs.

use std::collections::BTreeMap;

use bstr::{BString, ByteSlice, ByteVec};
use gix_object::TreeRefIter;
use gix_object::tree::EntryRef;

use crate::listing::{file_entry, id_of, order};
use crate::{Entry, Error, ObjectId, ObjectKind, Result, Store};

/// Git's own default for `core.maxTreeDepth` is 2,048; ours keeps within a thread's stack.
const DEPTH_LIMIT: usize = 512;

/// A whole tree.
pub type Files = BTreeMap<BString, Entry>;

/// Edits to a tree; `None` removes the file.
pub type Changes = BTreeMap<BString, Option<Entry>>;

/// A path at which the compared trees do not all agree, and what each holds there.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    /// From the root, with slashes.
    pub path: BString,
    /// One for each tree, in their order; `None` where it has no file.
    pub entries: Vec<Option<Entry>>,
}

type Change<'a> = (&'a [u8], Option<Entry>);

impl Store {
    /// Every file below a tree. This costs as much as the tree is large.
    pub fn files(&self, tree: ObjectId) -> Result<Files> {
        let changes = self.changes(self.empty_tree(), tree)?.into_iter();
        Ok(changes.filter_map(|(path, entry)| Some((path, entry?))).collect())
    }

    /// What turns `from` into `to`.
    pub fn changes(&self, from: ObjectId, to: ObjectId) -> Result<Changes> {
        let differences = self.differences(&[from, to])?.into_iter();
        Ok(differences.map(|at| (at.path, at.entries[1])).collect())
    }

    /// Compares any number of trees in one walk. The result is sorted by path.
    pub fn differences(&self, trees: &[ObjectId]) -> Result<Vec<Difference>> {
        let mut found = Vec::new();
        self.walk(trees, &mut BString::default(), 0, &mut found)?;
        Ok(found)
    }

    /// The file at `path`; a directory is not one.
    pub fn entry(&self, tree: ObjectId, path: &[u8]) -> Result<Option<Entry>> {
        let (directory, name) = path
            .rsplit_once_str("/")
            .map_or((None, path), |(directory, name)| (Some(directory), name));
        let Some(tree) = directory.map_or(Ok(Some(tree)), |it| self.subtree(tree, it))? else {
            return Ok(None);
        };
        let data = self.read(tree, ObjectKind::Tree)?;
        Ok(self
            .listing(tree, &data)?
            .iter()
            .filter(|entry| entry.filename == name)
            .find_map(file_entry))
    }

    /// Whether there is a directory at `path`.
    pub fn has_directory(&self, tree: ObjectId, path: &[u8]) -> Result<bool> {
        Ok(self.subtree(tree, path)?.is_some())
    }

    fn subtree(&self, mut tree: ObjectId, path: &[u8]) -> Result<Option<ObjectId>> {
        for name in path.split_str("/") {
            let data = self.read(tree, ObjectKind::Tree)?;
            match self
                .listing(tree, &data)?
                .iter()
                .find(|it| it.filename == name && it.mode.is_tree())
            {
                Some(found) => tree = id_of(found),
                None => return Ok(None),
            }
        }
        Ok(Some(tree))
    }

    /// The first tree's files called `name`, in each directory that the two trees do not share.
    pub(crate) fn beside_differences(&self, trees: [ObjectId; 2], name: &[u8]) -> Result<Files> {
        let mut found = Files::new();
        let mut pending = vec![(Vec::new(), trees)];
        while let Some((prefix, [first, second])) = pending.pop() {
            let data = [self.read(first, ObjectKind::Tree)?, self.read(second, ObjectKind::Tree)?];
            let others = self.listing(second, &data[1])?;
            for entry in self.listing(first, &data[0])? {
                if entry.mode.is_tree() {
                    let other = others.binary_search_by(|other| order(other, &entry));
                    let other = other.map_or(self.empty_tree(), |at| id_of(&others[at]));
                    if other != id_of(&entry) {
                        let inner = [&prefix, entry.filename.as_bytes(), b"/"].concat();
                        pending.push((inner, [id_of(&entry), other]));
                    }
                } else if entry.filename == name {
                    found.extend(file_entry(&entry).map(|e| ([&prefix, name].concat().into(), e)));
                }
            }
        }
        Ok(found)
    }

    /// Adds the trees that hold `files`, and returns the root.
    pub fn write_tree(&self, files: &Files) -> Result<ObjectId> {
        let changes = files.iter().map(|(path, entry)| (&path[..], Some(*entry)));
        self.edit_root(self.empty_tree(), &changes.collect::<Vec<_>>())
    }

    /// Applies `changes` exactly as given. If that leaves both `c` and `c/d`, so does the tree:
    /// the judge must see an engine's result as it is.
    pub fn edit_tree(&self, tree: ObjectId, changes: &Changes) -> Result<ObjectId> {
        let changes = changes.iter().map(|(path, entry)| (&path[..], *entry));
        self.edit_root(tree, &changes.collect::<Vec<_>>())
    }

    fn edit_root(&self, tree: ObjectId, changes: &[Change]) -> Result<ObjectId> {
        let data = self.edited(tree, changes, 0)?;
        self.write(ObjectKind::Tree, &data)
    }

    fn edited(&self, tree: ObjectId, changes: &[Change], depth: usize) -> Result<Vec<u8>> {
        check_depth(depth)?;
        let data = self.read(tree, ObjectKind::Tree)?;
        // A directory is keyed with its slash, which sorts the keys in Git's order.
        let mut slots: BTreeMap<Vec<u8>, (&str, ObjectId)> = BTreeMap::new();
        for entry in self.listing(tree, &data)? {
            let (suffix, mode) =
                file_entry(&entry).map_or(("/", "40000"), |e| ("", e.mode.octal()));
            let key = [entry.filename.as_bytes(), suffix.as_bytes()].concat();
            slots.insert(key, (mode, id_of(&entry)));
        }
        for group in changes.chunk_by(|a, b| first_key(a.0) == first_key(b.0)) {
            let key = first_key(group[0].0);
            let before = slots.remove(key);
            let after = if key.ends_with(b"/") {
                let inside = group.iter().map(|(path, e)| (&path[key.len()..], *e));
                let subtree = before.map_or(self.empty_tree(), |(_, id)| id);
                let data = self.edited(subtree, &inside.collect::<Vec<_>>(), depth + 1)?;
                let written = (!data.is_empty()).then(|| self.write(ObjectKind::Tree, &data));
                written.transpose()?.map(|id| ("40000", id))
            } else {
                group[0].1.map(|entry| (entry.mode.octal(), entry.id))
            };
            slots.extend(after.map(|slot| (key.to_vec(), slot)));
        }
        let mut out = Vec::with_capacity(data.len());
        for (key, (mode, id)) in &slots {
            let name = key.strip_suffix(b"/").unwrap_or(key);
            for part in [mode.as_bytes(), b" ", name, b"\0", id.as_bytes()] {
                out.extend_from_slice(part);
            }
        }
        Ok(out)
    }

    fn walk(
        &self,
        trees: &[ObjectId],
        prefix: &mut BString,
        depth: usize,
        found: &mut Vec<Difference>,
    ) -> Result<()> {
        check_depth(depth)?;
        let mut distinct = trees.to_vec();
        distinct.sort_unstable();
        distinct.dedup();
        if distinct.len() < 2 {
            return Ok(());
        }
        let data = distinct.iter().map(|id| self.read(*id, ObjectKind::Tree));
        let data = data.collect::<Result<Vec<_>>>()?;
        let listings = distinct.iter().zip(&data);
        let listings = listings.map(|(id, data)| self.listing(*id, data));
        let listings = listings.collect::<Result<Vec<_>>>()?;
        let mut rest: Vec<&[EntryRef]> = listings.iter().map(Vec::as_slice).collect();
        let mut heads = Vec::with_capacity(rest.len());

        while let Some(first) = rest.iter().filter_map(|r| r.first()).copied().min_by(order) {
            heads.clear();
            heads.extend(rest.iter_mut().map(|rest| {
                let here = rest.first().is_some_and(|head| order(head, &first).is_eq());
                here.then(|| rest.split_off_first()).flatten()
            }));
            let same =
                |head: &EntryRef| head.oid == first.oid && head.mode.kind() == first.mode.kind();
            if heads.iter().all(|head| head.is_some_and(same)) {
                continue;
            }
            let per_tree = trees.iter();
            let per_tree = per_tree.map(|id| heads[distinct.partition_point(|other| other < id)]);
            let length = prefix.len();
            prefix.push_str(first.filename);
            if first.mode.is_tree() {
                let subtrees = per_tree.map(|head| head.map_or(self.empty_tree(), id_of));
                prefix.push(b'/');
                self.walk(&subtrees.collect::<Vec<_>>(), prefix, depth + 1, found)?;
            } else {
                found.push(Difference {
                    path: prefix.clone(),
                    entries: per_tree.map(|head| file_entry(head?)).collect(),
                });
            }
            prefix.truncate(length);
        }
        Ok(())
    }

    fn listing<'a>(&self, id: ObjectId, data: &'a [u8]) -> Result<Vec<EntryRef<'a>>> {
        let expected = ObjectKind::Tree;
        let entries = TreeRefIter::from_bytes(data, self.hash().plumbing()).entries();
        entries.map_err(|_| Error::BadObject { id, expected })
    }
}

/// The first name in `path`, with its slash if it is a directory.
fn first_key(path: &[u8]) -> &[u8] {
    &path[..path.find_byte(b'/').map_or(path.len(), |slash| slash + 1)]
}

fn check_depth(depth: usize) -> Result<()> {
    if depth > DEPTH_LIMIT {
        let message =
            format!("a tree is nested deeper than the limit of {DEPTH_LIMIT} directories");
        return Err(Error::Refused(message));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::{HashKind, Mode};

    fn files() -> impl Strategy<Value = Vec<(Vec<&'static str>, u8)>> {
        let name = prop::sample::select(vec!["a", "a.b", "a0", "b"]);
        prop::collection::vec((prop::collection::vec(name, 1..4), 0..3u8), 0..8)
    }

    fn stored(store: &Store, files: Vec<(Vec<&str>, u8)>) -> Files {
        let entry = |byte| store.write_entry(Mode::File, &[byte]).unwrap();
        let files = files.into_iter();
        files.map(|(names, byte)| (names.join("/").into(), entry(byte))).collect()
    }

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn applying_the_changes_gives_the_other_tree(from in files(), to in files()) {
            let store = Store::in_memory(HashKind::Sha1);
            let (from, to) = (stored(&store, from), stored(&store, to));
            let trees = [&from, &to].map(|files| store.write_tree(files).unwrap());
            let changes = store.changes(trees[0], trees[1]).unwrap();
            prop_assert_eq!(store.edit_tree(trees[0], &changes).unwrap(), trees[1]);
            prop_assert_eq!(&store.files(trees[1]).unwrap(), &to);
            for path in from.keys() {
                prop_assert_eq!(store.entry(trees[1], path).unwrap(), to.get(path).copied());
            }
            let differences = store.differences(&trees).unwrap();
            prop_assert!(differences.is_sorted_by_key(|at| &at.path));
        }
    }
}
