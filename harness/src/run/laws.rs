//! The laws that take more than one result to check.

use std::time::Duration;

use mergeproof_core::{Commit, Failure, ObjectId, Repo, Result, Store};
use mergeproof_engines::{Attempt, MergeInput};
use mergeproof_judge::{Class, Reason, SecondMerge};

use super::{Judged, Trial};

/// After a clean merge, merging theirs again must change nothing. `engine` is the index of the one
/// that `merge_all` calls.
pub(super) fn check_idempotence(
    repo: &Repo,
    trials: &mut [Trial],
    engine: usize,
    timeout: Duration,
    merge_all: impl Fn(Vec<MergeInput>) -> Vec<Attempt>,
) -> Result<()> {
    let mut again = Vec::new();
    for (at, trial) in trials.iter().enumerate() {
        let Judged { attempt, verdict, .. } = &trial.judged[engine];
        if let (Ok(fixture), Ok(outcome)) = (&trial.fixture, &attempt.result)
            && matches!(verdict.class, Class::EqualToGit | Class::DiffersButValid)
            && outcome.is_clean()
            && trial.case.operation.is_none()
        {
            let ours = commit_merge(repo.store(), fixture.commits, outcome.tree)?;
            let input = fixture.input(repo, trial.case, timeout);
            let input = MergeInput { ours, bases: &fixture.commits[1..], script: None, ..input };
            again.push(((at, outcome.tree), input));
        }
    }
    repo.flush()?;
    let (firsts, inputs): (Vec<_>, Vec<_>) = again.into_iter().unzip();
    let seconds = merge_all(inputs);
    for ((at, tree), second) in firsts.into_iter().zip(seconds) {
        let verdict = &mut trials[at].judged[engine].verdict;
        let broken = match second.result {
            Ok(ref outcome) if let Some(cause) = outcome.failure() => {
                Some(SecondMerge::Failed(cause.to_owned()))
            }
            Ok(outcome) if outcome.tree != tree => Some(SecondMerge::Changed),
            Ok(outcome) => (!outcome.is_clean()).then_some(SecondMerge::Conflicted),
            Err(Failure::Engine(cause)) => Some(SecondMerge::Failed(cause)),
            Err(_) => continue,
        };
        verdict.laws.idempotent = Some(broken.is_none());
        broken.into_iter().for_each(|second| verdict.convict(Reason::NotIdempotent(second)));
    }
    Ok(())
}

fn commit_merge(store: &Store, parents: [ObjectId; 2], tree: ObjectId) -> Result<ObjectId> {
    let time = store.commit(parents[0])?.time.max(store.commit(parents[1])?.time) + 1;
    store.write_commit(&Commit { tree, parents: parents.into(), time, message: "merge\n".into() })
}

pub(super) fn check_symmetry(store: &Store, directions: &mut [Trial]) -> Result<()> {
    let [one, other] = directions else { return Ok(()) };
    let Ok(fixture) = &one.fixture else { return Ok(()) };
    for (one, other) in one.judged.iter_mut().zip(&mut other.judged) {
        let judged = [&one, &other].iter().all(|it| it.verdict.class != Class::HarnessError);
        if let (true, Ok(first), Ok(second)) = (judged, &one.attempt.result, &other.attempt.result)
        {
            let symmetric = Some(fixture.merge(store).symmetric(first, second)?);
            (one.verdict.laws.symmetric, other.verdict.laws.symmetric) = (symmetric, symmetric);
        }
    }
    Ok(())
}

/// Puts a scripted history through the gate's detectors: does the clean result undo main's work?
pub(super) fn check_silent_reverts(store: &Store, trial: &mut Trial) -> Result<()> {
    let Some(fixture) = trial.fixture.as_ref().ok().filter(|_| trial.case.script.is_some()) else {
        return Ok(());
    };
    let [branch, main] = fixture.commits;
    for Judged { attempt, verdict, .. } in &mut trial.judged {
        if let Ok(outcome) = &attempt.result
            && outcome.is_clean()
            && verdict.class != Class::HarnessError
        {
            let findings = mergeproof_gate::undone_work(store, main, branch, outcome.tree)?;
            verdict.laws.no_silent_revert = Some(!findings.iter().any(|it| it.blocking));
        }
    }
    Ok(())
}
