//! Lines that landed after the change was written, and that it replaces without a trace.
//!
//! Its author cannot have meant to: that happened when the change was brought up to date.

use mergeproof_core::Result;

use super::change::{Change, File};
use super::detector::Detector;
use super::trace::{Touch, Trace};
use super::undo::{Fit, Undo};
use crate::history::lines::{Line, words};
use crate::history::timeline::Step;

/// What the change overwrites of the step at `at`, which its author had not seen.
pub fn find(
    trace: &Trace,
    change: &Change,
    file: &File,
    (at, step): (usize, &Step),
) -> Result<Option<Undo>> {
    let mut undo = Undo::new(at, Detector::Overwritten, Fit::Lines);
    for touch in &trace.encounters[at].touches {
        undo.lost.extend(lost_for_good(change, file, step, touch)?);
    }
    Ok(undo.has_lines().then_some(undo))
}

/// A line that moves is not lost, nor is one whose new words are all written again.
fn lost_for_good(change: &Change, file: &File, step: &Step, touch: &Touch) -> Result<Vec<Line>> {
    let arriving = &change.line_changes()?.added;
    let gone = Vec::from_iter(touch.lost.iter().filter(|it| !arriving.contains(&it.key)).copied());
    if gone.is_empty() {
        return Ok(gone);
    }
    let known = change.history.words_of(step.before, &touch.deleted)?;
    let (written, texts) = (change.words_written()?, change.history.texts_of(file.target, &gone)?);
    let is_lost =
        |text: &String| words(text.as_bytes()).difference(&known).any(|it| !written.contains(it));
    Ok(gone.into_iter().zip(texts).filter(|(_, text)| is_lost(text)).map(|(it, _)| it).collect())
}
