//! The steps of a reading: what became of one file, or of two that met.

use mergeproof_core::Result;

use super::moves::Moves;
use super::stages;
use crate::allowance::Rule;
use crate::file::{self, FileIdentity, Part};
use crate::finding::{Flaw, Side};
use crate::ruling::Ruling;
use crate::table::{State, Table};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    /// The result has this part at this row.
    Arrives(Part, usize),
    /// The result has two parts at this row, as ours and as theirs.
    Meet([Part; 2], usize),
    /// The result has no file for it.
    Vanishes(FileIdentity),
}

impl Step {
    /// The reading of a row that knows no renames.
    pub fn path_level(table: &Table, at: usize) -> Self {
        let file = FileIdentity::at(at, table);
        if table.rows[at].result.is_some() {
            Self::Arrives(Part::whole(file), at)
        } else {
            Self::Vanishes(file)
        }
    }

    pub fn parts(&self) -> impl Iterator<Item = Part> + use<> {
        match *self {
            Self::Arrives(part, _) => [Some(part), None],
            Self::Meet(parts, _) => parts.map(Some),
            Self::Vanishes(file) => [Some(Part::whole(file)), None],
        }
        .into_iter()
        .flatten()
    }

    /// The row whose result it explains.
    pub fn place(&self) -> Option<usize> {
        match self {
            Self::Arrives(_, place) | Self::Meet(_, place) => Some(*place),
            Self::Vanishes(_) => None,
        }
    }

    pub fn rows(&self) -> impl Iterator<Item = usize> + use<> {
        self.place().into_iter().chain(self.parts().flat_map(|part| part.file.rows()))
    }

    /// The row under which to tell of it.
    pub fn row(&self) -> Option<usize> {
        self.place().or_else(|| self.rows().last())
    }

    pub fn check(&self, moves: &Moves, table: &Table) -> Result<Ruling> {
        let Some(at) = self.row() else { return Ok(Ruling::STRICTLY) };
        let result = self.place().and_then(|at| table.rows[at].result);
        let by_file = match (*self, result) {
            (Self::Meet(parts, _), Some(result)) => {
                file::check_collision(table, parts, at, result)?
            }
            _ => file::check(table, self.parts().next().expect("a step has a part"), at, result)?,
        };
        let by_file = by_file.and(self.leniencies(moves, table)?);
        // The usual case, which needs no list of places.
        if !by_file.is_broken() && self.rows().all(|at| !table.rows[at].is_conflicted()) {
            return Ok(by_file);
        }
        self.with_stages(moves, table, by_file)
    }

    /// Stages must be whole where there are any, and then a file need not show both sides.
    fn with_stages(&self, moves: &Moves, table: &Table, by_file: Ruling) -> Result<Ruling> {
        let (mut held, mut all_staged, mut is_unseen) = (Ruling::STRICTLY, true, false);
        for part in self.parts() {
            let mut places = stages::places(moves, part);
            // A file that is shown whole and has no stages of its own does not answer for a
            // neighbour's.
            if !by_file.is_broken() && self.rows().all(|at| table.rows[at].stages.is_none()) {
                places.clear();
            }
            is_unseen |= places.iter().any(|at| {
                table.rows[*at].state == State::Unseen && table.rows[*at].stages.is_none()
            });
            match stages::check(table, moves, part, &places)? {
                Some(ruling) => held = held.and(ruling),
                None => all_staged = false,
            }
        }
        let result = self.place().and_then(|at| table.rows[at].result);
        // jj shows a deletion as an empty file.
        let has_deletion = self.place().is_some_and(|at| table.rows[at].sides.contains(&None));
        let shown = [result, result.filter(|it| !(has_deletion && it.id.is_empty_blob()))];
        let is_input = || {
            self.parts().any(|part| part.file.entries(table).iter().any(|it| shown.contains(it)))
        };
        let is_at_conflict = self.place().is_none_or(|at| table.rows[at].is_conflicted());
        Ok(match self.place() {
            // A file that is gone by right, or merged cleanly, needs no stage.
            None if !by_file.is_broken() => by_file,
            Some(_) if !is_at_conflict => by_file,
            None if is_unseen => Ruling::by(Rule::ConflictNotShown),
            // Markers promise both sides.
            None if self.rows().any(|at| table.rows[at].shows_no_input()) => by_file,
            _ if by_file.is_broken() && all_staged && (result.is_none() || is_input()) => {
                held.and(Ruling::by(Rule::KeptAsStages))
            }
            _ => by_file.and(held),
        })
    }

    /// What its names take for granted.
    fn leniencies(&self, moves: &Moves, table: &Table) -> Result<Ruling> {
        let Some(place) = self.place() else { return Ok(Ruling::STRICTLY) };
        let mut ruling = Ruling::STRICTLY;
        for part in self.parts() {
            for version @ (side, at) in
                part.sides().filter(|(side, _)| part.file.is_named_by(*side))
            {
                let is_carried = table.rows[at].path != table.rows[place].home();
                let is_unfollowed = part.file.base.is_none()
                    && moves.looks_renamed(version)
                    && !conflicts_as_renamed(moves, table, version, place)?;
                let rules = [
                    (is_carried, Rule::CarriedAlong),
                    (!is_carried && moves.is_stranded(version), Rule::LeftBehind),
                    (is_unfollowed, Rule::RenameNotFollowed),
                    (
                        part.file.base.is_some_and(|old| !moves.is_much_like(old, version)),
                        Rule::FaintRename,
                    ),
                ];
                ruling = ruling.and(Ruling::Holds(
                    rules.into_iter().filter_map(|(needed, rule)| needed.then_some(rule)).collect(),
                ));
                if table.rows[at].may_have_base() {
                    ruling = ruling.and(new_despite_dispute(table, side, at, place));
                }
            }
        }
        Ok(ruling)
    }
}

/// Whether the row conflicts, and shows what it would show if the version's rename were followed.
fn conflicts_as_renamed(
    moves: &Moves,
    table: &Table,
    version: (Side, usize),
    place: usize,
) -> Result<bool> {
    let row = &table.rows[place];
    let mut parts = if row.is_conflicted() { moves.arriving_at(place) } else { Vec::new() };
    parts.retain(|(_, it)| it.file.base.is_some() && it.sides().any(|it| it == version));
    // The other side did not delete a file that it seems to have renamed.
    let other = version.0.other();
    let is_kept = parts
        .iter()
        .any(|(_, it)| it.file.side(other).is_some_and(|at| moves.looks_renamed((other, at))));
    for (_, part) in parts.into_iter().filter(|(_, it)| !is_kept || it.file.side(other).is_some()) {
        if file::check(table, part, place, row.result)? == Ruling::STRICTLY {
            return Ok(true);
        }
    }
    Ok(false)
}

/// A version at a path that the merge bases dispute may be read as new there if it then moves, is
/// a renamed file, or conflicts. Otherwise that would only be a way to pick it.
fn new_despite_dispute(table: &Table, side: Side, at: usize, place: usize) -> Ruling {
    let row = &table.rows[at];
    let stays_clean = place == at && !row.is_conflicted();
    let git_disagrees = row.git.is_none_or(|git| git.conflicts || git.entry != row.result);
    // A faint rename by one base does not settle what both Git and the bases' paths dispute.
    let is_disputed = row.base.is_disputed() && row.git.is_some_and(|git| git.conflicts);
    if stays_clean && (is_disputed || git_disagrees && !row.doubt.renamed) {
        Flaw::ResolutionLost(side.other()).into()
    } else {
        Ruling::by(Rule::DisputedBase)
    }
}
