//! The law of a clean merge of texts.

use bstr::ByteSlice;
use foldhash::HashSet;
use imara_diff::Algorithm;
use mergeproof_core::is_binary;

use super::texts::{Texts, bare_lines, lines_without_newline};
use super::{alignment, counts, markers, words};
use crate::finding::{Checked, Flaw, Side};
use crate::text::edits::Lines;
use crate::text::words::Overlap;
use crate::three_way::trivial_merge;

/// What an engine must carry over unchanged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// Whole lines, with their ends.
    Lines,
    /// For an engine that may lay text out anew.
    Words,
}

/// `contested` is Git's conflicted file, or empty if Git wrote none; `None` if Git was clean.
pub fn check(texts: &Texts, contested: Option<&[u8]>, unit: Unit) -> Checked {
    let flaw = match unit {
        Unit::Lines => {
            contested.and_then(|git| texts.silent_pick(git)).or_else(|| texts.first_flaw())
        }
        Unit::Words => {
            let overlap = if contested.is_some() { Overlap::Possible } else { Overlap::None };
            texts.first_flaw().and_then(|_| words::first_flaw(texts, overlap))
        }
    };
    if flaw.is_none() {
        return Checked::default();
    }
    match texts.is_some_diff3() {
        Some(true) => Checked::default(),
        Some(false) => Vec::from_iter(flaw).into(),
        None if unit == Unit::Words || texts.breaks_every_alignment() => {
            Vec::from_iter(flaw).into()
        }
        None => Checked { flaws: Vec::new(), undecided: true },
    }
}

impl<'a> Texts<'a> {
    pub fn inputs(&self) -> [&'a [u8]; 3] {
        [self.base, self.sides[0], self.sides[1]]
    }

    pub fn has_binary_input(&self) -> bool {
        self.inputs().into_iter().any(is_binary)
    }

    /// Whether a diff3 gives the result under some alignment. `None` if the search gave up.
    pub fn is_some_diff3(&self) -> Option<bool> {
        let ending_in = |ends: &'static [u8]| {
            let lines = Lines::new(self, |text| text.split_inclusive(|byte| ends.contains(byte)));
            alignment::exists([&lines.base, &lines.sides[0], &lines.sides[1], &lines.result])
        };
        // Some engines also end a line at a CR that no LF follows.
        let has_lone_cr = bare_lines(self.base).any(|line| line.contains(&b'\r'));
        if has_lone_cr && ending_in(b"\r\n") == Some(true) { Some(true) } else { ending_in(b"\n") }
    }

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

    /// A line that a side wrote, that the base never had and that the result lacks.
    pub fn new_line_missing(&self) -> Option<Flaw> {
        let known: HashSet<&[u8]> = bare_lines(self.base).chain(bare_lines(self.result)).collect();
        let missing =
            self.sides.into_iter().flat_map(bare_lines).find(|line| !known.contains(line));
        missing.map(|line| Flaw::LineDropped(line.into()))
    }

    fn breaks_every_alignment(&self) -> bool {
        counts::beyond_any_alignment(&Lines::new(self, ByteSlice::lines_with_terminator))
    }

    fn keeps_final_newline(&self) -> bool {
        let open = |text: &[u8]| text.last().is_some_and(|byte| *byte != b'\n');
        let expected = trivial_merge(open(self.base), self.sides.map(open));
        self.result.is_empty() || expected == Some(open(self.result))
    }

    /// Whether the result is one side, or Git's file with every conflict settled for one side.
    fn silent_pick(&self, git: &[u8]) -> Option<Flaw> {
        let won = |side: &Side| {
            self.result == self.sides[side.index()]
                || markers::settled_for(*side, git).is_some_and(|text| text == self.result)
        };
        Side::BOTH.into_iter().find(won).map(|winner| Flaw::SilentPick(winner.other()))
    }
}

#[cfg(test)]
mod tests {
    use gix::merge::blob::{Resolution, builtin_driver};
    use proptest::prelude::*;

    use super::*;

    fn flaws(base: &str, sides: [&str; 2], result: &str) -> Vec<Flaw> {
        let lines = |text: &str| text.split(' ').flat_map(|line| [line, "\n"]).collect::<String>();
        let [base, ours, theirs, result] = [base, sides[0], sides[1], result].map(lines);
        let sides = [ours.as_bytes(), theirs.as_bytes()];
        check(&Texts { base: base.as_bytes(), sides, result: result.as_bytes() }, None, Unit::Lines)
            .flaws
    }

    #[test]
    fn a_line_that_both_sides_moved_may_be_doubled() {
        assert_eq!(flaws("a b c", ["b a c", "b c a"], "b a c a"), []);
        assert_eq!(flaws("a b c", ["A b c", "a b C"], "A b b C"), [Flaw::LineDoubled("b".into())]);
    }

    #[test]
    fn a_removed_equal_line_must_stay_removed() {
        let [base, ours, theirs] = ["a x b c x x d", "a x x b c x x d", "a x b c x d"];
        assert_eq!(flaws(base, [ours, theirs], "a x x b c x d"), []);
        assert_eq!(flaws(base, [ours, theirs], ours), [Flaw::LineResurrected("x".into())]);
    }

    #[test]
    fn a_loss_is_found_in_a_long_text() {
        let text = |skip: &[u32]| {
            let lines = (0..20_000).filter(|n| !skip.contains(n)).map(|n| format!("{n} }}"));
            lines.collect::<Vec<_>>().join(" ")
        };
        let [base, ours, theirs] = [&[][..], &[5], &[15_000]].map(text);
        assert_eq!(flaws(&base, [&ours, &theirs], &text(&[5, 15_000])), []);
        assert!(matches!(flaws(&base, [&ours, &theirs], &ours)[..], [Flaw::LineResurrected(_)]));
    }

    /// A base of few different lines, and two sides that each changed it a little.
    fn inputs() -> impl Strategy<Value = [Vec<u8>; 3]> {
        let line = || prop::sample::select(vec!["x\n", "y\n", "}\n", "a\n", "b\n", "c\n", "d\n"]);
        let edit = (any::<prop::sample::Index>(), 0..3usize, prop::collection::vec(line(), 0..3));
        let sides = prop::array::uniform2(prop::collection::vec(edit, 1..3));
        (prop::collection::vec(line(), 0..14), sides).prop_map(|(base, sides)| {
            let [ours, theirs] = sides.map(|edits| {
                let mut lines = base.clone();
                for (at, removed, added) in edits {
                    let at = at.index(lines.len() + 1);
                    lines.splice(at..lines.len().min(at + removed), added);
                }
                lines
            });
            [base, ours, theirs].map(|lines| lines.concat().into_bytes())
        })
    }

    proptest! {
        #![proptest_config(mergeproof_core::seeded(4000))]

        #[test]
        fn a_real_merge_passes_and_its_conflicts_settle_for_either_side(
            [base, ours, theirs] in inputs(),
            diff_algorithm in prop::sample::select(vec![Algorithm::Myers, Algorithm::Histogram]),
        ) {
            let merge = |conflict| {
                let options = builtin_driver::text::Options { diff_algorithm, conflict };
                let (mut merged, mut scratch) = Default::default();
                let labels = Default::default();
                let resolution = builtin_driver::text(&mut merged, &mut scratch, labels, &ours, &base, &theirs, options);
                (resolution, merged)
            };
            let (resolution, merged) = merge(Default::default());
            if resolution == Resolution::Conflict {
                let [first, second] = Side::BOTH.map(|side| markers::settled_for(side, &merged).unwrap());
                prop_assert!(first != second && !first.contains(&b'<') && !second.contains(&b'='));
            } else {
                let texts = Texts { base: &base, sides: [&ours, &theirs], result: &merged };
                prop_assert_eq!(check(&texts, Some(b""), Unit::Lines).flaws, []);
            }
        }
    }
}
