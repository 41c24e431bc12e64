//! Reviews one change against one target, from its trees to its findings.

mod weigh;

use std::cell::OnceCell;

use foldhash::HashSet;
use mergeproof_core::{Error, ObjectId, Result, path};

use crate::detection::change::{Change, Intent};
use crate::detection::search;
use crate::detection::side::Side;
use crate::detection::undo::Undone;
use crate::history::cache::HistoryCache;
use crate::history::target::Target;
use crate::history::timeline::{Landing, Timeline};
use crate::history::{DEEPEN, FETCH};
use crate::options::Options;
use crate::output::report::{LostWork, Report};
use crate::policy::config::Config;
use crate::policy::messages::ChangeMessages;
use crate::signals::Cause;

pub struct Review<'a> {
    history: &'a HistoryCache<'a>,
    config: &'a Config,
    options: &'a Options,
    /// The commits that the change consists of, newest first.
    commits: &'a [ObjectId],
    messages: OnceCell<ChangeMessages>,
    /// How many reviews wait for this one, to learn whether theirs is a repair.
    depth: usize,
}

impl<'a> Review<'a> {
    pub fn new(
        history: &'a HistoryCache<'a>,
        config: &'a Config,
        options: &'a Options,
        commits: &'a [ObjectId],
    ) -> Self {
        Self { history, config, options, commits, messages: OnceCell::new(), depth: 0 }
    }

    /// Reviews a commit of the timeline, with those that it merges, in place of this review's own.
    pub fn of_landing(&self, timeline: &Timeline, position: usize) -> Result<Report> {
        let history = self.history;
        let Some(Landing { id, .. }) = timeline.landing(position)? else {
            return Ok(Report::default());
        };
        if history.is_cut(id)? {
            let unanswered = vec![format!("this shallow clone ends at {id}: {DEEPEN}")];
            return Ok(Report { unanswered, ..Report::default() });
        }
        let (commit, mut commits) = (history.commit(id)?, vec![id]);
        let Some((&first, sides)) = commit.parents.split_first() else {
            return Ok(Report::default());
        };
        for &side in sides {
            commits.extend(&history.fork(first, side)?.theirs);
        }
        let review = Review { commits: &commits, messages: OnceCell::new(), ..*self };
        review.of_change(timeline, position + 1, commit.tree)
    }

    /// Reviews replacing the tree at `start` on the timeline with `merged`, and holds each of the
    /// change's merges against those of its parents that the target lacks.
    pub fn of_change(&self, timeline: &Timeline, start: usize, merged: ObjectId) -> Result<Report> {
        let (history, mut report, mut merges) = (self.history, Report::default(), Vec::new());
        for &id in self.commits {
            if history.is_cut(id)? {
                report.unanswered.push(format!("the branch's history ends at {id}: {DEEPEN}"));
                return Ok(report);
            }
            merges.extend((history.commit(id)?.parents.len() > 1).then_some(id));
        }
        let target = Target::new(history, timeline, start, self.options.history_window)?;
        history.learn_fork(timeline.at(start).id, self.commits)?;
        let meant =
            (!merges.is_empty()).then(|| Intent::changes_of(history, self.commits)).transpose()?;
        let deltas = history.deltas(timeline.at(start).tree, merged)?;
        let change = Change::new(history, deltas, meant.as_deref().map(Intent::new), self.commits)?;
        if let Some(id) = target.cut_at.filter(|_| !change.files.is_empty()) {
            let why = format!("this shallow clone ends at {id}, among recent work: {DEEPEN}");
            report.unanswered.push(why);
        }
        let undone = self.search(&change, &target, &mut report)?;
        report.absorb(self.weigh(&change, &target, undone, Cause::Change)?);

        let own = HashSet::from_iter(self.commits);
        for id in merges {
            let merge = history.commit(id)?;
            for &tip in merge.parents.iter().filter(|parent| own.contains(parent)) {
                let others = &Vec::from_iter(merge.parents.iter().copied().filter(|it| *it != tip));
                let side = Side { tip, others, result: merge.tree, new_commits: &[] };
                if !others.is_empty() {
                    let found = self.of_side(&side, &[], Cause::Merge(id))?;
                    report.absorb_new(self.lasting(found, merged)?);
                }
            }
        }
        Ok(report)
    }

    /// Reviews replacing the branch's old head with the change, which merges to `merged`.
    pub fn of_rewrite(
        &self,
        [base, head, before]: [ObjectId; 3],
        merged: ObjectId,
    ) -> Result<Report> {
        let is_new = HashSet::from_iter(self.history.fork(before, head)?.theirs.iter().copied());
        let new_commits =
            &Vec::from_iter(self.commits.iter().copied().filter(|id| is_new.contains(id)));
        let side = Side { tip: before, others: &[base], result: merged, new_commits };
        self.of_side(&side, &[head], Cause::Rewrite(head))
    }

    /// Only what no commit removed is a finding. The work of the `kept` commits is not in question.
    fn of_side(&self, side: &Side, kept: &[ObjectId], cause: Cause) -> Result<Report> {
        let mut report = Report::default();
        let Some(change) = side.change(self.history)? else { return Ok(report) };
        let timeline = Timeline::new(self.history, side.tip);
        let length = side.length(self.history, &timeline, kept)?;
        let target = Target::of_side(self.history, &timeline, length, self.options.history_window);
        let mut undone = self.search(&change, &target, &mut report)?;
        for Undone { undos, .. } in &mut undone {
            let blamed = undos.iter().filter(|undo| undo.detector.blames_merge());
            let steps = HashSet::from_iter(blamed.map(|undo| undo.step));
            undos.retain(|undo| steps.contains(&undo.step));
        }
        undone.retain(|undone| !undone.undos.is_empty());
        report.absorb(self.weigh(&change, &target, undone, cause)?);
        Ok(report)
    }

    /// Without the losses that the branch has made good by the tree `merged`.
    fn lasting(&self, report: Report, merged: ObjectId) -> Result<Report> {
        let lasting = |findings: Vec<LostWork>| {
            let mut kept = Vec::new();
            for finding in findings {
                let version = self.history.store.entry(merged, &finding.loss.file.path)?;
                kept.extend(finding.loss.lasts_in(self.history, version)?.then_some(finding));
            }
            Ok::<_, Error>(kept)
        };
        Ok(Report {
            findings: lasting(report.findings)?,
            excused: lasting(report.excused)?,
            ..report
        })
    }

    fn search(&self, change: &Change, target: &Target, report: &mut Report) -> Result<Vec<Undone>> {
        let mut found = Vec::new();
        for file in change.files.iter().filter(|file| !self.config.ignores(&file.target_path)) {
            match search::search(change, target, file) {
                Ok(undone) => {
                    report.limits.count(undone.limit);
                    found.extend(Some(undone).filter(|undone| !undone.undos.is_empty()));
                }
                Err(missing @ Error::MissingObject(_)) => report
                    .unanswered
                    .push(format!("{}: {missing}; {FETCH}", path::display(&file.path))),
                Err(error) => return Err(error),
            }
        }
        Ok(found)
    }
}
