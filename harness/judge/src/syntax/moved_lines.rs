//! Lets one side's edits follow lines that the other side moved, where no whole node moved.
//!
//! As in `moves`, the edit is made at the new place and in the base.

use std::collections::BTreeMap;
use std::ops::Range;

use bstr::ByteSlice;
use foldhash::HashMap;

use super::node::digest;
use super::pairing::diff;
use super::tokens::{indentation, is_word, without_spaces};
use crate::finding::Side;
use crate::text::Texts;

type Lines<'a> = Vec<&'a [u8]>;
/// The lines to replace, by the first of them, and what with.
type Splices = BTreeMap<usize, (Range<usize>, Vec<u8>)>;

/// Base, ours and theirs. `None` if no edit lies in moved lines.
pub fn carried(texts: &Texts, mover: Side) -> Option<[Vec<u8>; 3]> {
    let [own, other] = [mover, mover.other()].map(|side| texts.sides[side.index()]);
    let [base, moved, edited] =
        [texts.base, own, other].map(|text| Lines::from_iter(text.lines_with_terminator()));
    let [by_mover, by_editor] = [&moved, &edited].map(|side| {
        diff(
            base.iter().map(|it| digest(it.trim_ascii())),
            side.iter().map(|it| digest(it.trim_ascii())),
        )
    });
    let mut arrivals: HashMap<&[u8], Vec<usize>> = HashMap::default();
    for at in (0..moved.len()).filter(|at| by_mover.is_added(*at as u32)) {
        arrivals.entry(moved[at].trim_ascii()).or_default().push(at);
    }
    let (mut in_base, mut in_moved) = (Splices::new(), Splices::new());
    for hunk in by_editor.hunks() {
        let [old, new] = [hunk.before, hunk.after].map(|it| it.start as usize..it.end as usize);
        // An insertion is known by the lines around it.
        let known =
            if old.is_empty() { old.start.saturating_sub(1)..old.end + 1 } else { old.clone() };
        let Some(lines) = base.get(known.clone()) else { continue };
        let is_there = |at: &&usize| {
            let found = moved[**at..].iter().take(lines.len()).map(|it| it.trim_ascii());
            found.eq(lines.iter().map(|it| it.trim_ascii()))
        };
        let places = arrivals.get(lines[0].trim_ascii()).into_iter().flatten().filter(is_there);
        if let [&start] = Vec::from_iter(places)[..]
            && known.clone().all(|at| by_mover.is_removed(at as u32))
            && lines.iter().flat_map(|line| without_spaces(line)).any(is_word)
        {
            let (from, to) = (indentation(lines[0]), indentation(moved[start]));
            let shifted = edited[new.clone()]
                .iter()
                .map(|it| [to, it.strip_prefix(from).unwrap_or(it)].concat());
            let first = start + old.start - known.start;
            in_moved.insert(first, (first..first + old.len(), bstr::concat(shifted)));
            in_base.insert(old.start, (old, edited[new].concat()));
        }
    }
    let mut inputs = texts.inputs().map(<[u8]>::to_vec);
    (inputs[0], inputs[1 + mover.index()]) =
        (spliced(&base, &in_base)?, spliced(&moved, &in_moved)?);
    (!in_base.is_empty()).then_some(inputs)
}

/// `None` if two splices overlap.
fn spliced(lines: &Lines, splices: &Splices) -> Option<Vec<u8>> {
    let (mut text, mut done) = (Vec::new(), 0);
    for (replaced, new) in splices.values() {
        text.extend([&lines.get(done..replaced.start)?.concat()[..], new].concat());
        done = replaced.end;
    }
    Some([text, lines[done..].concat()].concat())
}
