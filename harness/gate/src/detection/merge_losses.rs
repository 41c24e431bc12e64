//! The lines that go, or come back, although no commit but a merge did that.

use std::collections::hash_map::Entry::Vacant;

use foldhash::{HashMap, HashSet};
use mergeproof_core::Result;

use super::change::{Change, File, LineChanges};
use super::trace::{Touch, Trace};
use super::undo::{Fit, Rival, Undo};
use crate::detection::detector::Detector;
use crate::history::lines::{Line, words};
use crate::history::timeline::Step;

pub fn find(trace: &Trace, change: &Change, file: &File, steps: &[Step]) -> Result<Vec<Undo>> {
    let touched = trace.encounters.iter().any(|met| !met.touches.is_empty());
    let Some(intent) = change.intent.as_ref().filter(|intent| touched && !intent.leads(file))
    else {
        return Ok(Vec::new());
    };
    let meant = LineChanges::of(change.history, intent.about(file))?;
    let search = Search { trace, change, file, steps };
    if search.candidates(&meant)?.is_empty() {
        return Ok(Vec::new());
    }
    // The commits may have known the file under other names, as a subtree's do.
    let meant = LineChanges::of(change.history, intent.for_any_file_like(file))?;
    let is_deleted_on_purpose =
        file.merged.is_none() && intent.about(file).any(|delta| delta.after.is_none());
    let mut undos = Vec::new();
    let by_hand = change.words_typed_while_merging(intent)?;
    for (touch, mut undo) in search.candidates(&meant)? {
        search.forget_reworked(&mut undo, touch, &meant, by_hand)?;
        let count = undo.lost.len() + undo.returned.len();
        undo.rival =
            if is_deleted_on_purpose { Rival::Deleted } else { search.rival(&undo, touch, &meant) };
        // Part of a hunk goes when somebody edits it by hand; a wrong pick takes all of it.
        if touch.kept == 0 && (undo.lost.is_empty() || count * 2 > touch.lost.len()) {
            undo.fit = Fit::Hunk;
        }
        undos.extend((count > 0).then_some(undo));
    }
    Ok(undos)
}

struct Search<'a> {
    trace: &'a Trace<'a>,
    change: &'a Change<'a>,
    file: &'a File,
    steps: &'a [Step],
}

impl<'a> Search<'a> {
    fn candidates(&self, meant: &LineChanges) -> Result<Vec<(&'a Touch, Undo)>> {
        let without = |lines: &[Line], keys: &HashSet<u64>| -> Vec<Line> {
            lines.iter().filter(|line| !keys.contains(&line.key)).copied().collect()
        };
        let mut found = Vec::new();
        for (step, met) in self.trace.encounters.iter().enumerate() {
            for touch in &met.touches {
                let lost = without(&touch.lost, &meant.removed);
                let returned = if touch.is_reversal() { &touch.returned[..] } else { &[] };
                let returned = without(returned, &meant.added);
                if lost.is_empty() && returned.is_empty() {
                    continue;
                }
                // The surviving tree decides: a line that only moved is neither lost nor back.
                let line_changes = self.change.line_changes()?;
                let lost = without(&lost, &line_changes.added);
                let returned = without(&returned, &line_changes.removed);
                let undo = |detector| Undo::new(step, detector, Fit::Lines);
                found.push((touch, Undo { lost, ..undo(Detector::Dropped) }));
                found.push((touch, Undo { returned, ..undo(Detector::Resurrected) }));
            }
        }
        found.retain(|(_, undo)| undo.has_lines());
        Ok(found)
    }

    fn rival(&self, undo: &Undo, touch: &Touch, meant: &LineChanges) -> Rival {
        let hunk = |line: &Line| &self.trace.edit.hunks[self.trace.removed_by[&line.number]];
        let both_edited = touch.deleted.iter().any(|line| meant.removed.contains(&line.key));
        let has_rival =
            |line: &Line| hunk(line).added.iter().any(|it| meant.added.contains(&it.key));
        match (touch.returned.is_empty(), both_edited) {
            (true, true) if undo.lost.iter().all(|line| hunk(line).added.is_empty()) => {
                Rival::Deleted
            }
            (true, true) => Rival::Edited,
            (true, false) if undo.lost.iter().all(has_rival) => Rival::Wrote,
            _ => Rival::None,
        }
    }

    /// Resolving a conflict often means writing a new line out of both sides' lines, or taking a
    /// side that already says what the step had to say.
    fn forget_reworked(
        &self,
        undo: &mut Undo,
        touch: &Touch,
        meant: &LineChanges,
        by_hand: &HashSet<String>,
    ) -> Result<()> {
        if undo.lost.is_empty() || touch.is_whole() && !touch.returned.is_empty() {
            return Ok(());
        }
        let history = self.change.history;
        let known = history.words_of(self.steps[undo.step].before, &touch.deleted)?;
        let texts = history.texts_of(self.file.target, &undo.lost)?;
        let mut replacements = HashMap::default();
        for (line, text) in std::mem::take(&mut undo.lost).into_iter().zip(texts) {
            let hunk = self.trace.removed_by[&line.number];
            if let Vacant(unknown) = replacements.entry(hunk) {
                let added = &self.trace.edit.hunks[hunk].added;
                let typed = added.iter().filter(|line| !meant.added.contains(&line.key));
                let typed =
                    history.words_of(self.file.merged, &typed.copied().collect::<Vec<_>>())?;
                unknown.insert((history.words_of(self.file.merged, added)?, typed));
            }
            let (replacement, typed) = &replacements[&hunk];
            let words = words(text.as_bytes());
            let mut news = words.difference(&known);
            let is_said = news.all(|word| replacement.contains(word) || by_hand.contains(word));
            if !is_said && words.intersection(typed).count() * 2 < words.len() {
                undo.lost.push(line);
            }
        }
        Ok(())
    }
}
