//! What went wrong in a case, without the particulars that shrinking may change.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::LazyLock;

use regex::Regex;
use serde::Serialize;

use crate::model::{Class, Failure};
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
                return of_reasons(Category::Wrong)
                    .take(if failed { 1 } else { usize::MAX })
                    .collect();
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

/// A reason without its path, or a message without its names and numbers.
fn kind(reason: &str) -> String {
    static PARTICULARS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"\B'[^']*'|"[^"]*"|`[^`]*`|\S*[/\d]\S*"#).expect("the pattern is valid")
    });
    let (code, rest) = reason.split_once(':').unwrap_or((reason, ""));
    if !matches!(code, "engine_error" | "setup_failed" | "harness_failed") {
        let detail = rest.split(':').next().filter(|detail| !detail.is_empty());
        return detail.map_or(code.to_owned(), |detail| format!("{code}:{detail}"));
    }
    let plain = PARTICULARS.replace_all(rest, " ");
    let words = plain.split(|c: char| !c.is_alphabetic() && c != '_').filter(|word| word.len() > 1);
    format!("{code}: {}", words.take(WORDS_KEPT).collect::<Vec<_>>().join(" "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kind_ignores_paths_and_numbers() {
        assert_eq!(kind("lost_change:added_file:a/b:c"), "lost_change:added_file");
        let kinds = [
            "engine_error:can't build 'a' and a/b (12)",
            "engine_error:can't build 'x y' and c/d (3)",
        ];
        assert_eq!(kinds.map(kind), ["engine_error: can build and"; 2]);
    }
}
