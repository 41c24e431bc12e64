//! Brings known bugs up to date with a run. It changes no pattern and no scope.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use mergeproof_core::{Error, Result};
use mergeproof_judge::Reason;

use super::digest::{Digest, Recorded};
use super::distinct_bugs::DistinctBug;
use super::known_bugs::{Bug, KnownBugs, Pattern};
use super::row::Row;
use super::signature;
use super::summary::Summary;
use super::text::{one_line, rows};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unmapped {
    Draft,
    Leave,
}

/// The unmapped rows of one finding.
#[derive(Default)]
struct Draft {
    reasons: BTreeSet<String>,
    scenarios: BTreeSet<String>,
    pins: BTreeMap<String, BTreeSet<String>>,
}

/// Updates `known` from the runs, and returns a line for each change.
pub fn bless(known: &mut KnownBugs, runs: &[PathBuf], unmapped: Unmapped) -> Result<Vec<String>> {
    let mut drafts = BTreeMap::<usize, Draft>::new();
    let digest = Digest::of_runs(runs, known, Recorded::Ignore, |counted| {
        let row = &counted.row;
        let is_wanted = unmapped == Unmapped::Draft && row.known_bug.is_none();
        // No entry can explain a row that gives no reason.
        if let Some(finding) = counted.finding.filter(|_| is_wanted && !row.reasons.is_empty()) {
            let draft = drafts.entry(finding).or_default();
            draft.reasons.extend(row.reasons.iter().map(Reason::to_string));
            draft.scenarios.insert(row.scenario.clone());
            draft.pins.entry(row.engine.label()).or_default().insert(counted.id.clone());
        }
    })?;
    // Its pins would all seem to have vanished.
    if let Some(why) = digest.summary.unjudged_engines().next() {
        return Err(Error::Refused(why));
    }
    let repin = |bug| repin(bug, &digest.summary);
    let mut changes: Vec<_> = known.bugs.iter_mut().flat_map(repin).collect();
    let filed = known.bugs.len();
    for finding in &digest.findings {
        let Some(draft) = drafts.remove(&finding.number) else { continue };
        let bug = draft.into_bug(finding, &known.bugs, filed)?;
        changes.push(format!("{}: drafted for {}: {}", bug.id, rows(finding.rows()), bug.title));
        known.bugs.push(bug);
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

impl Draft {
    /// The entry explains these reasons in these scenarios, and nothing else. The first `filed`
    /// of `bugs` are those that were known before.
    fn into_bug(self, finding: &DistinctBug, bugs: &[Bug], filed: usize) -> Result<Bug> {
        let (_, smallest) = finding.smallest();
        let row = &smallest.example;
        let parts = known_parts(row, &bugs[..filed]);
        let title = match parts.len() {
            0 | 1 => finding.title.clone(),
            _ => format!("Known bugs in one merge: {}", Vec::from_iter(parts).join(" and ")),
        };
        let patterns: BTreeSet<_> =
            self.reasons.iter().map(|it| signature::exact_pattern(it)).collect();
        let patterns = patterns.into_iter().map(Pattern::try_from).collect::<Result<_, _>>();
        let too_long = |error| Error::Refused(format!("{}: {error}", smallest.example_id));
        let code = row.reasons.first().map(Reason::labelled_code).unwrap_or_default();
        Ok(Bug {
            id: free_id(&format!("{} {code}", row.engine.name), bugs),
            engines: vec![row.engine.name.clone()],
            title: format!("Draft: {title}"),
            repro: Some(smallest.example_id.clone()),
            reason_patterns: patterns.map_err(too_long)?,
            scenarios: self.scenarios,
            expected_rows: self.pins,
            ..Bug::default()
        })
    }
}

/// The bugs that together allow all of the row's reasons, or none if they do not.
fn known_parts<'a>(row: &Row, bugs: &'a [Bug]) -> BTreeSet<&'a str> {
    let applies = |bug: &&Bug| bug.affects(&(&row.engine).into()) && bug.covers(&row.scenario);
    let part =
        |reason: &Reason| bugs.iter().filter(applies).find(|bug| bug.allows(&reason.to_string()));
    let parts = row.reasons.iter().map(|reason| Some(part(reason)?.id.as_str()));
    parts.collect::<Option<_>>().unwrap_or_default()
}

fn free_id(words: &str, bugs: &[Bug]) -> String {
    let words = words.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let stem = words.collect::<Vec<_>>().join("-");
    let mut ids = (1..=bugs.len() + 1).map(|number| format!("{stem}-{number}"));
    ids.find(|id| bugs.iter().all(|bug| bug.id != *id)).expect("there are more ids than bugs")
}
