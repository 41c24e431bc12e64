//! Finds the losses that are already on a branch.

use bstr::ByteSlice;
use foldhash::HashSet;
use mergeproof_core::{Error, Fork, ObjectId, Result, SharedObjects};
use mergeproof_host::repository::UserRepository;
use mergeproof_host::schedule::{Batches, Batching, default_jobs, in_order_per_thread};

use crate::detection::change::{Change, File, Intent};
use crate::history::DEEPEN;
use crate::history::cache::HistoryCache;
use crate::history::delta::{Delta, delta_at};
use crate::history::lines::keys;
use crate::history::target::Target;
use crate::history::timeline::Timeline;
use crate::options::Options;
use crate::output::report::{Aftermath, LostWork, Report};
use crate::policy::config::Config;
use crate::policy::declare::subject;
use crate::review::Review;

/// The threads divide a fixed amount of cache, so more would only read more twice.
const MOST_THREADS: usize = 4;
/// A shorter run of commits is finished sooner than another thread could read the history below it.
const SHORTEST_RUN: usize = 48;

/// Reviews each first-parent commit of `tip` that `since` lacks, as `guard` would have before it
/// landed. A merge is also held against each of its other parents.
pub fn audit(
    repository: &UserRepository,
    since: Option<ObjectId>,
    tip: ObjectId,
    options: &Options,
) -> Result<Report> {
    let objects = &SharedObjects::open(repository.objects(), repository.hash())?;
    let shallow = repository.shallow();
    let landings =
        &landings(&HistoryCache::new(&objects.store(MOST_THREADS), shallow), since, tip)?;
    if landings.is_empty() && since != Some(tip) {
        let message =
            "the range holds no commit, since its end is older than its start; is it reversed?";
        return Err(Error::Refused(message.into()));
    }
    let store = objects.store(1);
    let config = &Config::of(&store, store.commit(tip)?.tree)?;
    let threads = default_jobs().min(MOST_THREADS);
    let thread = |batches: Batches<Vec<Report>>| {
        let store = objects.store(threads);
        let history = &HistoryCache::one_of(threads, &store, shallow);
        batches.each(|run| {
            let timeline = Timeline::new(history, landings[run.start]);
            let audit = Audit { history, config, options, timeline };
            (0..run.len()).map(|position| audit.answer(position)).collect()
        });
    };
    let mut reports = Vec::new();
    in_order_per_thread(landings.len(), threads, Batching::Runs(SHORTEST_RUN), thread, |run| {
        reports.extend(run);
        Ok(())
    })?;

    let history = &HistoryCache::new(&store, shallow);
    let timeline = Timeline::new(history, tip);
    let mut report = Report {
        audited: Some(landings.len()),
        nothing_to_do: landings.is_empty(),
        ..Report::default()
    };
    for (position, mut found) in reports.into_iter().enumerate() {
        for finding in found.findings.iter_mut().chain(&mut found.excused) {
            follow_up(history, &timeline, position, finding)?;
        }
        report.absorb(found);
    }
    forget_repairs(&mut report.findings);
    report.unanswered.dedup();
    Ok(report)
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

struct Audit<'a> {
    history: &'a HistoryCache<'a>,
    config: &'a Config,
    options: &'a Options,
    timeline: Timeline<'a>,
}

impl Audit<'_> {
    fn answer(&self, position: usize) -> Result<Report> {
        let id = self.timeline.landing(position)?.expect("it has been listed").id;
        match self.landing(id, position) {
            Err(missing @ Error::MissingObject(_)) => {
                Ok(Report { unanswered: vec![format!("{id}: {missing}")], ..Report::default() })
            }
            report => report,
        }
    }

    fn landing(&self, id: ObjectId, position: usize) -> Result<Report> {
        let commit = self.history.commit(id)?;
        if self.history.is_cut(id)? {
            let unanswered = vec![format!("this shallow clone ends at {id}: {DEEPEN}")];
            return Ok(Report { unanswered, ..Report::default() });
        }
        let Some((&first, sides)) = commit.parents.split_first() else {
            return Ok(Report::default());
        };
        let forks = sides.iter().map(|side| self.history.fork(first, *side));
        let forks: Vec<_> = forks.collect::<Result<_>>()?;
        let commits: Vec<_> = forks.iter().flat_map(|fork| &fork.theirs).copied().collect();
        let commits = [&[id], &commits[..]].concat();
        let mut report =
            self.review(&commits).of_tree(&self.timeline, position + 1, commit.tree)?;
        for (&side, fork) in sides.iter().zip(&forks) {
            self.hold_against_side(id, side, fork, &mut report)?;
        }
        Ok(report)
    }

    fn review<'a>(&'a self, commits: &'a [ObjectId]) -> Review<'a> {
        Review { history: self.history, config: self.config, options: self.options, commits }
    }

    /// Looks for the side's own work in the merge. Whatever the other parents changed since the
    /// fork was meant, so only what the merge itself lost is a finding.
    fn hold_against_side(
        &self,
        id: ObjectId,
        side: ObjectId,
        fork: &Fork,
        report: &mut Report,
    ) -> Result<()> {
        let (history, merge) = (self.history, self.history.commit(id)?);
        let tree = |id| history.commit(id).map(|commit| commit.tree);
        let Some(&base) = fork.bases.first() else {
            return Ok(());
        };
        let (landed, mut files) = (history.deltas_of(id)?, Vec::new());
        for offered in history.deltas(tree(base)?, tree(side)?)?.iter() {
            let taken = delta_at(&landed, &offered.path);
            if !self.is_taken(offered, taken)? {
                let merged = history.store.entry(merge.tree, &offered.path)?;
                let file = File { target: offered.after, merged, ..offered.into() };
                files.extend(Some(file).filter(|file| file.target != file.merged));
            }
        }
        if files.is_empty() {
            return Ok(());
        }
        let mut meant = Vec::new();
        for &other in merge.parents.iter().filter(|other| **other != side) {
            for &base in &fork.bases {
                meant.push(history.deltas(tree(base)?, tree(other)?)?);
            }
        }
        let change = Change::of_files(history, files, landed, Some(Intent::new(&meant)));
        let timeline = Timeline::new(history, side);
        let target = Target::new(history, &timeline, 0, self.options.history_window)?;
        let commits = [id];
        let review = self.review(&commits);
        let mut undone = review.search(&change, &target, report)?;
        for undone in &mut undone {
            undone.undos.retain(|undo| {
                let landing = timeline.at(undone.steps[undo.step].position);
                undo.detector.blames_merge() && fork.theirs.contains(&landing.id)
            });
        }
        undone.retain(|undone| !undone.undos.is_empty());
        review.judge(&change, &target, undone, report)
    }

    /// The usual case, which is cheap to see: the merge does to the file all that the side did.
    fn is_taken(&self, offered: &Delta, taken: Option<&Delta>) -> Result<bool> {
        let Some(taken) = taken else {
            return Ok(false);
        };
        if taken.after == offered.after {
            return Ok(true);
        }
        let edits = [offered, taken].map(|delta| self.history.edit(delta.before, delta.after));
        let [offered, taken] = edits;
        Ok(offered?.zip(taken?).is_some_and(|(offered, taken)| {
            keys(offered.added()).is_subset(&keys(taken.added()))
                && keys(offered.removed()).is_subset(&keys(taken.removed()))
        }))
    }
}

fn follow_up(
    history: &HistoryCache,
    timeline: &Timeline,
    position: usize,
    finding: &mut LostWork,
) -> Result<()> {
    let id = timeline.landing(position)?.expect("it has been reviewed").id;
    let later_history = finding.loss.later_history(history, timeline, position)?;
    if let Some(by_patch) = finding.loss.by_patch.clone().filter(|_| later_history.edited_since) {
        finding.restore = by_patch;
    }
    finding.blocking &= later_history.repaired_by.is_none();
    finding.audit = Some(Aftermath {
        commit: id.to_string(),
        subject: subject(&history.commit(id)?.message.to_str_lossy()).to_owned(),
        unrepaired: later_history.repaired_by.is_none(),
        repaired_by: later_history.repaired_by.map(|id| id.to_string()),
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
