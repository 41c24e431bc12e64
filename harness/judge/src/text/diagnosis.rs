//! Names what is wrong with a text that is no merge.

use bstr::ByteSlice;
use imara_diff::Algorithm;

use super::chunks::{self, Chunk};
use super::edits::{Lines, is_shown_as};
use super::markup::{Hunk, Markup};
use super::texts::{Texts, bare_lines, lines_without_newline};
use super::{counts, markers};
use crate::finding::{Flaw, Side};

impl Texts<'_> {
    /// What is wrong under the usual alignments, if something is wrong under each of them.
    pub fn first_flaw(&self) -> Option<Flaw> {
        let flaw_among = |lines: Lines| {
            let flaw = counts::first_flaw(&lines, Algorithm::Histogram)?;
            counts::first_flaw(&lines, Algorithm::Myers).map(|_| flaw)
        };
        let exact = Lines::new(self, lines_without_newline);
        if flaw_among(exact).is_none() && self.keeps_final_newline() {
            return None;
        }
        Some(flaw_among(Lines::new(self, bare_lines)).unwrap_or(Flaw::LineEndsChanged))
    }
}

pub fn of_clean(texts: &Texts) -> Flaw {
    let lines = &Lines::new(texts, ByteSlice::lines_with_terminator);
    let chunks = chunks::usual(lines);
    let conflicts = chunks.iter().any(|chunk| chunk.conflicts(lines));
    let won = |side: &Side| {
        texts.result == texts.sides[side.index()] || texts.result == settled(lines, &chunks, *side)
    };
    match (Side::BOTH.into_iter().find(won), conflicts) {
        (Some(winner), true) => Flaw::SilentPick(winner.other()),
        (_, true) => texts.first_flaw().unwrap_or(Flaw::BothRewritesKept),
        (_, false) => texts.first_flaw().unwrap_or(Flaw::LinesReordered),
    }
}

pub fn of_conflicted(texts: &Texts, labels: &[String; 2]) -> Flaw {
    let lines = &Lines::new(texts, ByteSlice::lines_with_terminator);
    let markup = &Markup::parse(texts.result, &texts.inputs(), labels);
    if let Some(glued) = markers::glued(&texts.inputs(), texts.result) {
        return glued;
    }
    if let Some(flaw) = of_hunks(texts, markup) {
        return flaw;
    }
    let chunks = chunks::usual(lines);
    let flaw_for = |side: Side| {
        let (due, found) = (settled(lines, &chunks, side), markup.settled(side, None));
        let flaw = Texts { base: &due, sides: [&due; 2], result: &found }.first_flaw()?;
        let is_in = |text: &[u8], line: &[u8]| bare_lines(text).any(|other| other == line);
        Some(match flaw {
            Flaw::LineDropped(line) if !is_in(texts.base, &line) => {
                Flaw::ConflictLosesContent(side)
            }
            Flaw::LineInvented(line) if is_in(texts.base, &line) => Flaw::LineResurrected(line),
            Flaw::LineInvented(line) if texts.sides.iter().any(|text| is_in(text, &line)) => {
                Flaw::ConflictLosesContent(side)
            }
            flaw => flaw,
        })
    };
    let is_just = |side: &Side| texts.result == texts.sides[side.index()];
    let hidden =
        Side::BOTH.into_iter().find(is_just).map(|side| Flaw::ConflictLosesContent(side.other()));
    // Where the last hunk finishes an unfinished line, that alone is no flaw.
    let flaws = Side::BOTH.into_iter().filter_map(flaw_for);
    hidden
        .or(flaws.min_by_key(|flaw| *flaw == Flaw::LineEndsChanged))
        .unwrap_or(Flaw::LinesReordered)
}

/// A flaw of the hunks themselves, wherever they stand.
pub fn of_hunks(texts: &Texts, markup: &Markup) -> Option<Flaw> {
    let is_altered = |side: &Side| {
        let is_run = |hunk: &Hunk| is_run_of(texts.sides[side.index()], &hunk.sides[side.index()]);
        // A line of an input that looks like a marker may open no hunk at all.
        // The base section of a hunk may quote a conflict between merge bases.
        let mut certain = markup.outermost().filter(|readings| !readings[0].may_be_content);
        certain.any(|readings| !readings.iter().any(is_run))
    };
    let malformed = markup.has_stray_marker.then_some(Flaw::MarkersMalformed);
    malformed.or_else(|| Side::BOTH.into_iter().find(is_altered).map(Flaw::HunkAltered))
}

/// Whether `text` has these lines in a row.
pub fn is_run_of(text: &[u8], shown: &[&[u8]]) -> bool {
    let Some((last, _)) = shown.split_last() else { return true };
    let joined = shown.concat();
    let own_last = text.lines_with_terminator().next_back().filter(|own| is_shown_as(own, last));
    let ends_it = own_last
        .is_some_and(|own| text.ends_with(&joined[..joined.len() - last.len() + own.len()]));
    ends_it || text.starts_with(&joined) || text.contains_str([b"\n", &joined[..]].concat())
}

fn settled(lines: &Lines, chunks: &[Chunk], winner: Side) -> Vec<u8> {
    lines.joined(chunks.iter().flat_map(|chunk| chunk.settled(lines, winner)))
}
