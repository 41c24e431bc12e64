//! What went wrong in a case, without the particulars that shrinking may change.

use std::collections::BTreeSet;

use mergeproof_core::{Failure, Identity};
use mergeproof_judge::{Class, Reason};
use serde::Serialize;

use crate::report::brief::Brief;
use crate::report::cause::Sign;
use crate::report::known_bugs::KnownBugs;
use crate::report::signature;
use crate::run::{Judged, Trial};

/// In the order of their importance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Category {
    Wrong,
    HarnessError,
    Undecided,
    /// Git, as the oracle, lost work or died.
    OracleSuspect,
    FalseConflict,
    MissedConflict,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Symptom {
    pub category: Category,
    /// The id of the known bug that explains it.
    pub known_bug: Option<String>,
    pub sign: Sign,
}

/// Reads symptoms from the trials of one engine.
#[derive(Clone, Copy)]
pub struct Triage<'a> {
    pub engine: &'a Identity,
    pub known_bugs: &'a KnownBugs,
}

impl Triage<'_> {
    /// Everything that the trial shows for its first engine.
    pub fn symptoms(&self, trial: &Trial) -> BTreeSet<Symptom> {
        let verdict = &trial.judged[0].verdict;
        let one =
            |category, kind| Symptom { category, known_bug: None, sign: Sign::of_words(kind) };
        let all = |category, reasons: &[Reason]| {
            reasons.iter().map(|it| one(category, signature::kind(it))).collect()
        };
        match (verdict.class, &trial.git) {
            (Class::EngineWrong, _) => self.of_wrong(trial, &trial.judged[0]),
            _ if Reason::are_undecided(&verdict.reasons) => {
                all(Category::Undecided, &verdict.reasons)
            }
            (_, Err(Failure::Engine(cause))) => {
                all(Category::OracleSuspect, &[Reason::EngineError(cause.clone())])
            }
            (Class::HarnessError, _) => all(Category::HarnessError, &verdict.reasons),
            (_, Ok(git)) if !git.findings().is_empty() => all(
                Category::OracleSuspect,
                &Vec::from_iter(git.findings().iter().map(|it| it.reason())),
            ),
            _ if verdict.laws.false_conflict == Some(true) => {
                [one(Category::FalseConflict, "false_conflict".into())].into()
            }
            _ if verdict.laws.missed_conflict == Some(true) => {
                [one(Category::MissedConflict, "missed_conflict".into())].into()
            }
            _ => BTreeSet::new(),
        }
    }

    fn of_wrong(
        &self,
        trial: &Trial,
        Judged { verdict, shapes, .. }: &Judged,
    ) -> BTreeSet<Symptom> {
        let row = Brief::of_wrong(self.engine, &trial.case.id, &verdict.reasons, shapes);
        let bugs = self.known_bugs.for_each_reason(&row);
        // Shrinking keeps no expectation, so a broken law is the better handle.
        let is_handle = |reason: &Reason| {
            verdict.findings().is_empty() || !matches!(reason, Reason::Expectation { .. })
        };
        let reasons = verdict.reasons.iter().enumerate().filter(|(_, it)| is_handle(it));
        let symptom = |(at, reason): (usize, _)| Symptom {
            category: Category::Wrong,
            known_bug: bugs[at].map(|bug| bug.id.clone()),
            sign: Sign::new(reason, shapes.get(at).copied().unwrap_or_default()),
        };
        reasons.map(symptom).collect()
    }
}

impl Symptom {
    /// Whether `other` is the same fault in a case that has no trait more.
    pub fn reduces_to(&self, other: &Self) -> bool {
        self.family() == other.family() && other.sign.shape.is_within(self.sign.shape)
    }

    /// All of it but its shape.
    pub fn family(&self) -> (Category, Option<&str>, &str) {
        (self.category, self.known_bug.as_deref(), &self.sign.kind)
    }

    /// What the trial shows of this symptom, in words.
    pub fn explained(&self, trial: &Trial) -> Vec<String> {
        let verdict = &trial.judged[0].verdict;
        match (self.category, &trial.git) {
            (Category::OracleSuspect, Ok(git)) => {
                git.suspicions.iter().map(|it| format!("in Git's result, {it}")).collect()
            }
            (Category::OracleSuspect, Err(failure)) => vec![failure.to_string()],
            _ => {
                let is_worded = |it: &&Reason| {
                    matches!(it, Reason::Flaw { .. }) && !verdict.findings().is_empty()
                };
                let others =
                    verdict.reasons.iter().filter(|it| !is_worded(it)).map(Reason::to_string);
                others.chain(verdict.findings().iter().map(ToString::to_string)).collect()
            }
        }
    }
}
