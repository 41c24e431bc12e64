//! What went wrong in a case, without the particulars that shrinking may change.

use std::collections::BTreeSet;
use std::fmt;

use serde::Serialize;

use crate::model::{Class, Failure};
use crate::report::reason;
use crate::run::Trial;

const WORDS_KEPT: usize = 14;

/// In the order of their importance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Category {
    Wrong,
    HarnessError,
    /// Git, as the oracle, lost work or died.
    OracleSuspect,
    FalseConflict,
    MissedConflict,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Symptom {
    pub category: Category,
    pub kind: String,
}

impl Symptom {
    /// Everything that the trial shows for its first engine.
    pub fn all_in(trial: &Trial) -> BTreeSet<Self> {
        let verdict = &trial.judged[0].verdict;
        let of = |category, kind: &str| Self { category, kind: kind.to_owned() };
        let of_reasons =
            |category| verdict.reasons.iter().map(move |reason| of(category, &kind(reason)));
        let mut symptoms = match (verdict.class, &trial.git) {
            (Class::EngineWrong, _) => {
                // A failed merge's broken invariants are its consequences, not further bugs.
                let failed = trial.judged[0].attempt.result.is_err();
                let mut found: BTreeSet<Self> =
                    of_reasons(Category::Wrong).take(if failed { 1 } else { usize::MAX }).collect();
                // Shrinking keeps no expectation, so a broken law is the better handle.
                if !verdict.findings.is_empty() {
                    found.retain(|symptom| !symptom.kind.starts_with("expectation_violated"));
                }
                return found;
            }
            (_, Err(failure @ Failure::Engine(_))) => {
                return [of(Category::OracleSuspect, &kind(&failure.to_string()))].into();
            }
            (Class::HarnessError, _) => return of_reasons(Category::HarnessError).collect(),
            (_, Ok(git)) => git
                .findings()
                .iter()
                .map(|it| of(Category::OracleSuspect, &kind(&it.reason())))
                .collect(),
            (_, Err(_)) => BTreeSet::new(),
        };
        if symptoms.is_empty() {
            let laws = verdict.laws;
            symptoms.extend(
                (laws.false_conflict == Some(true))
                    .then(|| of(Category::FalseConflict, "false_conflict")),
            );
            symptoms.extend(
                (laws.missed_conflict == Some(true))
                    .then(|| of(Category::MissedConflict, "missed_conflict")),
            );
        }
        symptoms
    }

    /// What the trial shows of this symptom, in words.
    pub fn explained(&self, trial: &Trial) -> Vec<String> {
        let verdict = &trial.judged[0].verdict;
        match (self.category, &trial.git) {
            (Category::OracleSuspect, Ok(git)) => {
                git.suspicions.iter().map(|it| format!("in Git's result, {it}")).collect()
            }
            (Category::OracleSuspect, Err(failure)) => vec![failure.to_string()],
            _ if verdict.findings.is_empty() => verdict.reasons.clone(),
            _ => verdict.findings.iter().map(ToString::to_string).collect(),
        }
    }

    /// Whether the engine's own words say where it failed, so that no more is needed to tell this
    /// bug from others.
    pub fn is_self_explaining(&self) -> bool {
        self.kind.contains(' ') || self.category >= Category::FalseConflict
    }
}

impl fmt::Display for Symptom {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.kind)
    }
}

/// A message's numbers and one-letter names are particulars too.
fn kind(reason: &str) -> String {
    // Markers are one bug, whatever kind of file they land in.
    if reason.starts_with("committed_conflict_markers") {
        return reason::code(reason).to_owned();
    }
    let kind = reason::kind(reason);
    let Some((code, message)) = kind.split_once(": ") else { return kind };
    let words =
        message.split(|c: char| !c.is_alphabetic() && c != '_').filter(|word| word.len() > 1);
    format!("{code}: {}", words.take(WORDS_KEPT).collect::<Vec<_>>().join(" "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kind_ignores_paths_and_numbers() {
        assert_eq!(kind("lost_change:added_file:a/b:c"), "lost_change:added_file");
        let reasons = [
            "engine_error:no tree for 'x y' and a/b (12)",
            "engine_error:no tree for 'z' and c (3)",
        ];
        assert_eq!(reasons.map(kind), ["engine_error: no tree for and"; 2]);
    }
}
