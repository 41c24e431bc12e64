//! From what the laws find, and how a result differs from Git's, to its class and reasons.

use mergeproof_core::{Outcome, Result};

use crate::judgement::{Audit, Judgement, audit};
use crate::{
    Allowance, Class, Expectation, Finding, Laws, Merge, Pick, Reason, Subject, compare, driven,
    operation, statements,
};

/// Git's answer, and what the laws make of it.
pub struct Reference {
    /// Git's result.
    pub outcome: Outcome,
    audit: Audit,
    /// In words, the laws that Git's result breaks and how it differs from what was recorded.
    pub suspicions: Vec<String>,
}

/// All that the judge says of one result.
#[derive(Clone, Debug)]
pub struct Verdict {
    /// The verdict itself.
    pub class: Class,
    /// Why. A wrong result lists only what makes it wrong.
    pub reasons: Vec<Reason>,
    /// What the laws say, unless there is no result.
    pub judgement: Option<Judgement>,
    /// What was measured.
    pub laws: Laws,
    /// In a rebase, the step that is wrong.
    pub at_fault: Option<Pick>,
}

impl Reference {
    /// The laws that Git's result breaks.
    pub fn findings(&self) -> &[Finding] {
        self.audit.judgement.findings()
    }
}

impl Verdict {
    /// For a merge that has no result.
    pub fn unmeasured(class: Class, reason: Reason) -> Self {
        Self {
            class,
            reasons: vec![reason],
            judgement: None,
            laws: Laws::default(),
            at_fault: None,
        }
    }

    /// The broken laws, with their particulars.
    pub fn findings(&self) -> &[Finding] {
        self.judgement.as_ref().map_or(&[], Judgement::findings)
    }

    /// The leniencies that a valid result needs.
    pub fn allowances(&self) -> &[Allowance] {
        match &self.judgement {
            Some(Judgement::Explained { allowances, .. }) if self.class != Class::EngineWrong => {
                allowances
            }
            _ => &[],
        }
    }

    /// Makes the verdict wrong for one more reason. A wrong row lists no other kind.
    pub fn convict(&mut self, reason: Reason) {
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
        let audit = self.audit(&outcome, Some(&outcome), Subject::GIT)?;
        let mut suspicions: Vec<String> =
            audit.judgement.findings().iter().map(Finding::to_string).collect();
        for expectation in expected {
            suspicions.extend(
                statements::violations(self, &outcome, expectation)?.iter().map(Reason::to_string),
            );
        }
        Ok(Reference { outcome, audit, suspicions })
    }

    fn audit(&self, outcome: &Outcome, git: Option<&Outcome>, subject: Subject) -> Result<Audit> {
        match self.task.zip(outcome.aftermath.as_deref()) {
            Some(both) => operation::audit_all(self, both, outcome, git, subject),
            None if outcome.file_merges.is_empty() => audit(self, outcome, git, subject),
            None => driven::audit_each(self, &outcome.file_merges, git, subject),
        }
    }

    /// Judges an engine's result; without `git`, by the laws alone.
    pub fn judge(
        &self,
        outcome: &Outcome,
        git: Option<&Reference>,
        expected: Option<&Expectation>,
        subject: Subject,
    ) -> Result<Verdict> {
        let is_driven = !outcome.file_merges.is_empty();
        let gits = git.map(|git| &git.outcome);
        let audit = match git {
            Some(git) if compare::identical(outcome, &git.outcome) => git.audit.clone(),
            _ => self.audit(outcome, gits, subject)?,
        };
        let mut reasons = match git {
            Some(git) => compare::reasons(self, outcome, &git.outcome)?,
            None => vec![Reason::GitGaveNoResult],
        };
        reasons.extend(audit.remarks.iter().cloned());
        let went_ahead = |git: &&Outcome| git.refusal().or(outcome.refusal()).is_none();
        let git_clean = gits.filter(went_ahead).map(Outcome::is_clean);
        let mut verdict = Verdict {
            class: if reasons.is_empty() { Class::EqualToGit } else { Class::DiffersButValid },
            reasons,
            judgement: None,
            at_fault: audit.at_fault,
            laws: Laws {
                false_conflict: git_clean.map(|clean| clean && !outcome.is_clean()),
                missed_conflict: git_clean.map(|clean| !clean && outcome.is_clean()),
                ..audit.laws
            },
        };
        if let Some(cause) = outcome.failure() {
            verdict.convict(Reason::EngineError(cause.to_owned()));
            (verdict.laws.false_conflict, verdict.laws.missed_conflict) = (None, None);
        }
        match &audit.judgement {
            Judgement::Explained { .. } => {}
            Judgement::Violated(findings) => {
                findings.iter().for_each(|it| verdict.convict(it.reason()))
            }
            Judgement::Undecided(doubts) => {
                (verdict.class, verdict.reasons) = (Class::HarnessError, doubts.clone())
            }
        }
        verdict.judgement = Some(audit.judgement);
        if let Some(expectation) = expected.filter(|_| outcome.refusal().is_none()) {
            let mut violations = statements::violations(self, outcome, expectation)?;
            if let Some(git) = gits.filter(|_| is_driven) {
                let by_git = statements::violations(self, git, expectation)?;
                violations.retain(|it| !by_git.contains(it));
            }
            violations.into_iter().for_each(|reason| verdict.convict(reason));
        }
        Ok(verdict)
    }

    /// Whether the results of the two directions agree outside conflicted files.
    pub fn symmetric(&self, one: &Outcome, other: &Outcome) -> Result<bool> {
        Ok(compare::reasons(self, one, other)?.is_empty())
    }
}
