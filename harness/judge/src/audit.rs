//! Runs the laws on one result.
//!
//! A path is in order if the path-by-path merge explains it, if files that moved explain it, or
//! if the result follows Git there and at every path tied to it. Following Git never excuses
//! content that is gone altogether.

use std::collections::{BTreeMap, BTreeSet};

use mergeproof_core::{ConflictView, Outcome, Result, path};

use crate::conflicts::ConflictLaw;
use crate::finding::{Flaw, Side};
use crate::moves::FileIdentity;
use crate::survival::Survival;
use crate::table::{GitSays, Row, Table};
use crate::{Finding, Laws, Merge, Reason, Unit, entry, moves};

#[derive(Clone, Debug)]
pub struct Audit {
    pub findings: Vec<Finding>,
    /// Reasons for what is worth knowing but is not a loss.
    pub remarks: Vec<Reason>,
    pub laws: Laws,
}

pub fn audit(merge: &Merge, outcome: &Outcome, git: Option<&Outcome>, unit: Unit) -> Result<Audit> {
    let table = Table::new(merge, outcome, git)?;
    let mut auditor = Auditor::new(&table, unit);
    auditor.check_paths()?;
    auditor.check_shape();
    let lost = !auditor.findings.is_empty();
    let proved = merge.ancestry.bases.len() == 1 && !auditor.undecided;

    let visible = !outcome.is_clean() && outcome.view != ConflictView::Unavailable;
    let conflicts_keep_content = visible.then(|| auditor.check_conflicts()).transpose()?;
    let bystanders_untouched = auditor.check_bystanders();
    Ok(Audit {
        findings: auditor.findings.into_iter().collect(),
        remarks: auditor.remarks,
        laws: Laws {
            no_lost_change: (lost || proved).then_some(!lost),
            conflicts_keep_content,
            bystanders_untouched: Some(bystanders_untouched),
            ..Laws::default()
        },
    })
}

struct Auditor<'a> {
    table: &'a Table<'a>,
    unit: Unit,
    /// Rows that the path-by-path merge does not explain, and why.
    suspects: BTreeMap<usize, Vec<Flaw>>,
    /// Suspects that are a conflict's doing, and answer to the law for conflicts instead.
    suspended: BTreeSet<usize>,
    /// The identities through each row, found when first needed.
    identities: Option<BTreeMap<usize, Vec<FileIdentity>>>,
    findings: BTreeSet<Finding>,
    remarks: Vec<Reason>,
    undecided: bool,
}

impl<'a> Auditor<'a> {
    fn new(table: &'a Table<'a>, unit: Unit) -> Self {
        Self {
            table,
            unit,
            suspects: BTreeMap::new(),
            suspended: BTreeSet::new(),
            identities: None,
            findings: BTreeSet::new(),
            remarks: Vec::new(),
            undecided: false,
        }
    }

    fn check_paths(&mut self) -> Result<()> {
        let table = self.table;
        for (at, row) in table.rows.iter().enumerate().filter(|(_, row)| !row.conflicted) {
            let checked = entry::check(table, row, self.unit)?;
            if checked.undecided {
                self.undecided = true;
                self.remarks.push(Reason::Undecided(path::display(&row.path)));
            }
            if !checked.flaws.is_empty() {
                self.suspects.insert(at, checked.flaws);
            }
        }
        let survival = std::cell::LazyCell::new(|| Survival::new(table, |row| row.result));
        let disputed = table.rows.iter().filter(|row| row.disputed && !table.near_conflict(row));
        let mut need_only_survive: Vec<&Row> =
            disputed.filter(|row| row.result.is_some()).collect();
        for (at, flaws) in self.suspects.clone() {
            let (row, identities) = (&table.rows[at], self.identities_through(at)?);
            let family = family(table, at, &identities);
            let (accounted, carried) = self.followed_through_moves(at, &identities)?;
            if accounted && carried {
                continue;
            }
            let has_markers = flaws.iter().any(|flaw| matches!(flaw, Flaw::Markers { .. }));
            let may_have_moved = !row.is_untouched() && !has_markers;
            let is_pending = family.iter().any(|row| table.near_conflict(row));
            let stayed_put = row.disputed && identities.is_empty();
            if may_have_moved
                && is_pending
                && (accounted || row.follows_git() || is_parked(table, at, &identities))
            {
                self.suspended.insert(at);
            } else if may_have_moved && !stayed_put && family.iter().all(|row| row.follows_git()) {
                need_only_survive.push(row);
            } else {
                self.accuse(at, flaws, &identities)?;
            }
        }
        need_only_survive.retain(|_| self.unit == Unit::Lines);
        for row in need_only_survive {
            for side in Side::BOTH {
                if !survival.holds(row, side)? {
                    let added = row.ancestors().next().is_none();
                    self.report(
                        row,
                        if added { Flaw::AddedFileLost(side) } else { Flaw::EditLost(side) },
                    );
                }
            }
        }
        Ok(())
    }

    /// Whether what the result holds at the row is some file's merge, and whether what each side
    /// had there went into one.
    fn followed_through_moves(
        &self,
        at: usize,
        identities: &[FileIdentity],
    ) -> Result<(bool, bool)> {
        let rows = &self.table.rows;
        let row = &rows[at];
        let mut accounted = row.result.is_none();
        let mut carried = Side::BOTH.map(|side| {
            let given_up = !row.changed_by(side) && row.side(side.other()).is_none();
            row.side(side).is_none() || given_up
        });
        for identity in identities {
            for side in Side::BOTH.map(Side::index) {
                let carries = identity.sides[side] == Some(at);
                for &home in identity.homes[side].iter().filter(|home| carries || **home == at) {
                    if self.is_merged_at(identity, home)? {
                        accounted |= home == at;
                        carried[side] |= carries;
                    }
                }
            }
        }
        Ok((accounted, carried == [true; 2]))
    }

    fn is_merged_at(&self, identity: &FileIdentity, home: usize) -> Result<bool> {
        let rows = &self.table.rows;
        // A file that a directory rename carried here must not have stayed behind as well.
        let is_copy = Side::BOTH.into_iter().any(|side| {
            let origin =
                identity.sides[side.index()].filter(|at| *at != home && Some(*at) != identity.base);
            origin.filter(|_| identity.homes[side.index()].contains(&home)).is_some_and(|at| {
                let row = &rows[at];
                row.result == row.side(side)
                    && row.side(side.other()).is_none()
                    && !row.follows_git()
            })
        });
        Ok(rows[home].result.is_some()
            && !rows[home].conflicted
            && !is_copy
            && entry::check(self.table, &identity.at(home, rows), self.unit)?.flaws.is_empty())
    }

    /// If the file was renamed, its flaws are best named where the result put it.
    fn accuse(&mut self, at: usize, flaws: Vec<Flaw>, identities: &[FileIdentity]) -> Result<()> {
        let rows = &self.table.rows;
        let moved_away = |identity: &&FileIdentity| {
            identity.base.is_some_and(|old| rows[old].result.is_none() && !rows[old].disputed)
        };
        let arrival = identities.iter().find(moved_away).and_then(|identity| {
            let mut homes =
                identity.homes[0].iter().filter(|home| identity.homes[1].contains(home));
            Some(identity.at(*homes.find(|home| rows[**home].result.is_some())?, rows))
        });
        if let Some(row) = arrival {
            let moved_flaws = entry::check(self.table, &row, self.unit)?.flaws;
            if !moved_flaws.is_empty() {
                moved_flaws.into_iter().for_each(|flaw| self.report(&row, flaw));
                return Ok(());
            }
        }
        flaws.into_iter().for_each(|flaw| self.report(&rows[at], flaw));
        Ok(())
    }

    /// A conflict may leave both `c` and `c/d` pending; a settled result may not.
    fn check_shape(&mut self) {
        let table = self.table;
        for row in table.rows.iter().filter(|row| row.result.is_some_and(|it| it.id.is_null())) {
            self.report(row, Flaw::NullEntry);
        }
        let settled = |row: &&Row| row.result.is_some() && !row.conflicted;
        for row in table.rows.iter().filter(settled) {
            let above = path::ancestors(&row.path).filter_map(|directory| table.find(directory));
            for file in above.map(|at| &table.rows[at]).filter(settled) {
                self.report(file, Flaw::NotATree);
            }
        }
    }

    fn check_conflicts(&mut self) -> Result<bool> {
        let (table, before) = (self.table, self.findings.len());
        let law = ConflictLaw::new(table);
        for (at, row) in table.rows.iter().enumerate() {
            if !row.conflicted && !self.suspended.contains(&at) {
                continue;
            }
            match law.check(row)? {
                Some(Flaw::ConflictLosesContent(_)) if self.is_excused_loss(at, &law)? => {}
                Some(flaw) => self.report(row, flaw),
                None if row.git_says != GitSays::Nothing && law.markers_break_crlf(row)? => {
                    self.remarks.push(Reason::MarkersEndInLf(path::display(&row.path)));
                }
                None => {}
            }
        }
        Ok(self.findings.len() == before)
    }

    fn is_excused_loss(&mut self, at: usize, law: &ConflictLaw) -> Result<bool> {
        let table = self.table;
        // Lines cannot be traced through a file that was laid out anew.
        if self.unit == Unit::Words
            && table.rows[at].shown.is_some_and(|shown| shown.id != table.store.hash().empty_blob())
        {
            return Ok(true);
        }
        // The side that is shown may be a file that this one collided with.
        let mut identities = self.identities_through(at)?;
        for row in identities.iter().flat_map(FileIdentity::rows).collect::<BTreeSet<_>>() {
            identities.extend(self.identities_through(row)?);
        }
        let mut family = family(table, at, &identities);
        let homes: BTreeSet<_> = family.iter().map(|row| row.home()).collect();
        let displaced = |row: &&Row| row.conflicted && homes.contains(row.home());
        family.extend(table.rows.iter().filter(displaced));
        law.shows_one_opaque_side(&family)
    }

    fn check_bystanders(&mut self) -> bool {
        let mut untouched = true;
        for row in self.table.rows.iter().filter(|row| row.is_untouched() && !row.conflicted) {
            if row.result == row.base && row.shown != row.base {
                let gone = row.shown.is_none();
                self.report(
                    row,
                    if gone { Flaw::UntouchedFileLost } else { Flaw::UntouchedFileChanged },
                );
            }
            untouched &= row.result == row.base && row.shown == row.base;
        }
        untouched
    }

    fn identities_through(&mut self, at: usize) -> Result<Vec<FileIdentity>> {
        if self.identities.is_none() {
            let notable = |at| self.suspects.contains_key(&at) || self.table.rows[at].conflicted;
            let mut by_row: BTreeMap<usize, Vec<FileIdentity>> = BTreeMap::new();
            for identity in moves::identities(self.table, notable)? {
                for row in identity.rows().collect::<BTreeSet<_>>() {
                    by_row.entry(row).or_default().push(identity.clone());
                }
            }
            self.identities = Some(by_row);
        }
        Ok(self.identities.iter().filter_map(|by_row| by_row.get(&at)).flatten().cloned().collect())
    }

    fn report(&mut self, row: &Row, flaw: Flaw) {
        self.findings.insert(Finding { path: row.path.clone(), flaw });
    }
}

/// The row, and those that it may have exchanged a file with.
fn family<'t>(table: &'t Table, at: usize, identities: &[FileIdentity]) -> Vec<&'t Row> {
    let rows: BTreeSet<usize> =
        identities.iter().flat_map(FileIdentity::rows).chain([at]).collect();
    rows.into_iter().map(|at| &table.rows[at]).collect()
}

/// Whether the row holds a side's file just as it was, waiting for a conflict nearby to be settled.
fn is_parked(table: &Table, at: usize, identities: &[FileIdentity]) -> bool {
    let row = &table.rows[at];
    Side::BOTH.into_iter().any(|side| {
        let carried_here =
            identities.iter().filter(|identity| identity.homes[side.index()].contains(&at));
        let mut origins = carried_here.filter_map(|identity| identity.sides[side.index()]);
        let is_own =
            row.result == row.side(side) && (row.changed_by(side) || table.near_conflict(row));
        is_own || origins.any(|origin| table.rows[origin].side(side) == row.result)
    })
}
