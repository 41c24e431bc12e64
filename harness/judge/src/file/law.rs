//! Which law a file answers to at one place of the result.

use mergeproof_core::{Entry, Result};

use super::versions::{FileIdentity, Versions};
use super::{clean, conflicted, disputed, settings};
use crate::allowance::Rule;
use crate::finding::{Flaw, Side};
use crate::ruling::Ruling;
use crate::table::{Row, State, Table};

/// A file, or one side's copy of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Part {
    pub file: FileIdentity,
    pub share: Share,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Share {
    Whole,
    /// The sides gave it two names or two kinds, so a conflict leaves a copy for each.
    CopyOf(Side),
}

impl Part {
    pub fn whole(file: FileIdentity) -> Self {
        Self { file, share: Share::Whole }
    }

    /// The sides whose versions it takes, each with its row.
    pub fn sides(&self) -> impl Iterator<Item = (Side, usize)> + use<> {
        let Self { file, share } = *self;
        let own = Side::BOTH.into_iter().filter(move |side| share != Share::CopyOf(side.other()));
        own.filter_map(move |side| Some((side, file.side(side)?)))
    }
}

/// A part, a row and what the result may have there.
pub type Question = (Part, usize, Option<Entry>);

/// Whether `result` at the row `place` is what became of the part.
pub fn check(table: &Table, part: Part, place: usize, result: Option<Entry>) -> Result<Ruling> {
    if let Some(known) = table.rulings.borrow().get(&(part, place, result)) {
        return Ok(known.clone());
    }
    let ruling = decide(table, part, place, result)?;
    if ruling != Ruling::STRICTLY {
        table.rulings.borrow_mut().insert((part, place, result), ruling.clone());
    }
    Ok(ruling)
}

fn decide(table: &Table, part: Part, place: usize, result: Option<Entry>) -> Result<Ruling> {
    let file = Versions::new(table, part.file, place);
    let Share::CopyOf(side) = part.share else { return whole(&file, result) };
    let own = file.sides[side.index()];
    let lost = Ruling::from(Flaw::ConflictLosesContent(side));
    if file.has_two_kinds() {
        let places = part.file.rows().chain([place]);
        // A directory rename may have carried the other copy, and its conflict, elsewhere.
        let is_other =
            |row: &Row| row.is_conflicted() && row.result == file.sides[side.other().index()];
        let is_reported = places.into_iter().any(|at| table.rows[at].is_conflicted())
            || table.rows.iter().any(is_other);
        return Ok(if is_reported && result == own { Ruling::STRICTLY } else { lost });
    }
    if !file.row().is_conflicted() {
        return Ok(lost);
    }
    let is_own = result.map(|it| it.id) == own.map(|it| it.id);
    let merged = under_some_base(&file, result, |file| {
        Ok(match settings::as_asked(file, result, conflicted::check)? {
            Ruling::Holds(rules) if rules.contains(&Rule::OneOpaqueSide) && !is_own => lost.clone(),
            ruling => ruling,
        })
    })?;
    merged.or(|| Ok(if result == own { Ruling::by(Rule::RenameNotFollowed) } else { lost.clone() }))
}

pub(super) fn whole(file: &Versions, result: Option<Entry>) -> Result<Ruling> {
    let law = |file: &Versions, result| match file.row().state {
        State::Conflicted | State::Unseen => conflicted::check(file, result),
        State::Clean => clean::check(file, result),
        State::BesideConflict => clean::check(file, result)?.or(|| Ok(waits(file, result))),
    };
    under_some_base(file, result, |file| settings::as_asked(file, result, law))
}

fn under_some_base(
    file: &Versions,
    result: Option<Entry>,
    law: impl Fn(&Versions) -> Result<Ruling>,
) -> Result<Ruling> {
    match file.file.base.map(|row| &file.table.rows[row]) {
        Some(source) if !source.has_certain_base() => disputed::check(file, source, result, law),
        _ => law(file),
    }
}

/// One side's file may stay as it is while the other's file or directory is in its way.
fn waits(file: &Versions, result: Option<Entry>) -> Ruling {
    match file.sides {
        [kept @ Some(_), None] | [None, kept @ Some(_)] if kept == result => {
            Ruling::by(Rule::WaitsForConflict)
        }
        _ => Flaw::FileInvented.into(),
    }
}
