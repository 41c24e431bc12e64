//! Reads the index files in which each archive lists its merges.

use std::collections::BTreeMap;

use mergeproof_core::{Commit, Error, Files, Mode, ObjectId, Result, Store};

use super::archive::Archive;
use super::group::Group;
use super::listing::Merge;
use crate::case::Direction;

/// The archive's merges. `store` holds its objects, and takes the commits made for text fixtures.
pub(super) fn merges(group: Group, archive: &Archive, store: &Store) -> Result<Vec<Merge>> {
    let mut found = Found { store, merges: BTreeMap::new() };
    match group {
        Group::Tree => each_row(archive, "baseline.cases", |row| found.tree(row))?,
        Group::Cartesian => {
            for matrix in ["matrix", "matrix-submodule"] {
                let index = format!("{matrix}/cases.tsv");
                each_row(archive, &index, |row| found.cartesian(matrix, row))?;
            }
        }
        Group::Text => each_row(archive, "baseline.cases", |row| found.text(archive, row))?,
    }
    Ok(found.merges.into_values().collect())
}

fn each_row(
    archive: &Archive,
    index: &str,
    mut take: impl FnMut(&[&str]) -> Result<()>,
) -> Result<()> {
    let text = String::from_utf8_lossy(archive.file(index)?);
    for (line, row) in (1..).zip(text.lines()).filter(|(_, row)| !row.trim().is_empty()) {
        take(&row.split_whitespace().collect::<Vec<_>>()).map_err(|error| Error::Input {
            path: archive.locate(index),
            line,
            cause: error.to_string(),
        })?;
    }
    Ok(())
}

struct Found<'a> {
    store: &'a Store,
    merges: BTreeMap<String, Merge>,
}

impl Found<'_> {
    /// One row for each direction. Other styles than `merge` only change the markers.
    fn tree(&mut self, row: &[&str]) -> Result<()> {
        let &[repo, style, ours, _, theirs, _, recording, ..] = row else {
            return Err(too_short());
        };
        if style != "merge" {
            return Ok(());
        }
        let recording = recording.trim_end_matches(".merge-info");
        let (title, direction, [a, b]) = match recording.strip_suffix("-reversed") {
            Some(title) => (title, Direction::BA, [theirs, ours]),
            None => (recording, Direction::AB, [ours, theirs]),
        };
        let upstream_id = format!("{repo}/{title}");
        let name = if matches!(title, "A-B" | "A-B-deviates") { repo } else { &upstream_id };
        self.add(name, &upstream_id, [self.commit(a)?, self.commit(b)?], &[direction])
    }

    fn cartesian(&mut self, matrix: &str, row: &[&str]) -> Result<()> {
        let &[left, right, a, b, ..] = row else {
            return Err(too_short());
        };
        let name = format!("{matrix}/{left}--{right}");
        self.add(&name, &name, [self.commit(a)?, self.commit(b)?], &Direction::BOTH)
    }

    /// Three versions of a text become three commits of one file.
    fn text(&mut self, archive: &Archive, row: &[&str]) -> Result<()> {
        let &[ours, base, theirs, _output, ref options @ ..] = row else {
            return Err(too_short());
        };
        if !options.is_empty() {
            return Ok(());
        }
        let commit = |message: &str, blob: &str, parents: &[ObjectId]| {
            let entry = self.store.write_entry(Mode::File, archive.file(blob)?)?;
            self.store.write_commit(&Commit {
                tree: self.store.write_tree(&Files::from([("file".into(), entry)]))?,
                parents: parents.to_vec(),
                time: 1_700_000_000 + parents.len() as i64,
                message: message.into(),
            })
        };
        let base = commit("O\n", base, &[])?;
        let sides = [commit("A\n", ours, &[base])?, commit("B\n", theirs, &[base])?];
        let name = ours.rsplit_once('/').map_or(ours, |(folder, _)| folder);
        self.add(name, name, sides, &Direction::BOTH)
    }

    fn commit(&self, hex: &str) -> Result<ObjectId> {
        let id =
            ObjectId::from_hex(hex.as_bytes()).ok().filter(|id| id.kind() == self.store.hash());
        let id = id.ok_or_else(|| Error::Refused(format!("{hex:?} is no SHA-1 commit id")))?;
        self.store.commit(id).map(|_| id)
    }

    /// A merge that is listed again is kept once.
    fn add(
        &mut self,
        name: &str,
        upstream_id: &str,
        sides: [ObjectId; 2],
        directions: &[Direction],
    ) -> Result<()> {
        let sides = sides.map(|id| id.to_string());
        let merge = self.merges.entry(name.to_owned()).or_insert_with(|| Merge {
            name: name.to_owned(),
            upstream_id: upstream_id.to_owned(),
            sides: sides.clone(),
            directions: Vec::new(),
        });
        if merge.sides != sides {
            return Err(Error::Refused(format!("{name} was listed before with other commits")));
        }
        merge.directions.extend(directions);
        merge.directions.sort();
        merge.directions.dedup();
        Ok(())
    }
}

fn too_short() -> Error {
    Error::Refused("too few fields; has gitoxide changed this file's format?".into())
}

#[cfg(test)]
mod tests {
    use mergeproof_core::HashKind;
    use proptest::prelude::*;

    use super::*;

    fn tree_merges(store: &Store, index: &str) -> Result<Vec<Merge>> {
        let mut tar = tar::Builder::new(Vec::new());
        let mut header = tar::Header::new_gnu();
        header.set_size(index.len() as u64);
        tar.append_data(&mut header, "baseline.cases", index.as_bytes()).unwrap();
        merges(Group::Tree, &Archive::read("t.tar", &tar.into_inner().unwrap())?, store)
    }

    proptest! {
        #![proptest_config(mergeproof_core::seeded(64))]

        #[test]
        fn rows_pair_up_in_any_order_and_number(
            rows in prop::collection::vec((0..3, any::<bool>()), 1..9),
            ending in "\r?\n\n?",
        ) {
            let store = Store::in_memory(HashKind::Sha1);
            let [a, b] = [0, 1].map(|time| {
                let (tree, message) = (store.empty_tree(), "".into());
                store.write_commit(&Commit { tree, parents: Vec::new(), time, message }).unwrap()
            });
            let lines = rows.iter().map(|(repo, reversed)| match reversed {
                false => format!("r{repo} merge {a} A {b} B A-B.merge-info tree a note"),
                true => format!("r{repo} merge {b} B {a} A A-B-reversed.merge-info tree"),
            });
            let mut read = Vec::new();
            for merge in tree_merges(&store, &lines.collect::<Vec<_>>().join(&ending)).unwrap() {
                prop_assert_eq!(merge.sides, [a.to_string(), b.to_string()]);
                let repo: i32 = merge.name[1..].parse().unwrap();
                read.extend(merge.directions.iter().map(|&way| (repo, way == Direction::BA)));
            }
            prop_assert_eq!(read, Vec::from_iter(std::collections::BTreeSet::from_iter(rows)));
        }

        #[test]
        fn a_bad_row_is_named_by_its_line(row in "r merge( [0-9a-fé]{1,40}){0,7}") {
            let error = tree_merges(&Store::in_memory(HashKind::Sha1), &format!("\n{row}"));
            prop_assert!(error.unwrap_err().to_string().starts_with("t.tar/baseline.cases:2: "));
        }
    }
}
