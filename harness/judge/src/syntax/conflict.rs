//! The law for a conflict that an engine shows by syntax.
//!
//! With every hunk settled for one side, the file is that side with some of the other's changes.
//! What stands outside the hunks is in both readings, so it loses neither side's work.

use bstr::ByteSlice;
use foldhash::HashSet;

use super::parse::Language;
use super::tokens::{self, Layout};
use super::{is_merge, parsed_inputs};
use crate::allowance::Rule;
use crate::finding::{Flaw, Side};
use crate::ruling::Ruling;
use crate::text::markup::Markup;
use crate::text::{self, Texts, markers};

const COMMENT_SIGNS: [&str; 6] = ["#", "//", "--", ";", "/*", "<!--"];

/// `None` if the file shows no conflict that can be read.
pub fn check_conflicted(path: &[u8], texts: &Texts, labels: &[String; 2]) -> Option<Ruling> {
    let markup = Markup::parse(texts.result, &texts.inputs(), labels);
    if markup.hunks.is_empty() {
        return in_own_notation(path, texts);
    }
    if markup.has_stray_marker {
        return None;
    }
    let (parsed, layout) = (parsed_inputs(path, texts), Layout::of(path));
    let flaw_of = |side: Side, settled: &[u8]| {
        let is_by_syntax = parsed.as_ref().is_some_and(|(language, inputs)| {
            language.parse(settled).is_ok_and(|tree| is_merge(inputs, &tree, Some(side)))
        });
        if is_by_syntax {
            None
        } else {
            flaw_by_tokens(&Texts { result: settled, ..*texts }, side, layout)
        }
    };
    let flaw_in = |markup: &Markup| {
        Side::BOTH.into_iter().find_map(|side| {
            let settled = markup.settled(side, None);
            flaw_of(side, &settled).and_then(|_| flaw_of(side, &without_notes(texts, &settled)))
        })
    };
    let holds = Ruling::by(if parsed.is_some() { Rule::MergedBySyntax } else { Rule::LaidOutAnew });
    Some(match flaw_in(&markup) {
        None => holds,
        Some(_) if markup.theirs_first().is_some_and(|swapped| flaw_in(&swapped).is_none()) => {
            holds.and(Ruling::by(Rule::TheirsFirst))
        }
        Some(flaw) => flaw.into(),
    })
}

/// A text with one side of each hunk need not parse.
fn flaw_by_tokens(texts: &Texts, side: Side, layout: Layout) -> Option<Flaw> {
    let [old, own, other] =
        [texts.base, texts.sides[side.index()], texts.sides[side.other().index()]];
    let [in_old, in_own, in_other] = [old, own, other].map(|text| HashSet::from_iter(text.lines()));
    let flat = texts.four().map(|text| tokens::of_text(text, layout));
    // A line that the other side moved or indented may now be on its side of a hunk.
    let lacks_others_too = |_: &Flaw| {
        let may_go = |line: &&[u8]| {
            in_old.contains(line) && in_own.contains(line) && !in_other.contains(line)
        };
        let [base, ours, theirs] = texts.inputs().map(|text| {
            text.lines().filter(|it| !may_go(it)).flat_map(tokens::without_spaces).collect()
        });
        text::lacks_tokens_of(
            side,
            &[base, ours, theirs, tokens::of_text(texts.result, Layout::Free)],
        )
        .is_some()
    };
    let is_about_layout = || {
        text::lacks_tokens_of(side, &texts.four().map(|it| tokens::of_text(it, Layout::Free)))
            .is_none()
    };
    let new = other.lines().filter(|line| !in_old.contains(line));
    let spare = Vec::from_iter(new.flat_map(|line| tokens::of_text(line, layout)));
    let lack = text::lacks_tokens_of(side, &flat)
        .filter(|flaw| lacks_others_too(flaw) || is_about_layout());
    lack.or_else(|| text::exceeds_tokens_of(side, &flat, &spare))
}

/// A driver may explain a conflict in comments of its own.
fn without_notes(texts: &Texts, settled: &[u8]) -> Vec<u8> {
    let known = texts.inputs().into_iter().flat_map(|text| text.lines());
    let known = HashSet::from_iter(known.map(<[u8]>::trim_ascii));
    let is_note = |line: &[u8]| {
        COMMENT_SIGNS.iter().any(|sign| line.starts_with_str(sign)) && !known.contains(line)
    };
    bstr::concat(settled.lines_with_terminator().filter(|line| !is_note(line.trim_ascii())))
}

/// A file that still parses, with the markers as its strings, as in a notebook's cell.
fn in_own_notation(path: &[u8], texts: &Texts) -> Option<Ruling> {
    Language::of(path)?.parse(texts.result).ok()?;
    markers::any_new(&texts.inputs(), texts.result).then_some(())?;
    let [base, ours, theirs, result] =
        texts.four().map(|text| HashSet::from_iter(tokens::without_spaces(text)));
    let is_lost = |own: &HashSet<&[u8]>, other: &HashSet<&[u8]>| {
        own.difference(&result).any(|token| other.contains(token) || !base.contains(token))
    };
    Some(match (is_lost(&ours, &theirs), is_lost(&theirs, &ours)) {
        (true, _) => Flaw::ConflictLosesContent(Side::Ours).into(),
        (_, true) => Flaw::ConflictLosesContent(Side::Theirs).into(),
        _ => Ruling::by(Rule::OwnNotation),
    })
}
