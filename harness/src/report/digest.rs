//! One pass over run files, which yields what every kind of report is made from.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use mergeproof_core::Result;
use mergeproof_judge::Class;

use super::bug::Bug;
use super::coverage::Coverage;
use super::distinct_bugs::{DistinctBug, DistinctBugs};
use super::known_bugs::KnownBugs;
use super::read::each_record;
use super::row::Row;
use super::summary::{NOTHING_JUDGED, Summarizer, Summary};
use super::text::one_line;

pub struct Digest {
    pub summary: Summary,
    pub findings: Vec<DistinctBug>,
    /// By the engine's label.
    pub coverage: BTreeMap<String, Coverage>,
    /// The versions of Git that served as the oracle.
    pub oracles: BTreeSet<String>,
}

/// What to do with a wrong row whose `known_bug` is not among the known bugs at hand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Recorded {
    /// Its run had a file of its own, so the row stays mapped.
    Trust,
    Ignore,
}

/// A row that counts, with `known_bug` brought up to date.
pub struct Counted {
    pub id: String,
    pub row: Row,
    /// For a wrong row, one of its [`DistinctBug::numbers`].
    pub finding: Option<usize>,
}

impl Digest {
    /// Calls `visit` for each row that is not a repeat.
    pub fn of_runs(
        runs: &[PathBuf],
        known: &KnownBugs,
        recorded: Recorded,
        mut visit: impl FnMut(&Counted),
    ) -> Result<Self> {
        let mut summarizer = Summarizer::new(known);
        let mut findings = DistinctBugs::default();
        let mut coverage = BTreeMap::<_, Coverage>::new();
        let mut oracles = BTreeSet::new();
        each_record(runs, |record| {
            let (brief, id) = (&record.brief, record.brief.id());
            summarizer.completeness.add(brief);
            if !coverage.entry(brief.engine.to_string()).or_default().add(&id, brief) {
                return Ok(());
            }
            let mut row = record.row()?;
            let is_wrong = row.class == Class::EngineWrong;
            let trusted = row.known_bug.take().filter(|_| is_wrong && recorded == Recorded::Trust);
            let foreign = trusted.filter(|id| known.bugs.iter().all(|bug| bug.id != *id));
            let foreign = foreign.map(|id| Bug { id, ..Bug::default() });
            let bug = foreign.as_ref().or_else(|| known.explaining(brief));
            summarizer.add_mapped(brief, bug);
            row.known_bug = bug.map(|bug| bug.id.clone());
            oracles.insert(row.git.version.clone());
            let finding = is_wrong.then(|| match bug {
                Some(bug) => findings.add_known(&id, &row, known.cause_of(bug)),
                None => {
                    let bugs = known.for_each_reason(brief).into_iter().enumerate();
                    let unexplained = bugs.filter(|(_, bug)| bug.is_none()).map(|(at, _)| at);
                    findings.add_new(&id, &row, &Vec::from_iter(unexplained))
                }
            });
            visit(&Counted { id, row, finding });
            Ok(())
        })?;
        oracles.remove("");
        Ok(Self { summary: summarizer.finish(), findings: findings.finish(), coverage, oracles })
    }

    /// Missing and doubled rows, a sentence each.
    pub fn warnings(&self) -> Vec<String> {
        self.coverage.keys().flat_map(|label| self.warnings_for(label)).collect()
    }

    pub fn warnings_for(&self, label: &str) -> impl Iterator<Item = String> {
        let sentences = self.gaps(label).chain(self.coverage[label].repeats());
        sentences.map(move |sentence| one_line(&format!("{label}: {sentence}")))
    }

    /// A sentence for each reason why the engine's rows say less than they were meant to.
    pub fn gaps(&self, label: &str) -> impl Iterator<Item = String> {
        let cut = self
            .summary
            .runs_cut_short
            .iter()
            .filter(move |run| run.engines.iter().any(|it| it == label));
        let unjudged =
            (self.summary.engines[label].judged() == 0).then(|| NOTHING_JUDGED.to_owned());
        self.coverage[label].shards.missing().chain(cut.map(ToString::to_string)).chain(unjudged)
    }

    /// For each number that a row was given, the one that stands for its bug.
    pub fn bug_numbers(&self) -> BTreeMap<usize, usize> {
        let of_bug =
            |it: &DistinctBug| Vec::from_iter(it.numbers.iter().map(|own| (*own, it.numbers[0])));
        self.findings.iter().flat_map(of_bug).collect()
    }

    pub fn oracle_versions(&self) -> String {
        Vec::from_iter(self.oracles.iter().map(String::as_str)).join(" and ")
    }

    /// How many distinct bugs there are, in words.
    pub fn headline(&self) -> String {
        let new = self.findings.iter().filter(|finding| finding.known.is_none()).count();
        let judged = self.summary.total.judged();
        let undecided = self.summary.total.undecided_rows.len();
        let has_gaps = self.coverage.keys().any(|label| self.gaps(label).next().is_some());
        let bugs = self.findings.iter().filter(|it| it.standing().is_bug()).count();
        let others = match self.findings.len() - bugs {
            0 => String::new(),
            count => format!("; {count} known upstream, deliberate or a difference"),
        };
        match bugs {
            0 if !others.is_empty() => format!("No bug{others}"),
            0 if judged == 0 => "No merge was judged".to_owned(),
            0 if has_gaps => format!("Incomplete, with nothing wrong among {judged} judged"),
            0 if undecided > 0 => format!("No wrong merge found, and {undecided} undecided"),
            0 => "No wrong merge".to_owned(),
            1 => format!("1 distinct bug, {}{others}", if new == 1 { "new" } else { "known" }),
            all => format!("{all} distinct bugs, {new} new{others}"),
        }
    }

    /// The label, id and description of each known bug whose pinned rows no longer all show it.
    pub fn vanished(&self) -> Vec<(&String, &String, String)> {
        let bugs = self.summary.engines.iter().flat_map(|(label, tally)| {
            let bugs = tally.known_bugs.iter().filter(|(_, bug)| !bug.vanished_rows.is_empty());
            bugs.map(move |(id, bug)| (label, id, bug.describe()))
        });
        bugs.collect()
    }
}
