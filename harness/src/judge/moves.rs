//! The ways in which files may have moved, for results that no path-by-path merge explains.
//!
//! Engines disagree on what counts as a rename, so this lists every plausible reading.

use std::cmp::Reverse;

use bstr::{BStr, ByteSlice};
use foldhash::{HashMap, HashSet};

use super::Side;
use super::similarity::{PLAUSIBLE, Profile};
use super::table::{Row, Table};
use crate::Result;
use crate::model::{Entry, ObjectId, path};

/// Many identical files would otherwise be paired in every way.
const TARGETS_KEPT: usize = 12;

/// One file, followed through the trees. Its fields are rows of the table.
#[derive(Clone, Debug)]
pub struct Strand {
    pub base: Option<usize>,
    pub sides: [Option<usize>; 2],
    /// Where a result may put it and thereby honour each side's choice of name.
    pub homes: [Vec<usize>; 2],
}

impl Strand {
    pub fn rows(&self) -> impl Iterator<Item = usize> {
        let inputs = self.base.into_iter().chain(self.sides.into_iter().flatten());
        inputs.chain(self.homes.iter().flatten().copied())
    }

    /// The row that `home` would be if the file had been there all along.
    pub fn at(&self, home: usize, rows: &[Row]) -> Row {
        let source = self.base.map(|at| &rows[at]);
        Row {
            base: source.and_then(|row| row.base),
            disputed: source.is_some_and(|row| row.disputed),
            rivals: source.map_or(Vec::new(), |row| row.rivals.clone()),
            sides: Side::BOTH.map(|side| rows[self.sides[side.index()]?].side(side)),
            ..rows[home].clone()
        }
    }
}

/// Renames first, likeliest first. `notable` rows are preferred where candidates abound.
pub fn strands(table: &Table, notable: impl Fn(usize) -> bool) -> Result<Vec<Strand>> {
    let rows = &table.rows;
    let mut finder = Finder::new(table);
    let mut strands = Vec::new();
    for (at, row) in rows.iter().enumerate() {
        let contested = Side::BOTH.iter().all(|side| row.changed_by(*side));
        if row.ancestors().next().is_none() || !contested || !row.sides.contains(&None) {
            continue;
        }
        let ours = finder.whereabouts(at, Side::Ours, &notable)?;
        let theirs = finder.whereabouts(at, Side::Theirs, &notable)?;
        for sides in ours.iter().flat_map(|ours| theirs.iter().map(|theirs| [*ours, *theirs])) {
            // A side that left the file in place is content with the other's name for it.
            let namer = |side: Side| if sides[side.index()] == at { side.other() } else { side };
            let homes = Side::BOTH.map(namer).map(|side| finder.homes(sides[side.index()], side));
            strands.push(Strand { base: Some(at), sides: sides.map(Some), homes });
        }
    }
    for side in Side::BOTH {
        for &at in &finder.added[side.index()] {
            let mut strand = Strand { base: None, sides: [None; 2], homes: Default::default() };
            strand.sides[side.index()] = Some(at);
            strand.homes[side.index()] = finder.homes(at, side);
            strands.push(strand);
        }
    }
    Ok(strands)
}

struct Finder<'a> {
    table: &'a Table<'a>,
    added: [Vec<usize>; 2],
    /// Directories out of which, and into which, each side moved something.
    vacated: [HashSet<&'a BStr>; 2],
    filled: [HashSet<&'a BStr>; 2],
    by_name: HashMap<&'a BStr, Vec<usize>>,
    profiles: HashMap<ObjectId, Profile>,
}

impl<'a> Finder<'a> {
    fn new(table: &'a Table<'a>) -> Self {
        let rows = &table.rows;
        let added = Side::BOTH.map(|side| {
            let is_added = |at: &usize| rows[*at].base.is_none() && rows[*at].side(side).is_some();
            (0..rows.len()).filter(is_added).collect::<Vec<_>>()
        });
        let vacated = Side::BOTH.map(|side| {
            let gone = rows.iter().filter(|row| row.side(side).is_none() && row.changed_by(side));
            gone.flat_map(|row| path::ancestors(&row.path)).collect()
        });
        let filled = added
            .each_ref()
            .map(|added| added.iter().flat_map(|at| path::ancestors(&rows[*at].path)).collect());
        let mut by_name: HashMap<_, Vec<usize>> = HashMap::default();
        for (at, row) in rows.iter().enumerate() {
            if row.conflicted || row.result.is_some() || row.git.is_some() {
                by_name.entry(path::file_name(&row.path)).or_default().push(at);
            }
        }
        Self { table, added, vacated, filled, by_name, profiles: HashMap::default() }
    }

    /// Where `side` may have the file that the base has at `source`.
    fn whereabouts(
        &mut self,
        source: usize,
        side: Side,
        notable: impl Fn(usize) -> bool,
    ) -> Result<Vec<usize>> {
        let rows = &self.table.rows;
        if rows[source].side(side).is_some() {
            return Ok(vec![source]);
        }
        let mut targets = Vec::new();
        for at in self.added[side.index()].clone() {
            let mut score = 0;
            for (old, new) in
                rows[source].ancestors().filter_map(|old| Some((old, rows[at].side(side)?)))
            {
                score = score.max(self.similarity(old, new)?);
            }
            let same_name = path::file_name(&rows[at].path) == path::file_name(&rows[source].path);
            if score >= PLAUSIBLE {
                targets.push((Reverse((notable(at), score, same_name)), at));
            }
        }
        targets.sort_unstable();
        Ok(targets.into_iter().take(TARGETS_KEPT).map(|(_, at)| at).collect())
    }

    fn similarity(&mut self, old: Entry, new: Entry) -> Result<usize> {
        if old.id == new.id {
            return Ok(100);
        }
        for entry in [old, new] {
            if !self.profiles.contains_key(&entry.id) {
                self.profiles.insert(entry.id, Profile::of(&self.table.store.content(entry)?));
            }
        }
        Ok(self.profiles[&old.id].percent_shared(&self.profiles[&new.id]))
    }

    /// The path at which `side` put a file, then those to which a directory renamed by the other
    /// side may carry it.
    fn homes(&self, at: usize, side: Side) -> Vec<usize> {
        let (rows, other) = (&self.table.rows, side.other().index());
        let path = &rows[at].path;
        let renamed: Vec<&BStr> =
            path::ancestors(path).filter(|dir| self.vacated[other].contains(dir)).collect();
        let carries_to = |home: &[u8], old: &BStr| {
            let rest = &path[old.len()..];
            let new = home.strip_suffix(rest);
            home == &rest[1..] || new.is_some_and(|new| self.filled[other].contains(new.as_bstr()))
        };
        let namesakes = self.by_name.get(path::file_name(path)).filter(|_| !renamed.is_empty());
        let carried = namesakes.into_iter().flatten().copied().filter(|home| {
            *home != at && renamed.iter().any(|old| carries_to(&rows[*home].path, old))
        });
        std::iter::once(at).chain(carried).collect()
    }
}
