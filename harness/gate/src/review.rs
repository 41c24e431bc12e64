//! Reviews one change against one target, from its trees to its findings.

use mergeproof_core::{Error, ObjectId, Result, path};

use crate::detection::change::{Change, Intent};
use crate::detection::undo::Undone;
use crate::detection::work::Work;
use crate::detection::{origin, search};
use crate::history::DEEPEN;
use crate::history::cache::HistoryCache;
use crate::history::target::Target;
use crate::history::timeline::Timeline;
use crate::options::Options;
use crate::output::describe::describe;
use crate::output::report::Report;
use crate::policy::config::Config;
use crate::policy::messages::ChangeMessages;
use crate::policy::weigh::Policy;

pub struct Review<'a> {
    pub history: &'a HistoryCache<'a>,
    pub config: &'a Config,
    pub options: &'a Options,
    /// The commits that the change consists of, newest first.
    pub commits: &'a [ObjectId],
}

impl Review<'_> {
    /// Reviews replacing the tree at `start` on the timeline with `merged`.
    pub fn of_tree(&self, timeline: &Timeline, start: usize, merged: ObjectId) -> Result<Report> {
        let history = self.history;
        let mut report = Report::default();
        let mut has_merge = false;
        for &id in self.commits {
            has_merge |= history.commit(id)?.parents.len() > 1;
            if history.is_cut(id)? {
                report.unanswered.push(format!("the branch's history ends at {id}: {DEEPEN}"));
                return Ok(report);
            }
        }
        let target = Target::new(history, timeline, start, self.options.history_window)?;
        let intent = has_merge.then(|| Intent::of(history, self.commits)).transpose()?;
        let change =
            Change::new(history, history.deltas(timeline.at(start).tree, merged)?, intent)?;
        if let Some(id) = target.cut_at.filter(|_| !change.files.is_empty()) {
            let why = format!("this shallow clone ends at {id}, among recent work: {DEEPEN}");
            report.unanswered.push(why);
        }
        let undone = self.search(&change, &target, &mut report)?;
        self.judge(&change, &target, undone, &mut report)?;
        Ok(report)
    }

    pub fn search(
        &self,
        change: &Change,
        target: &Target,
        report: &mut Report,
    ) -> Result<Vec<Undone>> {
        let mut found = Vec::new();
        for file in change.files.iter().filter(|file| !self.config.ignores(&file.target_path)) {
            match search::search(change, target, file) {
                Ok(undone) => found.extend(Some(undone).filter(|u| !u.undos.is_empty())),
                Err(missing @ Error::MissingObject(_)) => report.unanswered.push(format!(
                    "{}: {missing}; the gate needs a clone made without --filter",
                    path::display(&file.path)
                )),
                Err(error) => return Err(error),
            }
        }
        Ok(found)
    }

    pub fn judge(
        &self,
        change: &Change,
        target: &Target,
        undone: Vec<Undone>,
        report: &mut Report,
    ) -> Result<()> {
        let Some(&head) = self.commits.first().filter(|_| !undone.is_empty()) else {
            return Ok(());
        };
        let works = undone.iter().map(|undone| origin::works(self.history, target, undone));
        let works: Vec<Vec<Work>> = works.collect::<Result<_>>()?;
        let change_messages = ChangeMessages::gather(
            self.history,
            self.commits,
            self.options,
            target,
            works.iter().flatten(),
        )?;
        let mut policy = Policy::new(change, target, &change_messages, &undone);
        let now = self.history.commit(head)?.time;
        for (undone, works) in undone.iter().zip(works) {
            let is_excused = |work: &Work| {
                work.ids().any(|id| self.config.allows_undoing(id))
                    || change_messages.declares(&undone.file, work)
            };
            let (excused, silent): (Vec<Work>, Vec<Work>) = works.into_iter().partition(is_excused);
            if !silent.is_empty() {
                let mut finding = describe(self.history, target, undone, &silent, now)?;
                (finding.blocking, finding.evidence) = policy.weigh(undone, &silent)?;
                report.findings.push(finding);
            }
            if !excused.is_empty() {
                report.excused.push(describe(self.history, target, undone, &excused, now)?);
            }
        }
        Ok(())
    }
}
