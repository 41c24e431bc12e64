//! Wrong rows, gathered into distinct bugs.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use mergeproof_judge::{Reason, Shape};

use super::bug::{Bug, Standing};
use super::cause::{Cause, Causes, Sign, title};
use super::row::{FileVersions, Row};
use super::signature;

/// One known bug, or all of an engine's unmapped wrong rows that seem to have one cause.
pub struct DistinctBug {
    /// What [`DistinctBugs::add`] returned for its rows. The first stands for it.
    pub numbers: Vec<usize>,
    pub title: String,
    pub known: Option<Bug>,
    /// By the engine's label.
    pub sightings: BTreeMap<String, Sighting>,
    /// For a new one, its own faults, and then those that never came without it.
    pub faults: Vec<Faults>,
}

/// The faults of one cause.
pub struct Faults {
    cause: Cause,
    pub kinds: BTreeSet<String>,
    /// Regular expressions for their reasons.
    pub patterns: BTreeSet<String>,
    /// What they share. `None` if their rows were stored without shapes.
    pub shape: Option<Shape>,
}

impl Faults {
    pub fn title(&self) -> String {
        title(self.kinds.iter().map(String::as_str), self.shape.unwrap_or_default())
    }
}

pub struct Sighting {
    pub rows: usize,
    /// The id and the row of the smallest case.
    pub example_id: String,
    pub example: Row,
}

impl DistinctBug {
    pub fn standing(&self) -> Standing {
        self.known.as_ref().map_or(Standing::Bug, |bug| bug.standing)
    }

    pub fn rows(&self) -> usize {
        self.sightings.values().map(|sighting| sighting.rows).sum()
    }

    /// The engine's label and the sighting to show, which is the smallest.
    pub fn smallest(&self) -> (&String, &Sighting) {
        let size = |(_, it): &(_, &Sighting)| size(&it.example, self.known.as_ref());
        self.sightings.iter().rev().min_by_key(size).expect("a finding has a row")
    }

    fn sight(&mut self, label: String, new: Sighting) {
        let size = |it: &Sighting| (size(&it.example, self.known.as_ref()), it.example_id.clone());
        match self.sightings.entry(label) {
            Entry::Vacant(slot) => _ = slot.insert(new),
            Entry::Occupied(mut slot) => {
                let (old, rows) = (slot.get_mut(), new.rows);
                if size(&new) < size(old) {
                    *old = Sighting { rows: old.rows, ..new };
                }
                old.rows += rows;
            }
        }
    }

    /// The known bug's link, if a browser can follow it safely.
    pub fn web_link(&self) -> Option<&str> {
        let link = self.known.as_ref()?.link.as_deref()?;
        let is_web = link.starts_with("https://") || link.starts_with("http://");
        let is_plain = link.chars().all(|c| c.is_ascii_graphic() && !matches!(c, '<' | '>'));
        (is_web && is_plain).then_some(link)
    }
}

#[derive(Default)]
pub(super) struct DistinctBugs {
    /// By number. Until all rows are seen, there is one for each sign that leads a new row.
    found: Vec<DistinctBug>,
    known: BTreeMap<String, usize>,
    /// By the engine's name.
    new: BTreeMap<String, BTreeMap<Sign, Seen>>,
}

/// A sign that no bug explains.
struct Seen {
    patterns: BTreeSet<String>,
    has_shape: bool,
    /// The number of the rows that it leads, if it leads any.
    leads: Option<usize>,
    /// The number of the first row that had it.
    first_in: usize,
}

impl DistinctBugs {
    /// Adds a wrong row that maps to `bug`, and returns its number.
    pub fn add_known(&mut self, id: &str, row: &Row, bug: &Bug) -> usize {
        let number = *self.known.entry(bug.id.clone()).or_insert(self.found.len());
        self.add(number, id, row, Some(bug))
    }

    /// Adds one of which these reasons, given by their places, are not explained.
    pub fn add_new(&mut self, id: &str, row: &Row, unexplained: &[usize]) -> usize {
        let of_row = || Sign::of_words(signature::of(&row.reasons));
        let sign = |at: usize| {
            row.shapes.get(at).map_or_else(of_row, |it| Sign::new(&row.reasons[at], *it))
        };
        // A broken law says more than a broken expectation.
        let is_expectation = |at: &&usize| matches!(row.reasons[**at], Reason::Expectation { .. });
        let leading =
            unexplained.iter().min_by_key(is_expectation).map_or_else(of_row, |at| sign(*at));
        let signs = self.new.entry(row.engine.name.clone()).or_default();
        let number = signs.get(&leading).and_then(|it| it.leads).unwrap_or(self.found.len());
        let has_shape = !row.shapes.is_empty();
        let fresh = || Seen { patterns: BTreeSet::new(), has_shape, leads: None, first_in: number };
        signs.entry(leading.clone()).or_insert_with(fresh).leads = Some(number);
        for &at in unexplained {
            let sign = if at < row.shapes.len() { sign(at) } else { leading.clone() };
            signs
                .entry(sign)
                .or_insert_with(fresh)
                .patterns
                .insert(signature::pattern(&row.reasons[at]));
        }
        self.add(number, id, row, None)
    }

    fn add(&mut self, number: usize, id: &str, row: &Row, bug: Option<&Bug>) -> usize {
        if number == self.found.len() {
            let title = bug.map(|bug| bug.title.clone()).filter(|title| !title.is_empty());
            let title = title.unwrap_or_else(|| signature::of(&row.reasons));
            let (sightings, faults) = Default::default();
            self.found.push(DistinctBug {
                numbers: vec![number],
                title,
                known: bug.cloned(),
                sightings,
                faults,
            });
        }
        let sighting = Sighting { rows: 1, example_id: id.to_owned(), example: row.clone() };
        self.found[number].sight(row.engine.label(), sighting);
        number
    }

    /// New before known, bugs before the rest, and then those with the most rows first.
    pub fn finish(self) -> Vec<DistinctBug> {
        let mut found = self.found;
        self.new.into_values().for_each(|signs| join_by_cause(&mut found, signs));
        found.retain(|it| !it.numbers.is_empty());
        found.sort_by_cached_key(|it| {
            (it.known.is_some(), it.standing(), std::cmp::Reverse(it.rows()), it.title.clone())
        });
        found
    }
}

/// Moves the rows of each cause to one of its numbers, and leaves the others empty.
fn join_by_cause(found: &mut [DistinctBug], signs: BTreeMap<Sign, Seen>) {
    let mut causes = Causes::default();
    signs.keys().for_each(|sign| causes.add(sign));
    let (mut homes, mut moved) = (BTreeMap::new(), BTreeMap::new());
    let leaders = signs.iter().filter_map(|(sign, seen)| Some((causes.of(sign).0, seen.leads?)));
    for (cause, number) in leaders {
        let home = *homes.entry(cause).or_insert(number);
        moved.insert(number, home);
        if home != number {
            let sightings = std::mem::take(&mut found[number].sightings);
            sightings.into_iter().for_each(|(label, it)| found[home].sight(label, it));
            found[number].numbers.clear();
            found[home].numbers.push(number);
        }
    }
    let mut signs = Vec::from_iter(signs);
    signs.sort_by_key(|(_, seen)| seen.leads.is_none());
    for (sign, Seen { patterns, has_shape, first_in, .. }) in signs {
        let (cause, plainest) = causes.of(&sign);
        let bug = &mut found[*homes.entry(cause.clone()).or_insert(moved[&first_in])];
        let at = bug.faults.iter().position(|it| it.cause == cause).unwrap_or(bug.faults.len());
        if at == bug.faults.len() {
            let (kinds, patterns, shape) =
                (BTreeSet::new(), BTreeSet::new(), has_shape.then_some(plainest));
            bug.faults.push(Faults { cause, kinds, patterns, shape });
        }
        let faults = &mut bug.faults[at];
        faults.kinds.insert(sign.kind);
        faults.patterns.extend(patterns);
        faults.shape = faults.shape.map(|shared| shared & plainest);
        bug.title = bug.faults[0].title();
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
