//! The law for a conflict that an engine shows by syntax.
//!
//! With every hunk settled for one side, the file is that side with some of the other's changes.
//! What stands outside the hunks is in both readings, so it loses neither side's work.

use bstr::ByteSlice;
use foldhash::HashSet;

use super::merging::Versions;
use super::node::Node;
use super::parse::{Language, Repeats};
use super::settled::Settled;
use super::tokens::{self, Layout};
use super::{is_merge, parsed_inputs, sorting};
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
    let holds = Ruling::by(if parsed.is_some() { Rule::MergedBySyntax } else { Rule::LaidOutAnew });
    let of_side = |markup: &Markup, side: Side, result: &[u8]| {
        let tree = parsed.as_ref().map(|(parse, inputs)| (inputs, parse(result)));
        let settled = Settled { texts: Texts { result, ..*texts }, side, layout };
        match tree {
            Some((inputs, Ok(tree))) if is_merge(inputs, &tree, Some(side)) => Ruling::STRICTLY,
            // Hunks may cut a file where it does not parse, and they make no line new.
            Some((_, Err(_))) if settled.has_a_new_line() => {
                settled.by_tokens(markup, || false).and(Ruling::Undecided)
            }
            Some((inputs, Ok(tree))) => {
                settled.by_tokens(markup, || is_in_order(inputs, &tree, side))
            }
            _ => settled.by_tokens(markup, || false),
        }
    };
    let of_both = |markup: &Markup| {
        let [ours, theirs] = Side::BOTH.map(|side| {
            let settled = markup.settled(side, None);
            let bare = || of_side(markup, side, &without_notes(texts, &settled));
            of_side(markup, side, &settled).or_else(bare)
        });
        if ours.is_broken() { ours } else { ours.and(theirs) }
    };
    let swapped = || match markup.theirs_first().map(|swapped| of_both(&swapped)) {
        Some(Ruling::Holds(_)) => Ruling::by(Rule::TheirsFirst),
        _ => Ruling::Broken(Vec::new()),
    };
    Some(of_both(&markup).or_else(swapped).and(holds))
}

/// Whether the side's tokens are in their order, the order of declarations aside.
fn is_in_order(inputs: &Versions, settled: &Node, side: Side) -> bool {
    let (Versions { base, sides: [ours, theirs] }, settled) =
        (inputs.map(sorting::by_name), sorting::by_name(settled));
    let base = base.as_deref().map_or(Vec::new(), Node::tokens);
    text::lacks_tokens_of(side, &[base, ours.tokens(), theirs.tokens(), settled.tokens()]).is_none()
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
    Language::of(path)?.parse(texts.result, Repeats::CountOnce).ok()?;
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
