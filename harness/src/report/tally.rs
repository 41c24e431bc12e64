//! The figures of a summary, for one engine or for all.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use mergeproof_judge::{Class, Laws, Reason};
use serde::Serialize;

use super::brief::Brief;

#[derive(Clone, Debug, Serialize)]
pub struct Tally {
    pub rows: usize,
    pub classes: BTreeMap<Class, usize>,
    /// In the order of [`LAWS`].
    #[serde(serialize_with = "by_law")]
    pub laws: [Rate; LAWS.len()],
    pub known_bugs: BTreeMap<String, BugRows>,
    pub engine_wrong_unmapped_rows: Vec<RowReasons>,
    pub harness_error_rows: Vec<RowReasons>,
    /// Harness errors of another kind: the judge could neither explain nor refute the result.
    pub undecided_rows: Vec<RowReasons>,
    pub oracle_suspect_rows: Vec<String>,
    /// Cases that need a hosted merge which the engine does not offer. They are never passes.
    pub phase2_specs_not_executed: Vec<RowReasons>,
}

pub struct Law {
    pub name: &'static str,
    pub value: fn(&Laws) -> Option<bool>,
    /// The value that a good engine has.
    pub wanted: bool,
}

macro_rules! law {
    ($name:ident, $wanted:literal) => {
        Law { name: stringify!($name), value: |laws| laws.$name, wanted: $wanted }
    };
}

pub const LAWS: [Law; 9] = [
    law!(no_lost_change, true),
    law!(symmetric, true),
    law!(idempotent, true),
    law!(prediction_agrees, true),
    law!(conflicts_keep_content, true),
    law!(bystanders_untouched, true),
    law!(no_silent_revert, true),
    law!(false_conflict, false),
    law!(missed_conflict, false),
];

fn by_law<S: serde::Serializer>(rates: &[Rate], out: S) -> Result<S::Ok, S::Error> {
    out.collect_map(LAWS.iter().map(|law| law.name).zip(rates))
}

/// How often a law was true, of the rows where it was measured.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Rate {
    #[serde(rename = "true")]
    pub held: usize,
    pub measured: usize,
    pub rate: Option<f64>,
}

impl fmt::Display for Rate {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Some(rate) = self.rate else { return out.write_str("not measured") };
        // Rounding must not show an exception as none.
        let exact = self.held == 0 || self.held == self.measured;
        let percent = if exact { rate * 100.0 } else { (rate * 100.0).clamp(0.1, 99.9) };
        write!(out, "{percent:.1}% ({}/{})", self.held, self.measured)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct RowReasons {
    pub row: String,
    pub reasons: Vec<Reason>,
}

/// A known bug's rows in this run, beside its pins.
#[derive(Clone, Debug, Default, Serialize)]
pub struct BugRows {
    pub title: String,
    /// `null` if the run executed none of the bug's pins and did not meet it elsewhere.
    pub status: Option<Status>,
    /// The releases whose pins the run is compared with.
    pub pinned_on: BTreeSet<String>,
    /// How many rows they pin, executed or not.
    pub pins: usize,
    pub rows: Vec<String>,
    pub new_rows: Vec<String>,
    /// Pinned rows that were executed and do not show the bug.
    pub vanished_rows: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Status {
    #[serde(rename = "reproduced as pinned")]
    AsPinned,
    #[serde(rename = "changed")]
    Changed,
    #[serde(rename = "NOT reproduced (fixed?)")]
    NotReproduced,
}

impl fmt::Display for Status {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(out)
    }
}

impl BugRows {
    fn settle(&mut self) {
        for rows in [&mut self.rows, &mut self.new_rows, &mut self.vanished_rows] {
            rows.sort_unstable();
        }
        let as_pinned = self.new_rows.is_empty() && self.vanished_rows.is_empty();
        self.status = match (self.rows.is_empty(), as_pinned) {
            (true, true) => None,
            (true, false) => Some(Status::NotReproduced),
            (false, true) => Some(Status::AsPinned),
            (false, false) => Some(Status::Changed),
        };
    }

    /// The status, with the counts that explain it.
    pub fn describe(&self) -> String {
        let Some(status) = self.status else { return "not executed".into() };
        let counts = [(&self.new_rows, "new"), (&self.vanished_rows, "vanished")];
        let counts = counts.iter().filter(|(rows, _)| !rows.is_empty());
        counts
            .fold(status.to_string(), |text, (rows, what)| format!("{text}, {} {what}", rows.len()))
    }
}

impl Default for Tally {
    fn default() -> Self {
        Self {
            rows: 0,
            classes: Class::ALL.map(|class| (class, 0)).into(),
            laws: Default::default(),
            known_bugs: BTreeMap::new(),
            engine_wrong_unmapped_rows: Vec::new(),
            harness_error_rows: Vec::new(),
            undecided_rows: Vec::new(),
            oracle_suspect_rows: Vec::new(),
            phase2_specs_not_executed: Vec::new(),
        }
    }
}

impl Tally {
    pub fn count(&self, class: Class) -> usize {
        self.classes[&class]
    }

    /// The rows whose result came before the judge.
    pub fn judged(&self) -> usize {
        let verdicts = self.classes.iter().filter(|(class, _)| class.is_verdict());
        verdicts.map(|(_, count)| count).sum::<usize>() + self.undecided_rows.len()
    }

    pub(super) fn count_row(&mut self, row: &Brief) {
        self.rows += 1;
        *self.classes.entry(row.class).or_default() += 1;
        for (law, rate) in LAWS.iter().zip(&mut self.laws) {
            let value = (law.value)(&row.laws);
            rate.measured += usize::from(value.is_some());
            rate.held += usize::from(value == Some(true));
        }
    }

    pub(super) fn bug(&mut self, id: &str) -> &mut BugRows {
        self.known_bugs.entry(id.to_owned()).or_default()
    }

    /// Works out rates and statuses, and sorts, so that the order of rows does not show.
    pub(super) fn settle(&mut self) {
        for law in &mut self.laws {
            law.rate = (law.measured > 0).then(|| law.held as f64 / law.measured as f64);
        }
        self.known_bugs.values_mut().for_each(BugRows::settle);
        self.engine_wrong_unmapped_rows.sort_unstable();
        self.harness_error_rows.sort_unstable();
        self.undecided_rows.sort_unstable();
        self.oracle_suspect_rows.sort_unstable();
        self.phase2_specs_not_executed.sort_unstable();
    }

    /// Adds `other`, with `prefix` before the id of each of its rows.
    pub(super) fn absorb(&mut self, other: &Self, prefix: &str) {
        let named = |row: &String| format!("{prefix}{row}");
        let noted =
            |it: &RowReasons| RowReasons { row: named(&it.row), reasons: it.reasons.clone() };
        self.rows += other.rows;
        self.classes.iter_mut().for_each(|(class, count)| *count += other.count(*class));
        for (sum, rate) in self.laws.iter_mut().zip(&other.laws) {
            sum.held += rate.held;
            sum.measured += rate.measured;
        }
        for (id, bug) in &other.known_bugs {
            let sum = self.bug(id);
            sum.title.clone_from(&bug.title);
            sum.pinned_on.extend(bug.pinned_on.iter().cloned());
            sum.pins += bug.pins;
            sum.rows.extend(bug.rows.iter().map(named));
            sum.new_rows.extend(bug.new_rows.iter().map(named));
            sum.vanished_rows.extend(bug.vanished_rows.iter().map(named));
        }
        self.engine_wrong_unmapped_rows.extend(other.engine_wrong_unmapped_rows.iter().map(noted));
        self.harness_error_rows.extend(other.harness_error_rows.iter().map(noted));
        self.undecided_rows.extend(other.undecided_rows.iter().map(noted));
        self.oracle_suspect_rows.extend(other.oracle_suspect_rows.iter().map(named));
        self.phase2_specs_not_executed.extend(other.phase2_specs_not_executed.iter().map(noted));
    }
}
