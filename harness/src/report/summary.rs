//! Counts per class, law rates and the state of each known bug.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use foldhash::HashMap;
use mergeproof_core::Result;
use mergeproof_judge::{Class, Reason};
use serde::Serialize;

use super::brief::Brief;
use super::bug::Bug;
use super::completeness::{Completeness, CutShort};
use super::known_bugs::KnownBugs;
use super::read::each_record;
use super::release::Release;
use super::row::{EVIDENCE_CLASS, Row, SCHEMA_VERSION};
use super::tally::{BugRows, RowReasons, Tally};
use super::text::one_line;

/// The group whose cases need a hosted merge.
const HOSTED: &str = "hosted";

pub(super) const NOTHING_JUDGED: &str =
    "no merge was judged; every row is unsupported or a harness error";

/// What does not fail a run.
#[derive(Clone, Copy, Default)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
pub struct Allowed {
    /// Exit with 0 if every wrong merge is a known bug
    #[cfg_attr(feature = "cli", arg(long = "allow-known-bugs", id = "allow-known-bugs"))]
    pub known_bugs: bool,
    /// Exit with 0 although the judge could not decide some merges
    #[cfg_attr(feature = "cli", arg(long = "allow-undecided"))]
    pub undecided: bool,
}

/// It displays as a table for a terminal.
#[derive(Clone, Debug, Serialize)]
pub struct Summary {
    pub merge_suite_schema_version: u32,
    pub evidence_class: &'static str,
    /// All engines together. With several engines, a row's id has its engine's label before it.
    #[serde(flatten)]
    pub total: Tally,
    /// Why each group was not run.
    pub groups_not_executed: BTreeMap<String, String>,
    /// The runs that lack some of their rows.
    pub runs_cut_short: Vec<CutShort>,
    /// By `name@version`.
    pub engines: BTreeMap<String, Tally>,
}

impl Summary {
    /// Summarises a past run, mapping its rows to `known` anew.
    pub fn of_run(run: &Path, known: &KnownBugs) -> Result<Self> {
        let mut summarizer = Summarizer::new(known);
        each_record(&[run], |record| {
            summarizer.add_brief(&record.brief);
            Ok(())
        })?;
        Ok(summarizer.finish())
    }

    /// Whether a row is wrong, a harness error or undecided.
    pub fn failed(&self, allowed: Allowed) -> bool {
        self.has_wrong_rows(allowed.known_bugs)
            || !self.total.harness_error_rows.is_empty()
            || !(allowed.undecided || self.total.undecided_rows.is_empty())
    }

    pub fn has_wrong_rows(&self, allow_known_bugs: bool) -> bool {
        !self.total.engine_wrong_unmapped_rows.is_empty()
            || (!allow_known_bugs && self.total.count(Class::EngineWrong) > 0)
    }

    /// Why finding nothing wrong would not make this a success.
    pub fn inconclusive(&self) -> Option<String> {
        self.unjudged_engines()
            .next()
            .or_else(|| self.runs_cut_short.first().map(|cut| one_line(&cut.to_string())))
    }

    /// A sentence for each engine that has rows and no verdict.
    pub fn unjudged_engines(&self) -> impl Iterator<Item = String> {
        let unjudged = self.engines.iter().filter(|(_, tally)| tally.judged() == 0);
        unjudged.map(|(label, _)| one_line(&format!("{label}: {NOTHING_JUDGED}")))
    }
}

/// Takes rows one at a time, and keeps none but the ids of those worth naming.
pub struct Summarizer<'a> {
    known: &'a KnownBugs,
    engines: Vec<EngineRows<'a>>,
    pub completeness: Completeness,
    groups_not_executed: BTreeMap<String, String>,
}

struct EngineRows<'a> {
    release: Release<'static>,
    tally: Tally,
    /// The bugs that expect each pinned row.
    pins: HashMap<&'a str, Vec<&'a str>>,
}

impl<'a> Summarizer<'a> {
    pub fn new(known: &'a KnownBugs) -> Self {
        Self {
            known,
            engines: Vec::new(),
            completeness: Completeness::default(),
            groups_not_executed: BTreeMap::new(),
        }
    }

    pub fn add(&mut self, row: &Row) {
        self.add_brief(&row.into());
    }

    pub fn add_brief(&mut self, row: &Brief) {
        self.completeness.add(row);
        self.add_mapped(row, self.known.explaining(row));
    }

    pub(super) fn add_mapped(&mut self, row: &Brief, bug: Option<&Bug>) {
        let seen = self.engines.iter().position(|engine| engine.release == row.engine);
        let index = seen.unwrap_or_else(|| {
            self.engines.push(EngineRows::new(&row.engine, self.known));
            self.engines.len() - 1
        });
        self.engines[index].add(row, bug);
    }

    pub fn skipped_group(&mut self, group: impl Into<String>, reason: impl Into<String>) {
        self.groups_not_executed.insert(group.into(), reason.into());
    }

    pub fn finish(self) -> Summary {
        let labelled = |engine: EngineRows| (engine.release.to_string(), engine.tally);
        let mut engines: BTreeMap<_, _> = self.engines.into_iter().map(labelled).collect();
        let several = engines.len() > 1;
        let mut total = Tally::default();
        for (label, tally) in &mut engines {
            tally.settle();
            total.absorb(tally, &if several { format!("{label} ") } else { String::new() });
        }
        total.settle();
        Summary {
            merge_suite_schema_version: SCHEMA_VERSION,
            evidence_class: EVIDENCE_CLASS,
            total,
            groups_not_executed: self.groups_not_executed,
            runs_cut_short: self.completeness.cut_short(),
            engines,
        }
    }
}

impl<'a> EngineRows<'a> {
    fn new(release: &Release, known: &'a KnownBugs) -> Self {
        let mut tally = Tally::default();
        let mut pins = HashMap::<_, Vec<_>>::default();
        for bug in known.bugs.iter().filter(|bug| bug.is_filed_under(release)) {
            let (pinned_on, rows) = bug.nearest_pins(release).unzip();
            for row in rows.into_iter().flatten() {
                pins.entry(row.as_str()).or_default().push(bug.id.as_str());
            }
            let state = BugRows {
                title: bug.title.clone(),
                pinned_on: pinned_on.into_iter().cloned().collect(),
                pins: rows.map_or(0, BTreeSet::len),
                ..BugRows::default()
            };
            tally.known_bugs.insert(bug.id.clone(), state);
        }
        Self { release: release.owned(), tally, pins }
    }

    fn add(&mut self, row: &Brief, bug: Option<&Bug>) {
        let (tally, id) = (&mut self.tally, row.id());
        tally.count_row(row);
        let noted = || RowReasons { row: id.clone(), reasons: row.reasons.to_vec() };
        if row.oracle_suspect {
            tally.oracle_suspect_rows.push(id.clone());
        }
        match row.class {
            Class::EngineWrong if bug.is_none() => tally.engine_wrong_unmapped_rows.push(noted()),
            Class::EngineUnsupported if row.group == HOSTED => {
                tally.phase2_specs_not_executed.push(noted());
            }
            // The engine was not measured, so a pin has not vanished.
            Class::HarnessError if Reason::are_undecided(&row.reasons) => {
                return tally.undecided_rows.push(noted());
            }
            Class::HarnessError => return tally.harness_error_rows.push(noted()),
            _ => {}
        }
        let expected = self.pins.get(id.as_str()).map_or(&[][..], Vec::as_slice);
        let found = bug.map(|bug| bug.id.as_str());
        for &missed in expected.iter().filter(|&&bug| Some(bug) != found) {
            tally.bug(missed).vanished_rows.push(id.clone());
        }
        if let Some(found) = found {
            if !expected.contains(&found) {
                tally.bug(found).new_rows.push(id.clone());
            }
            tally.bug(found).rows.push(id);
        }
    }
}
