//! Measures each finding of one change.

use foldhash::HashSet;
use mergeproof_core::{ObjectId, Result};

use super::culprits::Culprits;
use super::join::Join;
use super::overlap::Overlaps;
use super::routine::Routine;
use super::{Signals, words};
use crate::detection::change::Change;
use crate::detection::detector::Detector;
use crate::detection::undo::{Fit, Undo, Undone};
use crate::detection::work::Work;
use crate::history::target::Target;
use crate::policy::messages::ChangeMessages;

/// What takes the work away.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// Merging the change into the target.
    Change,
    /// This merge among the change's commits.
    Merge(ObjectId),
    /// Replacing the branch's old head with this one.
    Rewrite(ObjectId),
}

pub struct Gauge<'a> {
    change: &'a Change<'a>,
    target: &'a Target<'a>,
    messages: &'a ChangeMessages,
    pub cause: Cause,
    /// When the work is undone.
    pub now: i64,
    /// What holds for every finding.
    shared: Signals,
    is_one_job: bool,
    join: Join,
    overlaps: Overlaps<'a>,
    routine: Routine<'a>,
}

impl<'a> Gauge<'a> {
    /// `undone` is all that the change undoes, and `is_declared` says that some of it is excused.
    pub fn new(
        change: &'a Change,
        target: &'a Target,
        messages: &'a ChangeMessages,
        undone: &'a [Undone],
        cause: Cause,
        is_declared: bool,
    ) -> Result<Self> {
        let (history, tip) = (change.history, target.timeline.at(target.start));
        let landings = undone.iter().map(|undone| {
            HashSet::from_iter(undone.undos.iter().map(|undo| undone.steps[undo.step].position))
        });
        // Only a stale tree undoes scattered work at once.
        let is_one_job =
            !is_declared && landings.reduce(|a, b| &a & &b).is_some_and(|all| !all.is_empty());
        let head = match cause {
            Cause::Merge(id) | Cause::Rewrite(id) => id,
            Cause::Change => messages.commits().next().unwrap_or(tip.id),
        };
        let now = history.commit(head)?.time.max(tip.time);
        let mut undos = undone.iter().flat_map(|undone| &undone.undos);
        let join = match undos.any(|undo| undo.detector.blames_merge()) {
            true => Join::of(history, tip.id, head, now)?,
            false => Join::default(),
        };
        let shared = Signals {
            change_is_alone: is_one_job && undone.len() == change.files.len(),
            only_rewinds: undone.iter().all(|undone| undone.rewound),
            beside_declared: is_declared,
            days_apart: join.days_apart,
            earlier_merges: join.earlier_merges,
            by_rewrite: matches!(cause, Cause::Rewrite(_)),
            ..Signals::default()
        };
        let (overlaps, routine) = (Overlaps::new(change, undone), Routine::new(history, target));
        Ok(Self {
            change,
            target,
            messages,
            cause,
            now,
            shared,
            is_one_job,
            join,
            overlaps,
            routine,
        })
    }

    pub fn signals(&mut self, undone: &Undone, works: &[Work]) -> Result<Signals> {
        let history = self.change.history;
        let mut signals = self.extent(undone, works)?;
        let culprits = Culprits::of(history, self.messages, self.cause, undone, works)?;
        culprits.measure(history, works, &mut signals)?;
        signals.commit_is_alone =
            self.is_one_job && culprits.commits.iter().any(|it| self.overlaps.only_undoes(it));
        (signals.shared_files, signals.built_on) = self.overlaps.with(works)?;
        for work in works {
            signals.has_twin |= match self.cause {
                Cause::Rewrite(_) => self.join.has_landed(history, self.messages, work)?,
                _ => self.join.has_twin_of(work),
            };
        }
        signals.amended = signals.by_rewrite && self.join.amends(history, self.messages, works)?;
        words::measure(self.change, undone, works, &culprits.speakers, &mut signals)?;
        self.routine.measure(undone, works, &culprits, &mut signals)?;
        Ok(signals)
    }

    /// How much is undone, and how old it is.
    fn extent(&self, undone: &Undone, works: &[Work]) -> Result<Signals> {
        let (history, file) = (self.change.history, &undone.file);
        let undos = Vec::from_iter(undone.of(works));
        let (by_merge, by_commit): (Vec<&Undo>, Vec<&Undo>) =
            undos.iter().partition(|undo| undo.detector.blames_merge());
        let worst = by_merge.iter().map(|undo| undo.fit).max();
        let newest = undos.iter().min_by_key(|undo| (undo.fit == Fit::Lines, undo.step));
        let position = undone.steps[newest.map_or(0, |undo| undo.step)].position;
        let returned = undos.iter().flat_map(|undo| &undo.returned);
        let returned = HashSet::from_iter(returned.map(|line| (line.number, line.key))).len();
        let mut work_lines = 0;
        for step in HashSet::from_iter(undos.iter().map(|undo| undo.step)) {
            work_lines += history.lines_of(&(&undone.steps[step]).into())?.size();
        }
        let edit = history.edit(file.target, file.merged)?.unwrap_or_default();
        Ok(Signals {
            fit: by_commit.iter().map(|undo| undo.fit).max().unwrap_or_default(),
            rewound: undone.rewound,
            deletes_file: file.merged.is_none(),
            overwrites: undos.iter().all(|undo| undo.detector == Detector::Overwritten),
            lost: HashSet::from_iter(
                undos.iter().flat_map(|undo| &undo.lost).map(|line| line.number),
            )
            .len(),
            returned,
            work_lines,
            own_lines: edit.added().count().saturating_sub(returned),
            recent: position < self.target.recent_end,
            landings: position - self.target.start,
            hours: (self.now.saturating_sub(self.target.timeline.at(position).time).max(0) / 3600)
                as usize,
            by_merge: worst,
            rival: by_merge
                .iter()
                .filter(|undo| Some(undo.fit) == worst)
                .map(|undo| undo.rival)
                .min()
                .unwrap_or_default(),
            ..self.shared.clone()
        })
    }
}
