//! Decides whether a merge lost anybody's work.
//!
//! The judge is a function of trees. It starts no process and knows no engine's name.

mod ancestry;
mod attributes;
mod audit;
mod compare;
mod conflicts;
mod entry;
mod expectation;
mod finding;
mod moves;
mod similarity;
mod survival;
mod table;
mod text;

pub use ancestry::Ancestry;
pub use finding::{Finding, Flaw, Side};
pub use text::Unit;

use self::audit::Audit;
use crate::Result;
use crate::model::{Class, Expectation, Laws, ObjectId, Outcome, Store};

/// The inputs of one directional merge.
#[derive(Clone, Copy)]
pub struct Merge<'a> {
    pub store: &'a Store,
    pub ancestry: &'a Ancestry,
    /// The trees of ours and theirs.
    pub trees: [ObjectId; 2],
    /// What engines were told to call ours and theirs.
    pub labels: &'a [String; 2],
}

/// Git's answer, and what the laws make of it.
pub struct Reference {
    pub outcome: Outcome,
    audit: Audit,
    /// In words, the laws that Git's result breaks and how it differs from what was recorded.
    pub suspicions: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Verdict {
    pub class: Class,
    pub reasons: Vec<String>,
    pub findings: Vec<Finding>,
    pub laws: Laws,
}

impl Reference {
    /// The laws that Git's result breaks.
    pub fn findings(&self) -> &[Finding] {
        &self.audit.findings
    }
}

impl Verdict {
    pub fn unmeasured(class: Class, reason: String) -> Self {
        Self { class, reasons: vec![reason], findings: Vec::new(), laws: Laws::default() }
    }

    /// Makes the verdict wrong for one more reason. A wrong row lists no other kind.
    pub fn convict(&mut self, reason: String) {
        if self.class != Class::EngineWrong {
            self.class = Class::EngineWrong;
            self.reasons.clear();
        }
        if !self.reasons.contains(&reason) {
            self.reasons.push(reason);
        }
    }
}

impl Merge<'_> {
    /// Runs the laws on Git's own result, and holds it against what the scenario says of it.
    pub fn reference(&self, outcome: Outcome, expected: &[&Expectation]) -> Result<Reference> {
        let audit = audit::audit(self, &outcome, Some(&outcome), Unit::Lines)?;
        let mut suspicions: Vec<String> = audit.findings.iter().map(Finding::to_string).collect();
        for expectation in expected {
            suspicions.extend(expectation::violations(self, &outcome, expectation)?);
        }
        Ok(Reference { outcome, audit, suspicions })
    }

    /// Judges an engine's result; without `git`, by the laws alone.
    pub fn judge(
        &self,
        outcome: &Outcome,
        git: Option<&Reference>,
        expected: Option<&Expectation>,
        unit: Unit,
    ) -> Result<Verdict> {
        let audit = match git {
            Some(git) if compare::identical(outcome, &git.outcome) => git.audit.clone(),
            _ => audit::audit(self, outcome, git.map(|git| &git.outcome), unit)?,
        };
        let mut reasons = match git {
            Some(git) => compare::reasons(self, outcome, &git.outcome)?,
            None => vec!["git_gave_no_result".to_owned()],
        };
        reasons.extend(audit.remarks.iter().cloned());
        let git_clean = git.map(|git| git.outcome.is_clean());
        let mut verdict = Verdict {
            class: if reasons.is_empty() { Class::EqualToGit } else { Class::DiffersButValid },
            reasons,
            findings: Vec::new(),
            laws: Laws {
                false_conflict: git_clean.map(|clean| clean && !outcome.is_clean()),
                missed_conflict: git_clean.map(|clean| !clean && outcome.is_clean()),
                ..audit.laws
            },
        };
        for finding in &audit.findings {
            verdict.convict(finding.reason());
        }
        verdict.findings = audit.findings;
        if let Some(expectation) = expected {
            let violations = expectation::violations(self, outcome, expectation)?;
            violations.into_iter().for_each(|reason| verdict.convict(reason));
        }
        Ok(verdict)
    }

    /// Whether the results of the two directions agree outside conflicted files.
    pub fn symmetric(&self, one: &Outcome, other: &Outcome) -> Result<bool> {
        Ok(compare::reasons(self, one, other)?.is_empty())
    }

    /// `path` without the `~LABEL` under which a conflict displaced it.
    pub fn undisplaced<'p>(&self, path: &'p [u8]) -> &'p [u8] {
        let Some(tilde) = memchr::memrchr(b'~', path) else { return path };
        let suffix = &path[tilde + 1..];
        let labelled = self.labels.iter().any(|label| suffix.starts_with(label.as_bytes()));
        if labelled { &path[..tilde] } else { path }
    }
}

/// The one value that keeps both sides' changes, if there is one.
fn trivial_merge<T: PartialEq>(base: T, [ours, theirs]: [T; 2]) -> Option<T> {
    if ours == theirs || base == theirs { Some(ours) } else { (base == ours).then_some(theirs) }
}
