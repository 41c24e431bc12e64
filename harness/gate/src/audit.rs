//! Finds the losses that are already on a branch.

use bstr::ByteSlice;
use foldhash::HashSet;
use mergeproof_core::{Error, ObjectId, Result, SharedObjects, Store};
use mergeproof_host::repository::UserRepository;
use mergeproof_host::schedule::{Batches, Batching, default_jobs, in_order_per_thread};

use crate::history::cache::HistoryCache;
use crate::history::timeline::Timeline;
use crate::options::Options;
use crate::output::describe::aim_at;
use crate::output::report::{Aftermath, LostWork, Report};
use crate::policy::config::Config;
use crate::policy::declare::subject;
use crate::review::Review;

/// The threads divide a fixed amount of cache, so more would only read more twice.
const MOST_THREADS: usize = 4;
/// A shorter run of commits is finished sooner than another thread could read the history below it.
const SHORTEST_RUN: usize = 48;

/// Reviews each first-parent commit of `tip` that `since` lacks, as `guard` would have before it
/// landed, and tells what became of each loss.
pub fn audit(
    repository: &UserRepository,
    since: Option<ObjectId>,
    tip: ObjectId,
    options: &Options,
) -> Result<Report> {
    let reviews = review_each(repository, since, tip, options)?;
    if reviews.is_empty() && since != Some(tip) {
        let message =
            "the range holds no commit, since its end is older than its start; is it reversed?";
        return Err(Error::Refused(message.into()));
    }
    let store = Store::reading(repository.objects(), repository.hash());
    let history = &HistoryCache::new(&store, repository.shallow());
    let timeline = Timeline::new(history, tip);
    let mut report = Report {
        audited: Some(reviews.len()),
        nothing_to_do: reviews.is_empty(),
        ..Report::default()
    };
    for (position, (_, mut found)) in reviews.into_iter().enumerate() {
        for finding in found.findings.iter_mut().chain(&mut found.excused) {
            follow_up(history, &timeline, position, finding)?;
        }
        report.absorb(found);
    }
    forget_repairs(&mut report.findings);
    report.unanswered.dedup();
    Report::or_unanswered(Ok(report), history)
}

/// What `guard` would have said of each first-parent commit of `tip` that `since` lacks, newest
/// first.
pub fn review_each(
    repository: &UserRepository,
    since: Option<ObjectId>,
    tip: ObjectId,
    options: &Options,
) -> Result<Vec<(ObjectId, Report)>> {
    let objects = &SharedObjects::open(repository.objects(), repository.hash())?;
    let shallow = repository.shallow();
    let store = objects.store(MOST_THREADS);
    let history = HistoryCache::new(&store, shallow);
    let landings = &landings(&history, since, tip)?;
    let config = &Config::of(&store, history.tree(tip)?)?;
    let threads = default_jobs().min(MOST_THREADS);
    let thread = |batches: Batches<Vec<Report>>| {
        let store = objects.store(threads);
        let history = &HistoryCache::one_of(threads, &store, shallow);
        batches.each(|run| {
            let timeline = Timeline::new(history, landings[run.start]);
            let review = Review::new(history, config, options, &[]);
            let answer =
                |position| Report::or_unanswered(review.of_landing(&timeline, position), history);
            (0..run.len()).map(answer).collect()
        });
    };
    let mut reports = Vec::new();
    in_order_per_thread(landings.len(), threads, Batching::Runs(SHORTEST_RUN), thread, |run| {
        reports.extend(run);
        Ok(())
    })?;
    Ok(landings.iter().copied().zip(reports).collect())
}

/// The first-parent commits of `tip` that `since` lacks, newest first.
fn landings(
    history: &HistoryCache,
    since: Option<ObjectId>,
    tip: ObjectId,
) -> Result<Vec<ObjectId>> {
    let range = since.map(|since| history.fork(since, tip)).transpose()?;
    let range: Option<HashSet<ObjectId>> = range.map(|fork| fork.theirs.iter().copied().collect());
    let (timeline, mut ids) = (Timeline::new(history, tip), Vec::new());
    while let Some(landing) = timeline.landing(ids.len())?
        && range.as_ref().is_none_or(|range| range.contains(&landing.id))
    {
        ids.push(landing.id);
    }
    Ok(ids)
}

fn follow_up(
    history: &HistoryCache,
    timeline: &Timeline,
    position: usize,
    finding: &mut LostWork,
) -> Result<()> {
    let id = timeline.landing(position)?.expect("it has been reviewed").id;
    let repaired_by = finding.loss.repaired_by(history, timeline, position)?;
    finding.blocking &= repaired_by.is_none();
    // What is back already needs no command, so that one is for the tree that lost it.
    aim_at(history, finding, timeline.at(if repaired_by.is_none() { 0 } else { position }).tree)?;
    finding.audit = Some(Aftermath {
        commit: id.to_string(),
        subject: subject(&history.commit(id)?.message.to_str_lossy()).to_owned(),
        unrepaired: repaired_by.is_none(),
        repaired_by: repaired_by.map(|id| id.to_string()),
    });
    Ok(())
}

/// A repair undoes the commit that lost the work, which is no further loss.
fn forget_repairs(findings: &mut Vec<LostWork>) {
    let mut repairs = HashSet::default();
    let mut kept = Vec::new();
    for finding in findings.drain(..).rev() {
        let Aftermath { commit, repaired_by, .. } = finding.audit.clone().expect("followed up");
        let mut undone = finding.commits.iter().map(|undone| undone.landed_by.clone());
        if !undone.all(|loss| repairs.contains(&(loss, commit.clone()))) {
            repairs.extend(repaired_by.map(|repair| (commit, repair)));
            kept.push(finding);
        }
    }
    findings.extend(kept.into_iter().rev());
}
