//! Findings that may come from our merge of several bases, and not from the engine.
//!
//! Engines merge the bases with their own diffs and renames, and show no one the result. Where that
//! may differ from ours, and Git's independent merge gives the same file, nothing is proved.

use mergeproof_core::Result;

use crate::finding::{Finding, Flaw};
use crate::table::Table;
use crate::text;

pub fn may_excuse(table: &Table, finding: &Finding) -> Result<bool> {
    let Some(row) = table.find(&finding.path).map(|at| &table.rows[at]) else { return Ok(false) };
    let is_in_doubt =
        !row.has_certain_base() || table.merge.ancestry.renames.paths().next().is_some();
    // No base excuses these, nor a change to a file on which the sides agree.
    let is_plain = matches!(finding.flaw, Flaw::Markers { .. })
        || (matches!(finding.flaw, Flaw::ResolutionLost(_)) && row.base.is_disputed())
        || (row.sides[0].is_some() && row.sides[0] == row.sides[1]);
    let git =
        row.git.filter(|git| is_in_doubt && !is_plain && git.conflicts == row.is_conflicted());
    let Some(git) = git else { return Ok(false) };
    let Some((own, gits)) = row.result.zip(git.entry) else { return Ok(row.result == git.entry) };
    let texts = [table.store.content(own)?, table.store.content(gits)?];
    Ok(own.mode == gits.mode && text::read_alike([&texts[0], &texts[1]], &[], table.merge.labels))
}
