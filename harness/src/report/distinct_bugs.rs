//! Wrong rows, gathered into distinct bugs.

use std::collections::BTreeMap;

use super::known_bugs::Bug;
use super::row::{FileVersions, Row};
use super::signature;

/// One known bug, or all of an engine's unmapped wrong rows that share a signature.
pub struct DistinctBug {
    /// Its place in the order in which findings were met.
    pub number: usize,
    pub title: String,
    pub known: Option<Bug>,
    /// By the engine's label.
    pub sightings: BTreeMap<String, Sighting>,
}

pub struct Sighting {
    pub rows: usize,
    /// The id and the row of the smallest case.
    pub example_id: String,
    pub example: Row,
}

impl DistinctBug {
    pub fn rows(&self) -> usize {
        self.sightings.values().map(|sighting| sighting.rows).sum()
    }

    /// The engine's label and the sighting to show, which is the smallest.
    pub fn smallest(&self) -> (&String, &Sighting) {
        let size = |(_, it): &(_, &Sighting)| size(&it.example, self.known.as_ref());
        self.sightings.iter().rev().min_by_key(size).expect("a finding has a row")
    }

    /// The known bug's link, if a browser can follow it safely.
    pub fn web_link(&self) -> Option<&str> {
        let link = self.known.as_ref()?.link.as_deref()?;
        let is_web = link.starts_with("https://") || link.starts_with("http://");
        let is_plain = link.chars().all(|c| c.is_ascii_graphic() && !matches!(c, '<' | '>'));
        (is_web && is_plain).then_some(link)
    }
}

/// New bugs sort before known ones.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Key {
    New { engine: String, signature: String },
    Known { id: String },
}

#[derive(Default)]
pub(super) struct DistinctBugs(BTreeMap<Key, DistinctBug>);

impl DistinctBugs {
    /// Adds a wrong row, and returns the number of its finding.
    pub fn add(&mut self, id: &str, row: &Row, bug: Option<&Bug>) -> usize {
        let signature = || signature::of(&row.reasons);
        let key = match bug {
            Some(bug) => Key::Known { id: bug.id.clone() },
            None => Key::New { engine: row.engine.name.clone(), signature: signature() },
        };
        let number = self.0.len();
        let finding = self.0.entry(key).or_insert_with(|| {
            let title = bug.map(|bug| bug.title.clone()).filter(|title| !title.is_empty());
            let title = title.unwrap_or_else(signature);
            DistinctBug { number, title, known: bug.cloned(), sightings: BTreeMap::new() }
        });
        let first = || Sighting { rows: 0, example_id: id.to_owned(), example: row.clone() };
        let sighting = finding.sightings.entry(row.engine.label()).or_insert_with(first);
        sighting.rows += 1;
        if (size(row, bug), id) < (size(&sighting.example, bug), &sighting.example_id) {
            *sighting = Sighting { rows: sighting.rows, ..first() };
        }
        finding.number
    }

    /// New before known, and then those with the most rows first.
    pub fn finish(self) -> Vec<DistinctBug> {
        let mut findings: Vec<_> = self.0.into_values().collect();
        findings.sort_by_key(|it| (it.known.is_some(), std::cmp::Reverse(it.rows())));
        findings
    }
}

/// How much there is to read in a case. The row that a bug names as its repro comes first.
fn size(row: &Row, bug: Option<&Bug>) -> [usize; 3] {
    if bug.is_some_and(|bug| bug.repro.as_ref().is_some_and(|repro| *repro == row.id())) {
        return [0; 3];
    }
    let Some(evidence) = &row.evidence else { return [usize::MAX; 3] };
    let inputs = |file: &FileVersions| -> usize {
        [&file.base, &file.ours, &file.theirs].into_iter().flatten().map(|it| it.size).sum()
    };
    let parts = evidence.commits.len() + evidence.files.len() + row.reasons.len();
    [1 + usize::from(evidence.truncated), parts, evidence.files.iter().map(inputs).sum()]
}
