//! Names what is wrong at the rows that no reading explains.

use std::collections::BTreeSet;

use mergeproof_core::Result;

use super::moves::Moves;
use super::steps::Step;
use crate::file::{FileIdentity, Part};
use crate::finding::{Finding, Flaw, Side};
use crate::ruling::Ruling;
use crate::table::Table;

pub fn findings(table: &Table, moves: &Moves, wrong: &BTreeSet<usize>) -> Result<Vec<Finding>> {
    table.start_naming_flaws();
    let mut findings = Vec::new();
    for &at in wrong {
        let versions = Side::BOTH.into_iter().filter(|side| table.rows[at].side(*side).is_some());
        let files = Vec::from_iter(versions.flat_map(|side| moves.files_with((side, at))));
        // A renamed file that is gone is one loss, which is told under its old name.
        let is_told = |file: &FileIdentity| {
            file.base.is_some_and(|old| {
                old != at && wrong.contains(&old) && table.rows[old].result.is_none()
            })
        };
        let row = &table.rows[at];
        if row.result.is_some() || row.may_have_base() || !files.iter().any(is_told) {
            let (place, flaws) = flaws_at(table, moves, at, &files)?;
            let path = &table.rows[place].path;
            findings.extend(flaws.into_iter().map(|flaw| Finding { path: path.clone(), flaw }));
        }
    }
    Ok(findings)
}

/// If one of the row's files was renamed, its flaws are best named where the result put it.
fn flaws_at(
    table: &Table,
    moves: &Moves,
    at: usize,
    files: &[FileIdentity],
) -> Result<(usize, Vec<Flaw>)> {
    let moved_away = files.iter().filter(|file| {
        file.base.is_some_and(|old| table.rows[old].result.is_none()) && !file.sides.contains(&None)
    });
    let arrivals = moved_away.filter_map(|file| {
        let part = Part::whole(*file);
        let mut places = part.sides().flat_map(|version| moves.places_of(version));
        let arrives = |place: &usize| {
            table.rows[*place].result.is_some()
                && moves.arriving_at(*place).iter().any(|(_, it)| *it == part)
        };
        Some((part, places.find(arrives)?))
    });
    for (part, place) in arrivals {
        let is_certain = part.file.base.is_some_and(|old| table.rows[old].has_certain_base());
        let is_overwritten = |side: &Side| {
            let row = &table.rows[place];
            place == at
                && row.side(*side).is_some()
                && part.file.side(*side) != Some(at)
                && !row.is_conflicted()
        };
        match (
            Step::Arrives(part, place).check(moves, table)?,
            Side::BOTH.into_iter().find(is_overwritten),
        ) {
            // Where the bases are in doubt, nearly any file may be a renamed one.
            (Ruling::Broken(flaws), _)
                if is_certain || matches!(flaws[..], [Flaw::ResolutionLost(_)]) =>
            {
                return Ok((place, flaws));
            }
            (_, Some(adder)) if is_certain => return Ok((at, vec![Flaw::AddedFileLost(adder)])),
            _ if is_certain => break,
            _ => {}
        }
    }
    Ok(match Step::path_level(table, at).check(moves, table)? {
        Ruling::Broken(flaws) => (at, flaws),
        _ => (at, vec![Flaw::ContentInvented]),
    })
}
