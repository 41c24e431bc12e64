//! Merges a batch of cases in one repository, with Git and with every engine, and judges them.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use mergeproof_core::{Failure, HashKind, IoContext, Outcome, Repo, Result, Store};
use mergeproof_engines::{Attempt, Engine, MergeInput, consult};
use mergeproof_host::cutoff;
use mergeproof_host::cutoff::Cutoff;
use mergeproof_host::oracle::{Answer, Git, Request};
use mergeproof_judge::{Class, Merge, Reason, Reference, Subject, Unit, Verdict};
use tempfile::TempDir;

use super::asking::{Question, ask_all};
use super::laws::{check_idempotence, check_silent_reverts, check_symmetry};
use super::support::unsupported;
use super::trial::{Judged, Prepared, Trial, prepare};
use super::validate::Validator;
use crate::case::Case;

#[derive(Clone)]
pub struct Executor {
    git: Git,
    engines: Vec<Arc<dyn Engine>>,
    scratch: PathBuf,
    timeout: Duration,
    cutoff: Option<Cutoff>,
    validator: Option<Validator>,
}

/// Its repository lives as long as it does.
pub struct Batch<'c> {
    pub repo: Repo,
    /// Each direction of each case, in order.
    pub trials: Vec<Trial<'c>>,
    _folder: TempDir,
}

impl Executor {
    /// `timeout` is for one merge.
    pub fn new(
        git: Git,
        engines: Vec<Arc<dyn Engine>>,
        scratch: PathBuf,
        timeout: Duration,
    ) -> Self {
        Self { git, engines, scratch, timeout, cutoff: None, validator: None }
    }

    pub fn validating(self, validator: Option<Validator>) -> Self {
        Self { validator, ..self }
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
        let prepared: Vec<Prepared> =
            cases.iter().flat_map(|case| prepare(case, repo.store())).collect();
        repo.flush()?;
        let attempt = |(index, engine): (usize, &Arc<dyn Engine>)| {
            self.attempts(&**engine, &repo, &prepared, |case| wanted(index, case))
        };
        let attempts: Vec<Vec<Attempt>> = self.engines.iter().enumerate().map(attempt).collect();
        // Git goes last, because it is much quicker when it finds its results stored already.
        repo.flush()?;
        let is_asked = |at: usize| {
            attempts.is_empty()
                || attempts.iter().any(|all| {
                    !matches!(all[at].result, Err(Failure::Unsupported(_) | Failure::Skipped))
                })
        };
        let mut trials = self.consult_git(&repo, prepared, is_asked);
        for (index, (engine, attempts)) in self.engines.iter().zip(attempts).enumerate() {
            self.judge(&**engine, repo.store(), &mut trials, attempts);
            for trial in &mut trials {
                if let (Some(validator), Ok(fixture)) = (&self.validator, &trial.fixture) {
                    validator.check(
                        (repo.store(), &self.scratch),
                        fixture,
                        &mut trial.judged[index],
                    )?;
                }
            }
            if !engine.capabilities().checks_idempotence {
                let merge_all = |inputs: Vec<MergeInput>| {
                    self.merge_all(&**engine, inputs.into_iter().map(|it| Ok((it, None))).collect())
                };
                check_idempotence(&repo, &mut trials, index, self.timeout, merge_all)?;
            }
        }
        for pair in trials.chunk_by_mut(|a, b| std::ptr::eq(a.case, b.case)) {
            check_symmetry(repo.store(), pair)?;
        }
        trials.iter_mut().try_for_each(|trial| check_silent_reverts(repo.store(), trial))?;
        trials.iter_mut().for_each(|trial| trial.find_shapes(repo.store()));
        Ok(Batch { repo, trials, _folder: folder })
    }

    /// A checkout costs a process, so Git gets one only if some engine `is_asked` about that trial.
    fn consult_git<'c>(
        &self,
        repo: &Repo,
        prepared: Vec<Prepared<'c>>,
        is_asked: impl Fn(usize) -> bool,
    ) -> Vec<Trial<'c>> {
        let requests = prepared.iter().filter(|it| it.case.operation.is_none()).filter_map(|it| {
            let [ours, theirs] = it.fixture.as_ref().ok()?.commits;
            Some(Request { ours, theirs, options: it.case.options })
        });
        let mut answers =
            self.git.merge(repo, &requests.collect::<Vec<_>>(), self.timeout).into_iter();
        let trial = |(at, Prepared { case, direction, fixture }): (_, Prepared<'c>)| {
            let git = fixture.as_ref().map_err(Failure::clone).and_then(|fixture| {
                let answer = match case.operation {
                    None => answers.next().expect("one for each request"),
                    Some(_) if !is_asked(at) => Err(Failure::Skipped),
                    Some(_) => {
                        consult(&self.git, &fixture.input(repo, case, self.timeout), &fixture.task)
                    }
                };
                self.reference(case, fixture.merge(repo.store()), answer)
            });
            Trial { case, direction, fixture, git, judged: Vec::new() }
        };
        prepared.into_iter().enumerate().map(trial).collect()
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
        trials: &[Prepared],
        wanted: impl Fn(&Case) -> bool,
    ) -> Vec<Attempt> {
        let can = engine.capabilities();
        let inputs = trials.iter().map(|trial| {
            if !wanted(trial.case) {
                return Err(Failure::Skipped);
            }
            let fixture = trial.fixture.as_ref().map_err(Failure::clone)?;
            match unsupported(can, trial.case, fixture, repo.store())? {
                Some(reason) => Err(Failure::Unsupported(reason.to_owned())),
                None => Ok((
                    fixture.input(repo, trial.case, self.timeout),
                    trial.case.operation.and(Some(&fixture.task)),
                )),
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
        let can = engine.capabilities();
        let subject = Subject {
            unit: if can.reformats { Unit::Syntax } else { Unit::Lines },
            reads_attributes: can.attributes,
            reads_marker_size: can.marker_size,
        };
        for (trial, mut attempt) in trials.iter_mut().zip(attempts) {
            let verdict = self.verdict(trial, store, &attempt, subject);
            let mut verdict = verdict.unwrap_or_else(|failure| verdict_on(&failure));
            if verdict.class.is_verdict() {
                attempt
                    .trace
                    .violations
                    .iter()
                    .for_each(|reason| verdict.convict(reason.as_str().into()));
                verdict.laws.prediction_agrees = attempt.trace.prediction_agrees;
                verdict.laws.idempotent = attempt.trace.idempotent;
            }
            // The checkout that it left has been judged, and is no result.
            if let Some(cause) = attempt.result.as_ref().ok().and_then(Outcome::failure) {
                attempt.result = Err(Failure::Engine(cause.to_owned()));
            }
            trial.judged.push(Judged { attempt, verdict, shapes: Vec::new() });
        }
    }

    fn verdict(
        &self,
        trial: &Trial,
        store: &Store,
        attempt: &Attempt,
        subject: Subject,
    ) -> Result<Verdict, Failure> {
        let fixture = trial.fixture.as_ref().map_err(Failure::clone)?;
        // If a stored history lacks an object, that is no engine's fault.
        if let (Err(Failure::Engine(_)), Err(_)) = (&attempt.result, &trial.git) {
            fixture.read_changed_files(store)?;
        }
        let outcome = attempt.result.as_ref().map_err(Failure::clone)?;
        let git = match &trial.git {
            Ok(reference) => Some(reference),
            Err(Failure::Engine(_)) => None,
            Err(failure) => return Err(failure.clone()),
        };
        Ok(fixture.merge(store).judge(outcome, git, trial.case.expect.as_ref(), subject)?)
    }

    fn merge_all(
        &self,
        engine: &dyn Engine,
        questions: Vec<Result<Question, Failure>>,
    ) -> Vec<Attempt> {
        cutoff::under(self.cutoff, || ask_all(engine, questions))
    }
}

fn verdict_on(failure: &Failure) -> Verdict {
    let (class, reason) = match failure.clone() {
        Failure::Engine(cause) => (Class::EngineWrong, Reason::EngineError(cause)),
        Failure::Unsupported(_) | Failure::Skipped => {
            (Class::EngineUnsupported, failure.to_string().into())
        }
        Failure::Setup(cause) => (Class::HarnessError, Reason::SetupFailed(cause)),
        Failure::Harness(cause) => (Class::HarnessError, Reason::HarnessFailed(cause)),
    };
    Verdict::unmeasured(class, reason)
}
