//! Brings known bugs up to date with a run. It changes no pattern and no scope.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use mergeproof_core::{Error, Result};

use super::bug::{Bug, Pattern};
use super::digest::{Digest, Recorded};
use super::distinct_bugs::DistinctBug;
use super::known_bugs::KnownBugs;
use super::read::each_record;
use super::summary::Summary;
use super::text::{one_line, rows};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unmapped {
    Draft,
    Leave,
}

/// A wrong row of no known bug.
struct Unknown {
    label: String,
    id: String,
    scenario: String,
}

/// Updates `known` from the runs, and returns a line for each change.
pub fn bless(known: &mut KnownBugs, runs: &[PathBuf], unmapped: Unmapped) -> Result<Vec<String>> {
    let mut unknown = BTreeMap::<usize, Vec<Unknown>>::new();
    let digest = Digest::of_runs(runs, known, Recorded::Ignore, |counted| {
        let row = &counted.row;
        let is_wanted = unmapped == Unmapped::Draft && row.known_bug.is_none();
        // No entry can explain a row that gives no reason.
        if let Some(finding) = counted.finding.filter(|_| is_wanted && !row.reasons.is_empty()) {
            let (label, id, scenario) =
                (row.engine.label(), counted.id.clone(), row.scenario.clone());
            unknown.entry(finding).or_default().push(Unknown { label, id, scenario });
        }
    })?;
    // Its pins would all seem to have vanished.
    if let Some(why) = digest.summary.unjudged_engines().next() {
        return Err(Error::Refused(why));
    }
    let repin = |bug| repin(bug, &digest.summary);
    let mut changes: Vec<_> = known.bugs.iter_mut().flat_map(repin).collect();
    for finding in &digest.findings {
        let unknown =
            Vec::from_iter(finding.numbers.iter().filter_map(|it| unknown.get(it)).flatten());
        if !unknown.is_empty() {
            let id = draft(finding, &unknown, &mut known.bugs)?;
            changes.push(format!("{id}: drafted for {}: {}", rows(finding.rows()), finding.title));
        }
    }
    Ok(changes.iter().map(|change| one_line(change)).collect())
}

/// Pins the rows that show the bug and drops those that ran without it. The rest stay.
fn repin(bug: &mut Bug, summary: &Summary) -> Vec<String> {
    let mut changes = Vec::new();
    for (label, tally) in &summary.engines {
        let Some(seen) = tally.known_bugs.get(&bug.id) else { continue };
        let before = bug.expected_rows.remove(label).unwrap_or_default();
        let kept = before.iter().filter(|row| seen.vanished_rows.binary_search(row).is_err());
        let after: BTreeSet<_> = kept.chain(&seen.rows).cloned().collect();
        if after != before {
            let (more, fewer) = (after.difference(&before), before.difference(&after));
            let (more, fewer) = (more.count(), fewer.count());
            changes.push(format!("{} on {label}: {more} pinned, {fewer} unpinned", bug.id));
        }
        if !after.is_empty() {
            bug.expected_rows.insert(label.clone(), after);
        }
    }
    changes
}

/// Adds an entry for each of the finding's causes. The first has the pins, and its id is returned.
fn draft(finding: &DistinctBug, rows: &[&Unknown], bugs: &mut Vec<Bug>) -> Result<String> {
    let (_, smallest) = finding.smallest();
    let (engine, first) = (&smallest.example.engine.name, bugs.len());
    for faults in &finding.faults {
        let code = faults.kinds.first().and_then(|it| it.split(':').next()).unwrap_or_default();
        let patterns = faults.patterns.iter().cloned().map(Pattern::try_from);
        let too_long = |error| Error::Refused(format!("{}: {error}", smallest.example_id));
        let scenarios = rows.iter().map(|row| row.scenario.clone());
        bugs.push(Bug {
            id: free_id(&format!("{engine} {code}"), bugs),
            engines: vec![engine.clone()],
            title: format!("Draft: {}", faults.title()),
            same_as: bugs.get(first).map(|it| it.id.clone()),
            repro: Some(smallest.example_id.clone()),
            reason_patterns: patterns.collect::<Result<_, _>>().map_err(too_long)?,
            shapes: Vec::from_iter(faults.shape),
            scenarios: if faults.shape.is_some() { BTreeSet::new() } else { scenarios.collect() },
            ..Bug::default()
        });
    }
    for row in rows {
        bugs[first].expected_rows.entry(row.label.clone()).or_default().insert(row.id.clone());
    }
    Ok(bugs[first].id.clone())
}

fn free_id(words: &str, bugs: &[Bug]) -> String {
    let words = words.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let stem = words.collect::<Vec<_>>().join("-");
    let mut ids = (1..=bugs.len() + 1).map(|number| format!("{stem}-{number}"));
    ids.find(|id| bugs.iter().all(|bug| bug.id != *id)).expect("there are more ids than bugs")
}

/// The built-in entries of the engines that these runs have.
pub fn built_in_for(runs: &[PathBuf]) -> Result<KnownBugs> {
    let mut engines = Vec::new();
    each_record(runs, |record| {
        let engine = record.brief.engine.owned();
        engines.extend((!engines.contains(&engine)).then_some(engine));
        Ok(())
    })?;
    Ok(KnownBugs::embedded().of_engines(&engines))
}
