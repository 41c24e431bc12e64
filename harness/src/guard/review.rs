//! Reviews one change against one target, from its trees to its findings.

use super::change::{Change, Intent};
use super::config::Config;
use super::describe::describe;
use super::finding::Report;
use super::origin::{self, Work};
use super::past::Past;
use super::said::Said;
use super::target::Target;
use super::timeline::Timeline;
use super::undo::{self, Undone};
use super::weigh::Scales;
use super::{DEEPEN, Options};
use crate::model::{ObjectId, path};
use crate::{Error, Result};

pub struct Review<'a> {
    pub past: &'a Past<'a>,
    pub config: &'a Config,
    pub options: &'a Options,
    /// The commits that the change consists of, newest first.
    pub commits: &'a [ObjectId],
}

impl Review<'_> {
    /// Reviews replacing the tree at `start` on the timeline with `merged`.
    pub fn of_tree(&self, timeline: &Timeline, start: usize, merged: ObjectId) -> Result<Report> {
        let past = self.past;
        let mut report = Report::default();
        let mut has_merge = false;
        for &id in self.commits {
            has_merge |= past.commit(id)?.parents.len() > 1;
            if past.is_cut(id)? {
                report.unanswered.push(format!("the branch's history ends at {id}: {DEEPEN}"));
                return Ok(report);
            }
        }
        let target = Target::new(past, timeline, start, self.options.history_window)?;
        let intent = has_merge.then(|| Intent::of(past, self.commits)).transpose()?;
        let change = Change::new(past, past.deltas(timeline.at(start).tree, merged)?, intent)?;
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
            match undo::search(change, target, file) {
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
        let works = undone.iter().map(|undone| origin::works(self.past, target, undone));
        let works: Vec<Vec<Work>> = works.collect::<Result<_>>()?;
        let said = Said::gather(self, target, works.iter().flatten())?;
        let mut scales = Scales::new(change, target, &said, &undone);
        let now = self.past.commit(head)?.time;
        for (undone, works) in undone.iter().zip(works) {
            let is_excused = |work: &Work| {
                work.ids().any(|id| self.config.allows_undoing(id))
                    || said.declares(&undone.file, work)
            };
            let (excused, silent): (Vec<Work>, Vec<Work>) = works.into_iter().partition(is_excused);
            if !silent.is_empty() {
                let mut finding = describe(self.past, target, undone, &silent, now)?;
                (finding.blocking, finding.evidence) = scales.weigh(undone, &silent)?;
                report.findings.push(finding);
            }
            if !excused.is_empty() {
                report.excused.push(describe(self.past, target, undone, &excused, now)?);
            }
        }
        Ok(())
    }
}
