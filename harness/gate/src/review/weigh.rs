//! From what a change undoes to its findings: excused, a note, or blocking.

use std::collections::hash_map::Entry;

use foldhash::{HashMap, HashSet};
use mergeproof_core::{BString, Error, ObjectId, Result};

use super::Review;
use crate::detection::change::{Change, once};
use crate::detection::origin;
use crate::detection::undo::Undone;
use crate::detection::work::Work;
use crate::history::target::Target;
use crate::history::timeline::Timeline;
use crate::options::Options;
use crate::output::describe::describe;
use crate::output::report::{LostWork, Report};
use crate::policy::decision::{BAR, decide};
use crate::policy::messages::ChangeMessages;
use crate::signals::{Cause, Gauge};

/// To undo a repair is no repair, so it takes two landings to tell.
const MOST_REPAIRS: usize = 2;
/// A landing of more files or commits would take far longer to review than the change itself.
const LARGEST_ACCIDENT: usize = 200;

impl Review<'_> {
    pub(super) fn weigh(
        &self,
        change: &Change,
        target: &Target,
        undone: Vec<Undone>,
        cause: Cause,
    ) -> Result<Report> {
        let (history, mut report) = (self.history, Report::default());
        if undone.is_empty() {
            return Ok(report);
        }
        let works = undone.iter().map(|undone| origin::works(history, target, undone));
        let works: Vec<Vec<Work>> = works.collect::<Result<_>>()?;
        let messages =
            once(&self.messages, || ChangeMessages::gather(history, self.commits, self.options))?;
        let excuses = messages.excuses(history, target, works.iter().flatten())?;
        let sort = |(undone, works): (&Undone, Vec<Work>)| -> (Vec<Work>, Vec<Work>) {
            works.into_iter().partition(|work| {
                work.ids().any(|id| self.config.allows_undoing(id))
                    || excuses.cover(&undone.file, work)
            })
        };
        let sorted = Vec::from_iter(undone.iter().zip(works).map(sort));
        let is_declared = sorted.iter().any(|(excused, _)| !excused.is_empty());
        let mut gauge = Gauge::new(change, target, messages, &undone, cause, is_declared)?;
        let mut accidents = HashMap::default();
        let mut finding = |undone: &Undone, works: &[Work]| {
            let mut signals = gauge.signals(undone, works)?;
            signals.repairs = signals.puts_back
                && cause == Cause::Change
                && self.were_accidents(target, undone, works, &mut accidents)?;
            let decision = decide(&signals, self.options.bar.unwrap_or(BAR));
            describe(history, target, undone, works, (signals, decision), &gauge)
        };
        for (undone, (excused, silent)) in undone.iter().zip(sorted) {
            if !silent.is_empty() {
                let found = finding(undone, &silent)?;
                report.findings.push(LostWork {
                    blocking: found.decision.blocks || self.options.strict,
                    ..found
                });
            }
            if !excused.is_empty() {
                report.excused.push(finding(undone, &excused)?);
            }
        }
        Ok(report)
    }

    /// Whether the gate would have blocked each of the works' landings for this file. `known` has
    /// the blocked paths by position.
    fn were_accidents(
        &self,
        target: &Target,
        undone: &Undone,
        works: &[Work],
        known: &mut HashMap<usize, HashSet<BString>>,
    ) -> Result<bool> {
        for step in works.iter().map(|work| &undone.steps[work.step]) {
            let landing = target.timeline.at(step.position).id;
            let blocked = match known.entry(step.position) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(unknown) => unknown.insert(self.blocked_paths(landing)?),
            };
            if !blocked.contains(&step.path) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn blocked_paths(&self, landing: ObjectId) -> Result<HashSet<BString>> {
        let history = self.history;
        let is_large = || {
            let commits = match history.commit(landing)?.parents[..] {
                [first, side, ..] => history.fork(first, side)?.theirs.len(),
                _ => 1,
            };
            Ok::<_, Error>(commits > LARGEST_ACCIDENT)
        };
        if self.depth == MOST_REPAIRS
            || history.deltas_of(landing)?.len() > LARGEST_ACCIDENT
            || is_large()?
        {
            return Ok(HashSet::default());
        }
        let options =
            &Options { history_window: self.options.history_window, ..Options::default() };
        let earlier =
            Review { depth: self.depth + 1, ..Review::new(history, self.config, options, &[]) };
        let Report { findings, unanswered, .. } =
            earlier.of_landing(&Timeline::new(history, landing), 0)?;
        let blocked = findings.into_iter().filter(|it| it.blocking && unanswered.is_empty());
        Ok(blocked.map(|it| it.loss.file.path).collect())
    }
}
