//! What went wrong in a case, without the particulars that shrinking may change.

use std::collections::BTreeSet;
use std::fmt;

use mergeproof_core::Failure;
use mergeproof_judge::{Class, Finding, FlawCode, Reason};
use serde::Serialize;

use crate::report::signature;
use crate::run::Trial;

const WORDS_KEPT: usize = 14;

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

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Symptom {
    pub category: Category,
    pub kind: String,
    /// Whether the kind says where the engine failed, so that no more is needed to tell this bug
    /// from others.
    #[serde(skip)]
    pub is_self_explaining: bool,
}

impl Symptom {
    /// Everything that the trial shows for its first engine.
    pub fn all_in(trial: &Trial) -> BTreeSet<Self> {
        let verdict = &trial.judged[0].verdict;
        let all = |category, reasons: &[Reason]| {
            reasons.iter().map(|it| Self::new(category, it)).collect()
        };
        let flaws = |findings: &[Finding]| Vec::from_iter(findings.iter().map(Finding::reason));
        match (verdict.class, &trial.git) {
            // A failed merge's broken invariants are its consequences, not further bugs.
            (Class::EngineWrong, _) if trial.judged[0].attempt.result.is_err() => {
                all(Category::Wrong, &verdict.reasons[..1])
            }
            (Class::EngineWrong, _) => {
                // Shrinking keeps no expectation, so a broken law is the better handle.
                let is_handle = |reason: &&Reason| {
                    verdict.findings().is_empty() || !matches!(reason, Reason::Expectation { .. })
                };
                all(
                    Category::Wrong,
                    &Vec::from_iter(verdict.reasons.iter().filter(is_handle).cloned()),
                )
            }
            _ if Reason::are_undecided(&verdict.reasons) => {
                all(Category::Undecided, &verdict.reasons)
            }
            (_, Err(Failure::Engine(cause))) => {
                all(Category::OracleSuspect, &[Reason::EngineError(cause.clone())])
            }
            (Class::HarnessError, _) => all(Category::HarnessError, &verdict.reasons),
            (_, Ok(git)) if !git.findings().is_empty() => {
                all(Category::OracleSuspect, &flaws(git.findings()))
            }
            _ if verdict.laws.false_conflict == Some(true) => {
                [Self::of_law(Category::FalseConflict, "false_conflict")].into()
            }
            _ if verdict.laws.missed_conflict == Some(true) => {
                [Self::of_law(Category::MissedConflict, "missed_conflict")].into()
            }
            _ => BTreeSet::new(),
        }
    }

    fn new(category: Category, reason: &Reason) -> Self {
        let kind = match reason {
            // Markers are one bug, whatever kind of file they land in.
            Reason::Flaw { kind, .. }
                if matches!(
                    kind.code,
                    FlawCode::Markers | FlawCode::MarkersWithoutFinalNewline
                ) =>
            {
                reason.code().to_owned()
            }
            // A message's numbers and one-letter names are particulars too.
            Reason::EngineError(message) => {
                let gist = signature::gist(message);
                let words = gist.split(|c: char| !c.is_alphabetic() && c != '_');
                let words: Vec<_> = words.filter(|word| word.len() > 1).take(WORDS_KEPT).collect();
                format!("{}: {}", reason.code(), words.join(" "))
            }
            _ => signature::kind(reason),
        };
        Self { category, kind, is_self_explaining: matches!(reason, Reason::EngineError(_)) }
    }

    fn of_law(category: Category, law: &str) -> Self {
        Self { category, kind: law.to_owned(), is_self_explaining: true }
    }

    /// What the trial shows of this symptom, in words.
    pub fn explained(&self, trial: &Trial) -> Vec<String> {
        let verdict = &trial.judged[0].verdict;
        match (self.category, &trial.git) {
            (Category::OracleSuspect, Ok(git)) => {
                git.suspicions.iter().map(|it| format!("in Git's result, {it}")).collect()
            }
            (Category::OracleSuspect, Err(failure)) => vec![failure.to_string()],
            _ if verdict.findings().is_empty() => {
                verdict.reasons.iter().map(Reason::to_string).collect()
            }
            _ => verdict.findings().iter().map(ToString::to_string).collect(),
        }
    }
}

impl fmt::Display for Symptom {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.kind)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kind_ignores_paths_and_numbers() {
        let kind = |reason: &str| Symptom::new(Category::Wrong, &reason.into()).kind;
        assert_eq!(kind("lost_change:added_file:a/b:c"), "lost_change:added_file");
        let reasons = [
            "engine_error:no tree for 'x y' and a/b (12)",
            "engine_error:no tree for 'z' and c (3)",
        ];
        assert_eq!(reasons.map(kind), ["engine_error: no tree for and"; 2]);
    }
}
