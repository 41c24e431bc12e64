//! The law for a file whose merge bases conflict, so that engines measure it from different bases.

use std::collections::BTreeSet;

use mergeproof_core::{Entry, Result};

use super::versions::Versions;
use crate::BaseVersion;
use crate::allowance::Rule;
use crate::ancestry::{Doubt, in_every_style};
use crate::finding::{Flaw, Side};
use crate::ruling::Ruling;
use crate::table::Row;
use crate::text::{bare_lines, line_set};

/// Tries `law` on the bases' own merge, and then on each version that may stand in for it.
pub fn check(
    file: &Versions,
    source: &Row,
    result: Option<Entry>,
    law: impl Fn(&Versions) -> Result<Ruling>,
) -> Result<Ruling> {
    if result.is_none() && !file.sides.contains(&None) && !file.row().is_conflicted() {
        return Ok(Flaw::FileLost.into());
    }
    let mut ruling = match (source.base, file.sides) {
        (BaseVersion::Settled(_), _) => law(file)?,
        (BaseVersion::Disputed(marked_up @ Some(_)), _) => {
            law(&Versions { base: marked_up, ..*file })?
        }
        (BaseVersion::Disputed(None), [Some(_), Some(_)]) => {
            law(&Versions { base: None, ..*file })?
        }
        (BaseVersion::Disputed(None), [None, None]) => law(file)?,
        // Against a conflict, keeping the file and deleting it are both changes.
        (BaseVersion::Disputed(None), _) if file.row().is_conflicted() && result.is_some() => {
            law(file)?
        }
        (BaseVersion::Disputed(None), _) => Flaw::FileLost.into(),
    };
    if let Ruling::Holds(_) = ruling {
        return Ok(ruling);
    }
    let loser = loser(file, result);
    if let Some(loser) = loser.filter(|_| ruling.is_broken()) {
        ruling = Flaw::ResolutionLost(loser).into();
        if file.row().git.is_some_and(|git| git.conflicts) || has_more(file, loser, result)? {
            return Ok(ruling);
        }
    }
    // To go back to a version from before the merge bases is a resolution like any other.
    let is_restored = |base: &Option<Entry>| {
        loser.is_some_and(|loser| file.sides[loser.index()] == *base)
            && !source.rivals.contains(base)
            && source.doubt == Doubt::default()
    };
    for base in stand_ins(file, source, result)?.into_iter().filter(|base| !is_restored(base)) {
        ruling = ruling
            .or(|| Ok(law(&Versions { base, ..*file })?.and(Ruling::by(Rule::DisputedBase))))?;
    }
    Ok(ruling)
}

/// The side that a clean result leaves out altogether.
fn loser(file: &Versions, result: Option<Entry>) -> Option<Side> {
    let winner = Side::BOTH.into_iter().find(|side| file.sides[side.index()] == result)?;
    (!file.row().is_conflicted() && file.sides[0] != file.sides[1]).then(|| winner.other())
}

fn stand_ins(file: &Versions, source: &Row, result: Option<Entry>) -> Result<Vec<Option<Entry>>> {
    let row = file.row();
    let agrees_with_git = row.git.is_some_and(|git| {
        git.conflicts == row.is_conflicted() && (git.conflicts || git.entry == result)
    });
    // Git falls back on the older version where a conflict has no text.
    let mut bases = match source.base {
        BaseVersion::Disputed(None) => {
            Vec::from_iter(source.older.iter().copied().filter(Option::is_some))
        }
        _ => Vec::new(),
    };
    if let BaseVersion::Disputed(Some(_)) = source.base {
        for older in BTreeSet::from_iter(
            source.older.iter().copied().chain(source.older.is_empty().then_some(None)),
        ) {
            bases.extend(
                in_every_style(file.table.store, older, &source.rivals)?.into_iter().map(Some),
            );
        }
    }
    // If only one merge base has the file and both sides kept it, that is where they started.
    let mut kept = source.rivals.iter().flatten();
    if !file.sides.contains(&None)
        && let Some(only) = kept.next()
        && kept.all(|other| other == only)
    {
        bases.push(Some(*only));
    }
    if source.doubt.renamed || agrees_with_git {
        bases.extend(
            file.table
                .moved_ancestors(source)?
                .iter()
                .copied()
                .map(Some)
                .chain(source.may_lack_base().then_some(None)),
        );
    }
    // The bases' modes merge even where their texts do not.
    if let BaseVersion::Disputed(Some(Entry { mode, .. })) = source.base {
        let texts = bases.iter().flatten().filter(|it| it.mode.is_regular());
        bases.extend(Vec::from_iter(texts.map(|it| Some(Entry { mode, ..*it }))));
    }
    bases.sort_unstable();
    bases.dedup();
    Ok(bases)
}

/// Whether the side has content that neither an ancestor nor the result has.
fn has_more(file: &Versions, side: Side, result: Option<Entry>) -> Result<bool> {
    let Some(source) = file.file.base.map(|row| &file.table.rows[row]) else { return Ok(true) };
    let known: Vec<Entry> =
        file.table.moved_ancestors(source)?.iter().copied().chain(result).collect();
    let version =
        file.sides[side.index()].filter(|own| known.iter().all(|entry| entry.id != own.id));
    let Some(version) = version else { return Ok(false) };
    let Some(text) = file.table.text(version)? else { return Ok(true) };
    let known =
        known.into_iter().map(|entry| file.content(Some(entry))).collect::<Result<Vec<_>>>()?;
    let known = line_set(&known);
    Ok(bare_lines(&text).any(|line| !known.contains(line)))
}
