//! Merges the texts of two merge bases.

use bstr::ByteSlice;
use imara_diff::{Algorithm, Token};

use super::chunks::usual;
use super::edits::Lines;
use super::texts::Texts;
use crate::finding::Side;

/// Git writes a conflict between bases in the user's `merge.conflictStyle`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Merge,
    Diff3,
    Zdiff3,
}

/// The merge, and whether it is clean. A conflict stays in it, between markers that no side has.
pub fn merge_with_markers(base: &[u8], sides: [&[u8]; 2], style: Style) -> (Vec<u8>, bool) {
    let lines = Lines::new(&Texts { base, sides, result: b"" }, ByteSlice::lines_with_terminator);
    let (mut merged, chunks) = (Vec::new(), usual(&lines));
    for chunk in &chunks {
        if !chunk.conflicts(&lines) {
            merged.extend(lines.joined(chunk.settled(&lines, Side::Ours)));
            continue;
        }
        let [one, other] = Side::BOTH.map(|side| chunk.of(&lines, side));
        let is_hoisted = |(a, b): &(&Token, &Token)| style != Style::Diff3 && a == b;
        let head = one.iter().zip(other).take_while(is_hoisted).count();
        let ends = one[head..].iter().rev().zip(other[head..].iter().rev());
        let tail = ends.take_while(is_hoisted).count();
        let [own_one, own_other] = [one, other].map(|side| &side[head..side.len() - tail]);
        let sections = [
            Some(("<<<<<<<<< one base\n", own_one)),
            (style != Style::Merge).then(|| ("||||||||| older\n", &lines.base[chunk.base.clone()])),
            Some(("=========\n", own_other)),
            Some((">>>>>>>>> the other\n", &one[one.len() - tail..])),
        ];
        merged.extend(lines.joined(&one[..head]));
        for (marker, section) in sections.into_iter().flatten() {
            merged.extend(merged.last().is_some_and(|last| *last != b'\n').then_some(b'\n'));
            merged.extend(marker.bytes().chain(lines.joined(section)));
        }
    }
    (merged, !chunks.iter().any(|chunk| chunk.conflicts(&lines)))
}

/// The three-way merge, if it is clean and hangs on no choice of alignment: no hunks touch, and
/// no line that a side adds or removes occurs twice in a text or is moved.
pub fn merge_beyond_doubt(base: &[u8], sides: [&[u8]; 2]) -> Option<Vec<u8>> {
    let lines = Lines::new(&Texts { base, sides, result: b"" }, ByteSlice::lines_with_terminator);
    let hunks = lines.hunks(&lines.diffs(Algorithm::Histogram));
    let in_base = lines.tally(&lines.base);
    let (mut merged, mut done) = (Vec::<Token>::new(), None);
    for (side, hunk) in &hunks {
        let (start, added) = (hunk.before.start as usize, lines.added(*side, hunk));
        let ambiguous = added.iter().any(|token| in_base[token.0 as usize] > 0)
            || lines.removed(hunk).iter().any(|token| in_base[token.0 as usize] > 1);
        if ambiguous || done.is_some_and(|done| start <= done) {
            return None;
        }
        merged.extend(&lines.base[done.unwrap_or(0)..start]);
        merged.extend(added);
        done = Some(hunk.before.end as usize);
    }
    merged.extend(&lines.base[done.unwrap_or(0)..]);
    Some(merged.iter().flat_map(|token| lines.text(*token)).copied().collect())
}
