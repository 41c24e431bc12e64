//! The ways in which files may have moved, and so the files that may arrive at a path.

use std::collections::BTreeSet;

use bstr::ByteSlice;
use foldhash::HashMap;
use mergeproof_core::{Result, path};

use super::directories;
use super::renames::{Added, Targets};
use crate::file::{FileIdentity, Part, Share, same_kind};
use crate::finding::Side;
use crate::table::Table;

/// From this likeness on, engines that look for renames find one.
const USUAL_THRESHOLD: usize = 50;

/// One side's version, by its row.
type Version = (Side, usize);

pub struct Moves<'a> {
    table: &'a Table<'a>,
    /// Where a side may have the file that it took from a row which the other side changed too.
    targets: HashMap<Version, Targets>,
    /// The reverse, likeliest first.
    sources: HashMap<Version, Vec<usize>>,
    /// The rows to which the other side's directory renames may carry a version.
    carried_to: HashMap<Version, Vec<usize>>,
    carried_from: HashMap<usize, Vec<Version>>,
    /// The new versions in directories that the other side did away with.
    stranded: BTreeSet<Version>,
}

impl<'a> Moves<'a> {
    pub fn new(table: &'a Table<'a>) -> Result<Self> {
        let (targets, sources, carried_to, carried_from, stranded) = Default::default();
        let mut moves = Self { table, targets, sources, carried_to, carried_from, stranded };
        Side::BOTH.into_iter().try_for_each(|mover| moves.find(mover))?;
        Ok(moves)
    }

    fn find(&mut self, mover: Side) -> Result<()> {
        let (table, other) = (self.table, mover.other());
        let vacated = directories::vacated(table, mover)?;
        let is_vacated =
            |at: usize| path::ancestors(&table.rows[at].path).any(|it| vacated.contains(it));
        let removed = (0..table.rows.len()).filter(|at| table.rows[*at].is_taken_away_by(mover));
        // A rename that the other side has nothing to do with reads as a deletion and an add.
        let removed: Vec<usize> =
            removed.filter(|at| table.rows[*at].changed_by(other) || is_vacated(*at)).collect();
        if removed.is_empty() {
            return Ok(());
        }
        let (mut added, mut renames) = (Added::new(table, mover)?, Vec::new());
        for source in removed {
            let mut targets = added.like(source)?;
            targets.rows.retain(|(target, _)| *target != source);
            // What is of another kind takes the place of a file only if that file is elsewhere.
            targets.rows.retain(|(_, percent)| {
                *percent >= USUAL_THRESHOLD
                    || table.rows[source].side(mover).is_none()
                    || table.rows[source].doubt.displaced
            });
            renames.extend(targets.rows.iter().map(|&(target, percent)| (percent, source, target)));
            if table.rows[source].changed_by(other) {
                self.targets.insert((mover, source), targets);
            }
        }
        renames.sort_by_key(|&(percent, source, target)| {
            let [old, new] = [source, target].map(|at| table.rows[at].path.iter().rev());
            std::cmp::Reverse((percent, old.zip(new).take_while(|(a, b)| a == b).count()))
        });
        for &(_, source, target) in
            renames.iter().filter(|(_, source, _)| table.rows[*source].changed_by(other))
        {
            self.sources.entry((mover, target)).or_default().push(source);
        }

        let paths = renames
            .iter()
            .map(|&(_, source, target)| [source, target].map(|at| table.rows[at].path.as_bstr()));
        let destinations = directories::destinations(&vacated, paths);
        for (at, row) in
            table.rows.iter().enumerate().filter(|(at, row)| {
                row.side(other).is_some() && row.may_lack_base() && is_vacated(*at)
            })
        {
            self.stranded.insert((other, at));
            for old in path::ancestors(&row.path) {
                let homes = destinations
                    .get(old)
                    .into_iter()
                    .flatten()
                    .map(|new| [new, &row.path[old.len() + 1..]].concat());
                for place in homes.flat_map(|home| table.places_for(&home)) {
                    self.carried_to.entry((other, at)).or_default().push(place);
                    self.carried_from.entry(place).or_default().push((other, at));
                }
            }
        }
        Ok(())
    }

    /// The files that a side's version may belong to, likeliest first.
    pub fn files_with(&self, (side, at): Version) -> Vec<FileIdentity> {
        let row = &self.table.rows[at];
        let with = |base, other| FileIdentity {
            base,
            sides: if side == Side::Ours { [Some(at), other] } else { [other, Some(at)] },
        };
        let own = row.may_have_base().then_some(at);
        let mut files = Vec::new();
        for base in
            own.into_iter().chain(self.sources.get(&(side, at)).into_iter().flatten().copied())
        {
            let in_place = self.table.rows[base].side(side.other()).map(|_| base);
            let targets =
                self.targets.get(&(side.other(), base)).into_iter().flat_map(|it| &it.rows);
            let others = in_place.into_iter().chain(targets.map(|(target, _)| *target)).map(Some);
            files.extend(
                others
                    .chain(in_place.is_none().then_some(None))
                    .map(|other| with(Some(base), other)),
            );
        }
        let has_moved_on = self.targets.get(&(side, at)).is_some_and(|it| !it.rows.is_empty());
        if row.may_lack_base() || has_moved_on {
            files.extend(
                (row.side(side.other()).is_some() && own.is_none()).then(|| with(None, Some(at))),
            );
            files.push(with(None, None));
        }
        files
    }

    /// The rows at which a result may have a side's version and honour that side's name for it.
    pub fn places_of(&self, version: Version) -> impl Iterator<Item = usize> {
        let carried = self.carried_to.get(&version).into_iter().flatten().copied();
        self.table.places_for(&self.table.rows[version.1].path).chain(carried)
    }

    /// Each part that may arrive at a row, with the side that brings it there.
    pub fn arriving_at(&self, place: usize) -> Vec<(Side, Part)> {
        let home = self.table.find(self.table.rows[place].home());
        let own = Side::BOTH.into_iter().filter_map(|side| {
            Some((side, home.filter(|at| self.table.rows[*at].side(side).is_some())?))
        });
        let mut parts = Vec::new();
        for version @ (side, _) in
            own.chain(self.carried_from.get(&place).into_iter().flatten().copied())
        {
            for file in self.files_with(version) {
                let other = side.other();
                // A side that left the file in place is content with the other's name for it.
                let is_content = |at| {
                    !file.is_named_by(other) || self.places_of((other, at)).any(|it| it == place)
                };
                if file.side(other).is_none_or(is_content) {
                    parts.push((side, Part::whole(file)));
                }
                let [ours, theirs] = file.entries(self.table);
                let has_two_kinds =
                    ours.zip(theirs).is_some_and(|(a, b)| !same_kind(a.mode, b.mode));
                // If the merge bases may have moved it, to leave it in place is to name it too.
                let is_named = |base: usize, side| {
                    file.is_named_by(side)
                        || (!self.table.rows[base].has_certain_base() && file.side(side).is_some())
                };
                if file.base.is_some_and(|base| {
                    has_two_kinds || Side::BOTH.iter().all(|it| is_named(base, *it))
                }) {
                    parts.push((side, Part { file, share: Share::CopyOf(side) }));
                }
                // The other side's copy follows a rename, too.
                if has_two_kinds
                    && file.base.is_some()
                    && !file.is_named_by(other)
                    && file.is_named_by(side)
                {
                    parts.push((other, Part { file, share: Share::CopyOf(other) }));
                }
            }
        }
        parts
    }

    /// Whether a side's version is new in a directory that the other side did away with.
    pub fn is_stranded(&self, version: Version) -> bool {
        self.stranded.contains(&version)
    }

    /// Whether an engine that looks for renames would take this new version for one, of a file
    /// that the other side changed too.
    pub fn looks_renamed(&self, version: Version) -> bool {
        self.sources
            .get(&version)
            .into_iter()
            .flatten()
            .any(|source| self.is_much_like(*source, version))
    }

    /// Whether such an engine would take the version for the file that the base has at `source`.
    pub fn is_much_like(&self, source: usize, (side, at): Version) -> bool {
        let mut targets = self.targets.get(&(side, source)).into_iter().flat_map(|it| &it.rows);
        targets.any(|&(target, percent)| target == at && percent >= USUAL_THRESHOLD)
    }

    /// Whether a side may have moved the file at this row to a place that was not looked at.
    pub fn is_partial_at(&self, at: usize) -> bool {
        Side::BOTH
            .into_iter()
            .any(|side| self.targets.get(&(side, at)).is_some_and(|it| it.is_partial))
    }

    pub fn is_partial(&self) -> bool {
        self.targets.values().any(|targets| targets.is_partial)
    }
}
