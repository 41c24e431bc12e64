//! Searches one file's history for the steps that a change takes back.

use bstr::BString;
use mergeproof_core::{Entry, Error, Mode, Result};

use super::change::{Change, File};
use super::trace::Trace;
use super::undo::{Fit, Undo, Undone};
use super::{hunks, merge_losses, overwrites};
use crate::detection::detector::Detector;
use crate::history::cache::HistoryCache;
use crate::history::delta::{Delta, content};
use crate::history::lines::{Edit, Line, keys};
use crate::history::sources::{giver_of, source_of};
use crate::history::target::{Depth, Limit, Target};
use crate::history::timeline::Step;

/// A larger change is no plain revert of old work that later changes have buried.
const SMALL_CHANGE: usize = 3;
/// So many landings are read one by one, however old.
const ALWAYS_READ: usize = 50;

pub fn search(change: &Change, target: &Target, file: &File) -> Result<Undone> {
    let mut search =
        Search { change, target, file, steps: Vec::new(), trace: None, rewind: None, limit: None };
    search.walk()?;
    let mut undos = Vec::new();
    if let Some(trace) = &search.trace {
        undos.extend(hunks::reversed(trace, change)?);
        undos.extend(merge_losses::find(trace, change, file, &search.steps)?);
    }
    let rewinds = search.rewinds()?;
    let rewound = !rewinds.is_empty();
    undos.extend(rewinds);
    undos.extend(search.mode_rewind().into_iter().flatten());
    undos.extend(search.entry_lost_by_merge());
    search.add_overwrites(&mut undos)?;
    search.spare_conflict_markers(&mut undos)?;
    undos.extend(search.returned_path()?);
    let mut returned = undos.iter().flat_map(|undo| &undo.returned);
    let elsewhere = returned.find(|line| line.number == Line::ELSEWHERE);
    let moved_to = elsewhere.map(|line| change.path_gaining(line)).transpose()?.flatten();
    Ok(Undone {
        file: file.clone(),
        steps: search.steps,
        undos,
        rewound,
        moved_to,
        limit: search.limit,
    })
}

struct Search<'a> {
    change: &'a Change<'a>,
    target: &'a Target<'a>,
    file: &'a File,
    steps: Vec<Step>,
    /// `None` for a file that is not text.
    trace: Option<Trace<'a>>,
    /// The step before which the file had the merged content.
    rewind: Option<usize>,
    limit: Option<Limit>,
}

impl Search<'_> {
    fn walk(&mut self) -> Result<()> {
        let (mut path, mut from) = (self.file.target_path.clone(), self.target.start);
        let unseen = self.change.authored(self.file).map(|time| self.target.landed_after(time));
        let unseen = unseen.transpose()?.unwrap_or(0);
        loop {
            let (end, limit) = self.target.reach(self.steps.len(), self.depth(), unseen);
            let step = self.target.step(&path, [from, end], ALWAYS_READ);
            let taken = step.and_then(|step| step.map(|step| self.take(step)).transpose());
            match taken {
                Ok(Some(older_path)) if self.rewind.is_none() => path = older_path,
                Ok(Some(_)) => return Ok(()),
                Ok(None) => {
                    let goes_on = limit.is_some()
                        && self.target.timeline.landing(end.max(from) + 1)?.is_some();
                    self.limit = limit.filter(|_| goes_on);
                    return Ok(());
                }
                Err(missing @ Error::MissingObject(_)) => {
                    let steps = self.target.timeline.steps(
                        &path,
                        from,
                        self.target.recent_end.max(from),
                    )?;
                    self.change.history.want(steps.iter().filter_map(|step| step.before));
                    // A clone need not hold more than the recent work.
                    self.limit = Some(Limit::Objects);
                    return if steps.is_empty() { Ok(()) } else { Err(missing) };
                }
                Err(error) => return Err(error),
            }
            from = self.steps[self.steps.len() - 1].position + 1;
        }
    }

    fn depth(&self) -> Depth {
        let File { target, merged, .. } = *self.file;
        let version = self.steps.last().map_or(target, |step| step.before);
        // A merge can lose whatever landed since the branch last saw the file, however long ago.
        let is_unseen = self.change.intent.as_ref().is_some_and(|intent| {
            let mut versions = self.steps.iter().map(|step| step.after).chain([version]);
            !versions.any(|version| intent.has_seen(self.file, version))
        });
        let is_plain = self.change.intent.is_none() && self.change.files.len() <= SMALL_CHANGE;
        let may_revert = is_plain && self.trace.as_ref().is_some_and(|trace| trace.unexplained > 0);
        match self.trace.as_ref().map_or(0, |trace| trace.untouched) {
            _ if version.is_none() && !self.steps.is_empty() => Depth::Recent,
            _ if (is_unseen && target.is_some()) || may_revert => Depth::Farthest,
            // An older copy lacks every change since, so the first that stays rules one out.
            0 if merged.is_some() => Depth::Far,
            // A stale copy that was brought up to date by hand may keep one.
            0 | 1 => Depth::Near,
            _ => Depth::Recent,
        }
    }

    /// Returns the path that the file had before the step.
    fn take(&mut self, mut step: Step) -> Result<BString> {
        let history = self.change.history;
        let mut older_path = step.path.clone();
        if self.steps.is_empty() {
            let edit = history.edit(self.file.target, self.file.merged)?;
            self.trace = edit.map(|edit| Trace::new(self.change, edit));
        }
        if let Some(source) = self.source(&step)? {
            (older_path, step.before) = (source.path, source.before);
        }
        if let Some(trace) = self.trace.as_mut().filter(|t| t.encounters.len() == self.steps.len())
            && let Some(undo) = history.edit(step.after, step.before)?
        {
            trace.step_back(&undo)?;
        }
        let merged = content(self.file.merged);
        if content(step.before) == merged && content(self.file.target) != merged {
            self.rewind = Some(self.steps.len());
        }
        self.steps.push(step);
        Ok(older_path)
    }

    /// The file that the step took this one from, or all the lines that the change replaces in it.
    fn source(&self, step: &Step) -> Result<Option<Delta>> {
        let (history, commit) = (self.change.history, self.target.timeline.at(step.position).id);
        if self.file.target.and(self.file.merged).is_none() {
            return Ok(None);
        }
        if step.before.is_none() {
            return source_of(history, commit, &step.path);
        }
        let is_recent = step.position < self.target.recent_end;
        let replaces =
            |trace: &&Trace| trace.unexplained > 0 && trace.edit.added().next().is_some();
        let Some(trace) = self.trace.as_ref().filter(replaces).filter(|_| is_recent) else {
            return Ok(None);
        };
        let undo = history.edit(step.after, step.before)?.unwrap_or_default();
        let written = keys(undo.removed());
        let only_edits_it = trace.edit.removed().all(|line| written.contains(&line.key))
            && keys(trace.edit.added()).is_disjoint(&keys(undo.added()));
        match only_edits_it {
            true => giver_of(history, commit, &step.path, &written),
            false => Ok(None),
        }
    }

    /// For the steps of which nothing else is found to be undone.
    fn add_overwrites(&self, undos: &mut Vec<Undo>) -> Result<()> {
        let Some((trace, authored)) = self.trace.as_ref().zip(self.change.authored(self.file))
        else {
            return Ok(());
        };
        for (at, (step, met)) in self.steps.iter().zip(&trace.encounters).enumerate() {
            let landing = self.target.timeline.at(step.position);
            // A series that is rebased lands late as a whole, so it takes the author's date.
            if landing.time > authored
                && !met.touches.is_empty()
                && undos.iter().all(|undo| undo.step != at)
                && self.change.history.store.author(landing.id)?.1 > authored
            {
                undos.extend(overwrites::find(trace, self.change, self.file, (at, step))?);
            }
        }
        Ok(())
    }

    fn rewinds(&self) -> Result<Vec<Undo>> {
        let Some(oldest) = self.rewind else {
            return Ok(Vec::new());
        };
        if self.only_moves_out()? {
            return Ok(Vec::new());
        }
        let steps = self.steps[..=oldest].iter().enumerate();
        let edits = steps.filter(|(_, step)| content(step.before) != content(step.after));
        Ok(edits.map(|(step, _)| Undo::new(step, Detector::Rewind, Fit::Snapshot)).collect())
    }

    /// Moving fresh code to another file leaves the first one as it was before.
    fn only_moves_out(&self) -> Result<bool> {
        let Some(edit) = self.trace.as_ref().map(|trace| &trace.edit) else {
            return Ok(false);
        };
        if edit.added().next().is_some() || edit.removed().next().is_none() {
            return Ok(false);
        }
        let arriving = &self.change.line_changes()?.added;
        let moved = edit.removed().filter(|line| arriving.contains(&line.key));
        Ok(moved.count() * 2 > edit.removed().count())
    }

    fn mode_rewind(&self) -> Option<Vec<Undo>> {
        let (target, merged) = (self.file.target?.mode, self.file.merged?.mode);
        let mode = |entry: Option<Entry>| entry.map(|entry| entry.mode);
        let set_it = |s: &Step| (mode(s.before), mode(s.after)) == (Some(merged), Some(target));
        let step = self.steps.iter().position(set_it).filter(|_| target != merged)?;
        let unsets_it =
            |it: &Delta| mode(it.before) != Some(merged) && mode(it.after) == Some(merged);
        let intent = self.change.intent.as_ref();
        let by_merge = intent.is_some_and(|intent| !intent.about(self.file).any(unsets_it));
        let rewind = Undo::new(step, Detector::Rewind, Fit::Snapshot);
        Some(
            [rewind]
                .into_iter()
                .chain(by_merge.then(|| Undo::new(step, Detector::Dropped, Fit::Hunk)))
                .collect(),
        )
    }

    /// A file without lines that a merge replaced, and no commit that had seen it.
    fn entry_lost_by_merge(&self) -> Option<Undo> {
        let intent = self.change.intent.as_ref()?;
        let File { target, merged, .. } = *self.file;
        let by_merge = self.trace.is_none()
            && !self.steps.is_empty()
            && !intent.has_seen(self.file, target)
            && !intent.leads(self.file);
        let detector = match target {
            None => Detector::Resurrected,
            // A submodule's newer commit may contain the target's; only its history could tell.
            Some(entry)
                if entry.mode == Mode::Gitlink && merged.is_some() && self.rewind.is_none() =>
            {
                return None;
            }
            Some(entry) if self.change.brings(entry) => return None,
            Some(_) => Detector::Dropped,
        };
        by_merge.then(|| Undo::new(0, detector, Fit::Hunk))
    }

    /// Taking out conflict markers is a repair, whatever else of their commit goes with them.
    fn spare_conflict_markers(&self, undos: &mut Vec<Undo>) -> Result<()> {
        if self.trace.as_ref().is_some_and(|trace| trace.edit.markers_removed > 0) {
            for (at, step) in self.steps.iter().enumerate() {
                let undo = self.change.history.edit(step.after, step.before)?;
                if undo.is_some_and(|undo| undo.markers_removed > 0) {
                    undos.retain(|undo| undo.step != at);
                }
            }
        }
        Ok(())
    }

    /// A rename to a path that the target took this very file away from.
    fn returned_path(&mut self) -> Result<Option<Undo>> {
        let File { path, target_path, merged, .. } = self.file;
        if path == target_path {
            return Ok(None);
        }
        let (end, _) = self.target.reach(0, Depth::Far, 0);
        let Some(step) = self.target.step(path, [self.target.start, end], ALWAYS_READ)? else {
            return Ok(None);
        };
        if !is_alike(self.change.history, step.before, *merged)? {
            return Ok(None);
        }
        let since = self.steps.iter().filter(|since| since.position < step.position);
        let edited = since.count() > 0 && self.rewind.is_none();
        self.steps.push(step);
        let fit = if edited { Fit::Commit } else { Fit::Snapshot };
        Ok(Some(Undo::new(self.steps.len() - 1, Detector::Rewind, fit)))
    }
}

fn is_alike(history: &HistoryCache, old: Option<Entry>, new: Option<Entry>) -> Result<bool> {
    let small = |edit: &Edit| edit.removed().count() * 2 <= edit.from_lines as usize;
    Ok(content(old) == content(new) || history.edit(old, new)?.is_some_and(|edit| small(&edit)))
}
