//! The law for conflicts that are kept as data: their stages hold each side, and nothing else.

use foldhash::HashSet;
use mergeproof_core::{Entry, Result, Stages};

use super::moves::Moves;
use crate::allowance::Rule;
use crate::file::{self, Part};
use crate::finding::{Finding, Flaw, Side};
use crate::ruling::Ruling;
use crate::table::{Row, Table};

fn stage(stages: Stages, side: Side) -> Option<Entry> {
    [stages.ours, stages.theirs][side.index()]
}

/// The rows at which a conflict over the part may be recorded.
pub fn places(moves: &Moves, part: Part) -> Vec<usize> {
    let versions = Part::whole(part.file).sides();
    part.file.rows().chain(versions.flat_map(|version| moves.places_of(version))).collect()
}

/// Whether the stages at `places` hold each side of the part. `None` if there are none.
pub fn check(table: &Table, moves: &Moves, part: Part, places: &[usize]) -> Result<Option<Ruling>> {
    let staged: Vec<(usize, Stages)> =
        places.iter().filter_map(|at| Some((*at, table.rows[*at].stages?))).collect();
    if staged.is_empty() {
        return Ok(None);
    }
    let base = part.file.base.and_then(|at| table.rows[at].base.entry());
    let has_own_base = table.has_several_bases()
        && staged.iter().any(|(_, it)| it.base.is_some() && it.base != base);
    let mut ruling = Ruling::Holds(Vec::from_iter(has_own_base.then_some(Rule::DisputedBase)));
    let has_renamed = |side| part.file.base.is_some() && part.file.is_named_by(side);
    for (side, at) in part.sides() {
        let own = table.rows[at].side(side);
        // A new name is a change too, which only a stage under that name keeps.
        let own_places = Vec::from_iter(moves.places_of((side, at)));
        let staged = staged.iter().filter(|(at, _)| !has_renamed(side) || own_places.contains(at));
        let is_lost = staged.clone().all(|(_, it)| stage(*it, side) != own);
        let mut held = Ruling::unless(is_lost.then_some(Flaw::StageLost(side)));
        // Where a renamed file meets another, Git's stage holds its merge.
        let namers = Side::BOTH
            .into_iter()
            .filter(|it| has_renamed(*it) && (*it == side || !has_renamed(side)));
        for namer in namers {
            let baseless = staged.clone().filter(|(_, it)| it.base.is_none());
            for (place, merged) in baseless.filter_map(|(at, it)| Some((*at, stage(*it, namer)?))) {
                // A conflict may show either side of what cannot be merged. A stage only its own.
                let is_own = own.is_some_and(|own| own.id == merged.id);
                let is_merged = || match file::check(table, part, place, Some(merged))? {
                    Ruling::Holds(rules) if !is_own && rules.contains(&Rule::OneOpaqueSide) => {
                        Ok(Flaw::StageLost(side).into())
                    }
                    ruling => Ok(ruling),
                };
                held = held.or(is_merged)?;
            }
        }
        ruling = ruling.and(held);
    }
    Ok(Some(ruling))
}

/// The stages that hold what their side has nowhere. A path that two files may have met at is left
/// to [`check`], since its stages may be merges.
pub fn foreign_stages(table: &Table) -> Vec<Finding> {
    let all = |pick: &dyn Fn(usize) -> Option<Entry>| {
        HashSet::from_iter((0..table.rows.len()).filter_map(pick))
    };
    if table.rows.iter().all(|row| row.stages.is_none()) {
        return Vec::new();
    }
    let (bases, sides) = (
        all(&|at| table.rows[at].base.entry()),
        Side::BOTH.map(|side| all(&|at| table.rows[at].side(side))),
    );

    let is_foreign = |row: &&Row| {
        let Some(stages) = row.stages else { return false };
        let strays =
            |side: &Side| stage(stages, *side).is_some_and(|it| !sides[side.index()].contains(&it));
        (stages.base.is_some() && Side::BOTH.iter().any(strays))
            || (!table.has_several_bases()
                && stages.base.is_some_and(|it| {
                    row.base.entry().map_or(!bases.contains(&it), |own| own != it)
                }))
    };
    table
        .rows
        .iter()
        .filter(is_foreign)
        .map(|row| Finding { path: row.path.clone(), flaw: Flaw::StageForeign })
        .collect()
}
