//! The law for a file whose owner asked for `merge=union`.
//!
//! Where the sides collide, a union keeps both versions, so a line that one side removed comes
//! back with the other's. How far a collision reaches depends on the engine's diff. It ends at
//! the lines that every alignment pairs, and where only one side worked the usual result holds.

use std::collections::BTreeMap;

use imara_diff::{Algorithm, Token};

use super::alignment::Four;
use super::counts::is_subsequence;
use super::edits::Lines;
use super::texts::lines_without_newline;
use super::{Texts, alignment};
use crate::finding::Flaw;
use crate::three_way::trivial_merge;

pub fn first_flaw(texts: &Texts) -> Option<Flaw> {
    let lines = Lines::new(texts, lines_without_newline);
    let diffs = [Algorithm::Histogram, Algorithm::Myers].map(|algorithm| lines.diffs(algorithm));
    let hunks = Vec::from_iter(diffs.iter().flat_map(|diffs| lines.hunks(diffs)));
    let removals = lines.tally(hunks.iter().flat_map(|(_, hunk)| lines.removed(hunk)));
    let is_finished = |text: &[u8]| text.last().is_none_or(|byte| *byte == b'\n');
    let is_cut = texts.sides.into_iter().all(is_finished) && !is_finished(texts.result);
    let flaw = alignment::parts(lines.four()).find_map(|part| flaw_in(&lines, part, &removals));
    flaw.or(is_cut.then_some(Flaw::LineEndsChanged))
}

fn flaw_in(lines: &Lines, part: Four, removals: &[usize]) -> Option<Flaw> {
    let [base, ours, theirs, result] = part;
    let settled = trivial_merge(base, [ours, theirs]);
    let mut counts: BTreeMap<u32, [usize; 4]> = BTreeMap::new();
    for (text, tokens) in part.iter().enumerate() {
        tokens.iter().for_each(|token| counts.entry(token.0).or_default()[text] += 1);
    }
    for (&line, &[old, in_ours, in_theirs, found]) in &counts {
        let (least, most) = match settled {
            Some(side) if side == ours => (in_ours, in_ours),
            Some(_) => (in_theirs, in_theirs),
            None if [old, in_ours, in_theirs] == [1; 3] => (1, 2),
            None => (in_ours.max(in_theirs).saturating_sub(old), in_ours + in_theirs),
        };
        let flaw = match found {
            _ if found < least => Flaw::LineDropped,
            _ if found <= most => continue,
            _ if old > most => Flaw::LineResurrected,
            _ if most == 0 => Flaw::LineInvented,
            _ => Flaw::LineDoubled,
        };
        return Some(flaw(lines.named(line as usize)));
    }
    let stays = |token: &Token| match counts[&token.0] {
        [0, ..] => true,
        [1, 1, 1, _] => removals[token.0 as usize] == 0,
        _ => false,
    };
    let keeps_order = |side: &[Token]| is_subsequence(side.iter().copied().filter(stays), result);
    let ordered = settled.map_or(keeps_order(ours) && keeps_order(theirs), |side| side == result);
    (!ordered).then_some(Flaw::LinesReordered)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A letter is a line. The sides collide at the start, and only ours works on the end.
    fn flaw(result: &str) -> Option<Flaw> {
        let text = |letters: &str| letters.bytes().flat_map(|line| [line, b'\n']).collect();
        let [base, ours, theirs, result]: [Vec<u8>; 4] =
            ["abc1234567xyz", "PQc1234567xz", "aRc1234567xyz", result].map(text);
        first_flaw(&Texts { base: &base, sides: [&ours, &theirs], result: &result })
    }

    #[test]
    fn a_collision_keeps_both_versions_however_far_it_reaches() {
        for result in ["PQaRc1234567xz", "PQRc1234567xz", "aRPQc1234567xz"] {
            assert_eq!(flaw(result), None, "{result}");
        }
    }

    #[test]
    fn a_union_can_still_lose_work() {
        for (result, expected) in [
            ("PQc1234567xz", Flaw::LineDropped("R".into())),
            ("PQaR1234567xz", Flaw::LineDropped("c".into())),
            ("PQabRc1234567xz", Flaw::LineResurrected("b".into())),
            ("PQaRc1234567xyz", Flaw::LineResurrected("y".into())),
            ("PQaRRc1234567xz", Flaw::LineDoubled("R".into())),
            ("PQaR!c1234567xz", Flaw::LineInvented("!".into())),
            ("QPaRc1234567xz", Flaw::LinesReordered),
            ("PQaRc2134567xz", Flaw::LinesReordered),
            ("PQaRc1234567zx", Flaw::LinesReordered),
        ] {
            assert_eq!(flaw(result), Some(expected), "{result}");
        }
    }
}
