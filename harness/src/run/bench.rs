//! Merges a batch of cases in one repository, with Git and with every engine, and judges them.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use tempfile::TempDir;

use super::laws::{check_silent_reverts, check_symmetry};
use super::support::unsupported;
use super::trial::{Fixture, Judged, Trial, build};
use crate::engine::{Attempt, Engine, MergeInput};
use crate::judge::{Merge, Reference, Unit, Verdict};
use crate::model::{Case, Class, Failure, HashKind, Repo, Store};
use crate::oracle::{Answer, Git, Request};
use crate::sys::cutoff::{self, Cutoff};
use crate::{IoContext, Result};

#[derive(Clone)]
pub struct Bench {
    git: Git,
    engines: Vec<Arc<dyn Engine>>,
    scratch: PathBuf,
    timeout: Duration,
    cutoff: Option<Cutoff>,
}

/// Its repository lives as long as it does.
pub struct Batch<'c> {
    pub repo: Repo,
    /// Each direction of each case, in order.
    pub trials: Vec<Trial<'c>>,
    _folder: TempDir,
}

impl Bench {
    /// `timeout` is for one merge.
    pub fn new(
        git: Git,
        engines: Vec<Arc<dyn Engine>>,
        scratch: PathBuf,
        timeout: Duration,
    ) -> Self {
        Self { git, engines, scratch, timeout, cutoff: None }
    }

    /// The same, but an engine's merges that have not ended by `cutoff` are skipped.
    pub fn until(&self, cutoff: Cutoff) -> Self {
        Self { cutoff: Some(cutoff), ..self.clone() }
    }

    pub fn is_past_cutoff(&self) -> bool {
        self.cutoff.is_some_and(Cutoff::has_passed)
    }

    pub fn git(&self) -> &Git {
        &self.git
    }

    pub fn engines(&self) -> &[Arc<dyn Engine>] {
        &self.engines
    }

    /// The cases must use one kind of hash. Whatever goes wrong with one of them is its verdict.
    pub fn examine<'c>(&self, cases: &[&'c Case]) -> Result<Batch<'c>> {
        self.examine_where(cases, &|_, _| true)
    }

    /// An engine, given by its index, is spared the cases that are not `wanted` of it.
    pub fn examine_where<'c>(
        &self,
        cases: &[&'c Case],
        wanted: &dyn Fn(usize, &Case) -> bool,
    ) -> Result<Batch<'c>> {
        let folder = tempfile::tempdir_in(&self.scratch).at(&self.scratch)?;
        let hash = cases.first().map_or(HashKind::Sha1, |case| case.history.hash());
        let borrowed: BTreeSet<&PathBuf> =
            cases.iter().filter_map(|case| case.history.borrowed()).collect();
        let repo =
            Repo::create(folder.path(), hash, &borrowed.into_iter().cloned().collect::<Vec<_>>())?;
        let mut trials: Vec<Trial> =
            cases.iter().flat_map(|case| build(case, repo.store())).collect();
        repo.flush()?;
        let attempt = |(index, engine): (usize, &Arc<dyn Engine>)| {
            self.attempts(&**engine, &repo, &trials, |case| wanted(index, case))
        };
        let attempts: Vec<Vec<Attempt>> = self.engines.iter().enumerate().map(attempt).collect();
        // Git goes last, because it is much quicker when it finds its results stored already.
        repo.flush()?;
        self.consult_git(&repo, &mut trials);
        for (index, (engine, attempts)) in self.engines.iter().zip(attempts).enumerate() {
            self.judge(&**engine, repo.store(), &mut trials, attempts);
            if !engine.capabilities().checks_idempotence {
                self.merge_again(index, &repo, &mut trials)?;
            }
        }
        for pair in trials.chunk_by_mut(|a, b| std::ptr::eq(a.case, b.case)) {
            check_symmetry(repo.store(), pair)?;
        }
        trials.iter_mut().try_for_each(|trial| check_silent_reverts(repo.store(), trial))?;
        Ok(Batch { repo, trials, _folder: folder })
    }

    fn consult_git(&self, repo: &Repo, trials: &mut [Trial]) {
        let requests = trials.iter().filter_map(|trial| {
            let [ours, theirs] = trial.fixture.as_ref()?.commits;
            Some(Request { ours, theirs, options: trial.case.options })
        });
        let answers = self.git.merge(repo, &requests.collect::<Vec<_>>(), self.timeout);
        let built =
            trials.iter_mut().filter_map(|t| Some((t.case, t.fixture.as_ref()?, &mut t.git)));
        for ((case, fixture, git), answer) in built.zip(answers) {
            *git = self.reference(case, fixture.merge(repo.store()), answer);
        }
    }

    fn reference(&self, case: &Case, merge: Merge, answer: Answer) -> Result<Reference, Failure> {
        let recorded = case.expect_of_git.iter().filter(|git| git.applies_to(self.git.release()));
        let expected = recorded.map(|git| &git.result).chain(&case.expect);
        Ok(merge.reference(answer?, &expected.collect::<Vec<_>>())?)
    }

    fn attempts(
        &self,
        engine: &dyn Engine,
        repo: &Repo,
        trials: &[Trial],
        wanted: impl Fn(&Case) -> bool,
    ) -> Vec<Attempt> {
        let can = engine.capabilities();
        let inputs = trials.iter().map(|trial| {
            if !wanted(trial.case) {
                return Err(Failure::Skipped);
            }
            let fixture = trial.built()?;
            match unsupported(can, trial.case, fixture, repo.store())? {
                Some(reason) => Err(Failure::Unsupported(reason.to_owned())),
                None => Ok(self.input(repo, trial.case, fixture)),
            }
        });
        self.merge_all(engine, inputs.collect())
    }

    fn judge(
        &self,
        engine: &dyn Engine,
        store: &Store,
        trials: &mut [Trial],
        attempts: Vec<Attempt>,
    ) {
        let unit = if engine.capabilities().reformats { Unit::Words } else { Unit::Lines };
        for (trial, attempt) in trials.iter_mut().zip(attempts) {
            let verdict = self.verdict(trial, store, &attempt, unit);
            let mut verdict = verdict.unwrap_or_else(|failure| verdict_on(&failure));
            if verdict.class.is_verdict() {
                attempt.trace.violations.iter().for_each(|reason| verdict.convict(reason.clone()));
                verdict.laws.prediction_agrees = attempt.trace.prediction_agrees;
                verdict.laws.idempotent = attempt.trace.idempotent;
            }
            trial.judged.push(Judged { attempt, verdict });
        }
    }

    fn verdict(
        &self,
        trial: &Trial,
        store: &Store,
        attempt: &Attempt,
        unit: Unit,
    ) -> Result<Verdict, Failure> {
        // A stored history that Git cannot merge either may be damaged, which is no engine's fault.
        let outcome = attempt.result.as_ref().map_err(|failure| match (failure, &trial.git) {
            (Failure::Engine(_), Err(cause)) if trial.case.history.borrowed().is_some() => {
                Failure::Harness(format!("Git fails on this history too: {cause}"))
            }
            _ => failure.clone(),
        })?;
        let mut recorded = trial.case.expect_of_git.iter();
        let git = match &trial.git {
            Ok(reference) => Some(reference),
            Err(_) if recorded.any(|git| git.may_abort && git.applies_to(self.git.release())) => {
                None
            }
            Err(Failure::Engine(cause)) => {
                return Err(Failure::Harness(format!("oracle: {cause}")));
            }
            Err(failure) => return Err(failure.clone()),
        };
        Ok(trial.built()?.merge(store).judge(outcome, git, trial.case.expect.as_ref(), unit)?)
    }

    pub(super) fn input<'a>(
        &self,
        repo: &'a Repo,
        case: &'a Case,
        fixture: &'a Fixture,
    ) -> MergeInput<'a> {
        MergeInput {
            repo,
            ours: fixture.commits[0],
            theirs: fixture.commits[1],
            bases: &fixture.ancestry.bases,
            options: case.options,
            script: case.script.as_ref().map(|script| (script, &fixture.sides.named)),
            timeout: self.timeout,
        }
    }

    /// An attempt for each input; those that are failures already stay so.
    pub(super) fn merge_all(
        &self,
        engine: &dyn Engine,
        inputs: Vec<Result<MergeInput, Failure>>,
    ) -> Vec<Attempt> {
        let runnable: Vec<MergeInput> = inputs.iter().flatten().copied().collect();
        let mut attempts = if runnable.is_empty() {
            Vec::new()
        } else {
            cutoff::under(self.cutoff, || engine.merge_all(&runnable))
        }
        .into_iter();
        let unanswered =
            || Err(Failure::Harness("the engine's adapter gave too few answers".into())).into();
        let attempt = |input| match input {
            Ok(_) => attempts.next().unwrap_or_else(unanswered),
            Err(failure) => Err(failure).into(),
        };
        inputs.into_iter().map(attempt).collect()
    }
}

fn verdict_on(failure: &Failure) -> Verdict {
    let class = match failure {
        Failure::Engine(_) => Class::EngineWrong,
        Failure::Unsupported(_) | Failure::Skipped => Class::EngineUnsupported,
        Failure::Setup(_) | Failure::Harness(_) => Class::HarnessError,
    };
    Verdict::unmeasured(class, failure.to_string())
}
