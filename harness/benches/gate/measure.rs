//! Runs the gate on the corpus's repositories.

use std::path::Path;

use mergeproof_core::{Error, ObjectId, Result, Store};
use mergeproof_gate::{Options, Report, SIGNS, Signals, guard, review_each};
use mergeproof_host::oracle::Git;
use mergeproof_host::repository::{Location, UserRepository};
use mergeproof_host::scratch::Scratch;

use crate::corpus::{Accident, Repository, Sample};
use crate::staleness::{STALEST, stale_commits};

/// Ordinary commits come in so many runs, spread evenly over the first-parent history.
const RUNS: usize = 4;
const RUN_LENGTH: usize = 100;
/// Of each run, one commit in this many is made stale.
const INJECTED: usize = 25;
/// A stale tree has hundreds of findings, which would be most of the corpus.
const MOST_FINDINGS: usize = 4;

pub fn open(path: &Path) -> Result<UserRepository> {
    UserRepository::open(Git::locate(None)?, Location::Holding(path.into()))
}

pub fn first_parents(store: &Store, tip: ObjectId) -> Result<Vec<ObjectId>> {
    let mut chain = vec![tip];
    while let Some(parent) = store.commit(chain[chain.len() - 1])?.parents.first() {
        chain.push(*parent);
    }
    Ok(chain)
}

pub fn samples(clones: &Path, about: &Repository, accidents: &[Accident]) -> Result<Vec<Sample>> {
    let repository = open(&clones.join(&about.repository))?;
    let (store, options) =
        (Store::reading(repository.objects(), repository.hash()), &Options::default());
    let (mut samples, mut labelled) = (Vec::new(), Vec::new());
    let mut add = |label: &str, commit: ObjectId, report: Result<Report>| {
        match report {
            // The clone lacks a file, which says nothing of the gate.
            Err(Error::MissingObject(_) | Error::Refused(_)) => {}
            Ok(report) if !report.unanswered.is_empty() && report.findings.is_empty() => {}
            report => samples.push(Sample {
                repository: about.repository.clone(),
                label: label.into(),
                commit: format!("{commit:.12}"),
                findings: distinct(report?),
            }),
        }
        Ok::<_, Error>(())
    };
    for accident in accidents.iter().filter(|it| it.repository == about.repository) {
        let [damaging, repair] = repository.resolve([&accident.damaging, &accident.repair])?;
        for (label, id) in [("accident", damaging), ("repair", repair)] {
            if !labelled.contains(&id) {
                add(label, id, guard(&repository, store.commit(id)?.parents[0], id, options))?;
                labelled.push(id);
            }
        }
    }
    let chain = first_parents(&store, repository.resolve([&about.tip])?[0])?;
    let scratch = Scratch::temporary()?;
    let (repo, mut stale) = (repository.borrow_into(scratch.path())?, Vec::new());
    for part in chain.chunks(chain.len().div_ceil(RUNS)) {
        let run = &part[..part.len().min(RUN_LENGTH + 1)];
        for (id, report) in review_each(&repository, run.last().copied(), run[0], options)? {
            if !labelled.contains(&id) {
                add("ordinary", id, Ok(report))?;
            }
        }
        for commits in run.windows(STALEST + 2).step_by(INJECTED) {
            let forms = stale_commits(repository.git(), &repo, commits)?;
            stale.extend(forms.into_iter().map(|(kind, head)| (kind, commits, head)));
        }
    }
    repo.flush()?;
    let injected = open(repo.path())?;
    for (kind, commits, head) in stale {
        add(&format!("stale-{kind}"), commits[0], guard(&injected, commits[1], head, options))?;
    }
    Ok(samples)
}

/// The findings with the most points, one for each set of signs.
fn distinct(report: Report) -> Vec<Signals> {
    let signs = |signals: &Signals| Vec::from_iter(SIGNS.iter().map(|sign| sign.holds(signals)));
    let mut findings = report.findings;
    findings.sort_by_cached_key(|it| (-it.decision.points, signs(&it.signals)));
    findings.dedup_by_key(|it| signs(&it.signals));
    findings.into_iter().take(MOST_FINDINGS).map(|it| it.signals).collect()
}
