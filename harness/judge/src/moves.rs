//! The ways in which files may have moved, for results that no path-by-path merge explains.
//!
//! Engines disagree on what counts as a rename, so this lists every plausible reading.

use std::cmp::Reverse;

use bstr::BStr;
use foldhash::{HashMap, HashSet};
use mergeproof_core::{Result, path};

use crate::finding::Side;
use crate::similarity::{PLAUSIBLE, Similarity};
use crate::table::{GitSays, Row, Table};

/// Many identical files would otherwise be paired in every way.
const TARGETS_KEPT: usize = 12;

/// One file, followed through the trees. Its fields are rows of the table.
#[derive(Clone, Debug)]
pub struct FileIdentity {
    pub base: Option<usize>,
    pub sides: [Option<usize>; 2],
    /// Where a result may put it and thereby honour each side's choice of name.
    pub homes: [Vec<usize>; 2],
}

impl FileIdentity {
    pub fn rows(&self) -> impl Iterator<Item = usize> {
        self.inputs().chain(self.homes.iter().flatten().copied())
    }

    fn inputs(&self) -> impl Iterator<Item = usize> {
        self.base.into_iter().chain(self.sides.into_iter().flatten())
    }

    /// The row that `home` would be if the file had been there all along.
    pub fn at(&self, home: usize, rows: &[Row]) -> Row {
        let source = self.base.map(|at| &rows[at]);
        let disputed = source.is_some_and(|row| row.disputed);
        Row {
            other_names: self.inputs().map(|at| rows[at].path.clone()).collect(),
            base: source.and_then(|row| row.base),
            disputed,
            // Git's conflict may only mean that it paired the files in another way.
            git_says: if disputed { GitSays::Nothing } else { rows[home].git_says },
            arguable_base: source.and_then(|row| row.arguable_base),
            rivals: self
                .rows()
                .filter(|_| source.is_some())
                .flat_map(|at| rows[at].rivals.clone())
                .collect(),
            older: source.map_or(Vec::new(), |row| row.older.clone()),
            sides: Side::BOTH.map(|side| rows[self.sides[side.index()]?].side(side)),
            ..rows[home].clone()
        }
    }
}

/// Renames first, likeliest first. `notable` rows are preferred where candidates abound.
pub fn identities(table: &Table, notable: impl Fn(usize) -> bool) -> Result<Vec<FileIdentity>> {
    let rows = &table.rows;
    let mut finder = Finder::new(table);
    let mut identities = Vec::new();
    for (at, row) in rows.iter().enumerate() {
        let contested = Side::BOTH.iter().all(|side| row.changed_by(*side));
        if !contested || !row.sides.contains(&None) {
            continue;
        }
        let ours = finder.whereabouts(at, Side::Ours, &notable)?;
        let theirs = finder.whereabouts(at, Side::Theirs, &notable)?;
        for sides in ours.iter().flat_map(|ours| theirs.iter().map(|theirs| [*ours, *theirs])) {
            // A side that left the file in place is content with the other's name for it.
            let namer = |side: Side| if sides[side.index()] == at { side.other() } else { side };
            let [ours, theirs] =
                Side::BOTH.map(namer).map(|side| finder.homes(sides[side.index()], side));
            let homes = [ours?, theirs?];
            identities.push(FileIdentity { base: Some(at), sides: sides.map(Some), homes });
        }
    }
    for side in Side::BOTH {
        for at in finder.added[side.index()].clone() {
            let mut homes = finder.homes(at, side)?;
            // A disputed file that stays in place is a pick, not an add.
            homes.retain(|home| *home != at || !rows[at].disputed);
            if !homes.is_empty() {
                let mut identity =
                    FileIdentity { base: None, sides: [None; 2], homes: Default::default() };
                (identity.sides[side.index()], identity.homes[side.index()]) = (Some(at), homes);
                identities.push(identity);
            }
        }
    }
    Ok(identities)
}

struct Finder<'a> {
    table: &'a Table<'a>,
    added: [Vec<usize>; 2],
    /// The directories, with their slash, out of which each side took a file.
    vacated: [HashSet<&'a [u8]>; 2],
    by_name: HashMap<&'a BStr, Vec<usize>>,
    similarity: Similarity<'a>,
    /// Whether a side moved a file from one directory to another.
    directory_moves: HashMap<(Side, &'a [u8], &'a [u8]), bool>,
}

impl<'a> Finder<'a> {
    fn new(table: &'a Table<'a>) -> Self {
        let rows = &table.rows;
        let added = Side::BOTH
            .map(|side| (0..rows.len()).filter(|at| is_added(&rows[*at], side)).collect());
        let mut by_name: HashMap<_, Vec<usize>> = HashMap::default();
        for (at, row) in rows.iter().enumerate() {
            if row.conflicted || row.result.is_some() || row.git.is_some() {
                by_name.entry(path::file_name(row.home())).or_default().push(at);
            }
        }
        let vacated = Side::BOTH.map(|side| {
            let removed = rows.iter().filter(|row| is_removed(row, side));
            removed.flat_map(|row| directories(&row.path)).collect()
        });
        let similarity = Similarity::new(table.store);
        Self { table, added, vacated, by_name, similarity, directory_moves: HashMap::default() }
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
            let score = self.resemblance(&rows[source], &rows[at], side)?;
            let same_name = path::file_name(&rows[at].path) == path::file_name(&rows[source].path);
            if score >= PLAUSIBLE {
                targets.push((Reverse((notable(at), score, same_name)), at));
            }
        }
        targets.sort_unstable();
        Ok(targets.into_iter().take(TARGETS_KEPT).map(|(_, at)| at).collect())
    }

    /// In percent, how much `side`'s file at `target` is like what `source` once held.
    fn resemblance(&mut self, source: &Row, target: &Row, side: Side) -> Result<usize> {
        let Some(new) = target.side(side) else { return Ok(0) };
        // A disputed base could be like anything.
        let least = if source.disputed { PLAUSIBLE } else { 0 };
        let mut versions = source.ancestors().chain(source.older.iter().copied());
        versions.try_fold(least, |best, old| Ok(best.max(self.similarity.percent(old, new)?)))
    }

    /// The path at which `side` put a file, then those to which a directory renamed by the other
    /// side may carry it.
    fn homes(&mut self, at: usize, side: Side) -> Result<Vec<usize>> {
        let rows = &self.table.rows;
        let path = &rows[at].path;
        let mut homes = vec![at];
        for old in directories(path) {
            let namesakes = self
                .by_name
                .get(path::file_name(path))
                .filter(|_| self.vacated[side.other().index()].contains(old));
            for home in namesakes.cloned().unwrap_or_default() {
                let new = rows[home].home().strip_suffix(&path[old.len()..]);
                let new = new.filter(|new| *new != old && (new.is_empty() || new.ends_with(b"/")));
                if let Some(new) = new
                    && self.moved_directory(side.other(), old, new)?
                {
                    homes.push(home);
                }
            }
        }
        Ok(homes)
    }

    /// Whether `side` may have moved a file from some folder of `old` to the same one of `new`.
    /// Both end in a slash, except the root.
    fn moved_directory(&mut self, side: Side, old: &'a [u8], new: &'a [u8]) -> Result<bool> {
        if let Some(known) = self.directory_moves.get(&(side, old, new)) {
            return Ok(*known);
        }
        let table = self.table;
        let mut moved = false;
        'search: for source in table.starting_with(old).iter().filter(|row| is_removed(row, side)) {
            let folder = [
                new,
                &source.path[old.len()..source.path.len() - path::file_name(&source.path).len()],
            ]
            .concat();
            let is_target =
                |row: &&Row| is_added(row, side) && !row.path[folder.len()..].contains(&b'/');
            for target in table.starting_with(&folder).iter().filter(is_target) {
                moved = self.resemblance(source, target, side)? >= PLAUSIBLE;
                if moved {
                    break 'search;
                }
            }
        }
        self.directory_moves.insert((side, old, new), moved);
        Ok(moved)
    }
}

fn is_added(row: &Row, side: Side) -> bool {
    row.base.is_none() && row.side(side).is_some()
}

fn is_removed(row: &Row, side: Side) -> bool {
    row.side(side).is_none() && row.changed_by(side)
}

/// The directories that hold `path`, each with its slash.
fn directories(path: &[u8]) -> impl Iterator<Item = &[u8]> {
    path::ancestors(path).map(|directory| &path[..=directory.len()])
}
