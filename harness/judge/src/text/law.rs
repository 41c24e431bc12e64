//! The law for texts: outside its hunks a result is the merge, and inside each it has both sides.

use bstr::ByteSlice;
use imara_diff::Algorithm;

use super::chunks::{self, Collide, chunks};
use super::edits::Lines;
use super::markup::Markup;
use super::pairings::Diffs;
use super::texts::{Texts, bare_lines, lines_without_newline};
use super::{alignment, counts, diagnosis, walk};
use crate::allowance::Rule;
use crate::finding::{Flaw, Side};
use crate::ruling::Ruling;

/// For a result that is reported as clean. `None` if it is certainly no merge, here and below.
pub fn check_clean(texts: &Texts) -> Option<Ruling> {
    let (lines, none) = (Lines::new(texts, ByteSlice::lines_with_terminator), &Markup::default());
    let ruling = explain(texts, &lines, none);
    if let Some(Ruling::Holds(_)) = ruling {
        return ruling;
    }
    // Appending to an unfinished last line touches that line, and does not rewrite it.
    if texts.keeps_final_newline()
        && has_touching_edits(&Lines::new(texts, lines_without_newline), none)
    {
        return Some(Ruling::by(Rule::TouchingEdits));
    }
    // Some engines also end a line at a CR that no LF follows.
    if bare_lines(texts.base).any(|line| line.contains(&b'\r')) {
        let lines = Lines::new(texts, |text| text.split_inclusive(|byte| b"\r\n".contains(byte)));
        if alignment::exists(&lines, none, Diffs::Sensible) == Some(true) {
            return Some(Ruling::by(Rule::OtherAlignment));
        }
    }
    ruling
}

/// For the file of a conflicted path. `labels` name ours and theirs.
pub fn check_conflicted(texts: &Texts, labels: &[String; 2]) -> Option<Ruling> {
    let lines = Lines::new(texts, ByteSlice::lines_with_terminator);
    let markup = Markup::parse(texts.result, &texts.inputs(), labels);
    let swapped = || {
        Some(explain(texts, &lines, &markup.theirs_first()?)?.and(Ruling::by(Rule::TheirsFirst)))
    };
    explain(texts, &lines, &markup).or_else(swapped)
}

/// Whether the result is the merge in which `winner` wins each collision.
pub fn is_won_by(winner: Side, texts: &Texts) -> bool {
    let lines = &Lines::new(texts, ByteSlice::lines_with_terminator);
    alignments(lines).any(|diffs| {
        let chunks = chunks(lines, &diffs, Collide::WhenTouching);
        chunks.iter().flat_map(|chunk| chunk.settled(lines, winner)).eq(&lines.result)
    })
}

/// Among repeated lines, Git's diff may pair what ours never would. Its merge, being independent,
/// confirms a text that the laws leave open or that only such a pairing gives.
pub fn confirmed(
    ruling: Option<Ruling>,
    texts: &Texts,
    labels: &[String; 2],
    by_git: Option<&[u8]>,
) -> Option<Ruling> {
    let Some(by_git) = by_git.filter(|_| !matches!(ruling, Some(Ruling::Holds(_)))) else {
        return ruling;
    };
    let is_a_merge = || {
        let lines = Lines::new(texts, ByteSlice::lines_with_terminator);
        let markup = Markup::parse(texts.result, &texts.inputs(), labels);
        !is_plainly_no_merge(texts, &lines, &markup)
            && alignment::exists(&lines, &markup, Diffs::Any) == Some(true)
    };
    let agrees = read_alike([texts.result, by_git], &texts.inputs(), labels);
    if agrees && (ruling.is_some() || is_a_merge()) {
        Some(Ruling::by(Rule::RepetitiveAsGit))
    } else {
        ruling
    }
}

/// Whether two texts are the same, or the same conflict in two styles.
pub fn read_alike(texts: [&[u8]; 2], inputs: &[&[u8]], labels: &[String; 2]) -> bool {
    if texts[0] == texts[1] {
        return true;
    }
    let [one, other] = texts.map(|text| Markup::parse(text, inputs, labels));
    let agree = |side: &Side| {
        let [one, other] = [&one, &other].map(|markup| markup.settled(*side, None));
        // A hunk may finish the last line in one style and not in another, and may hold a conflict.
        one.lines().eq(other.lines()) || read_alike([&one, &other], inputs, labels)
    };
    !one.hunks.is_empty() && !other.hunks.is_empty() && Side::BOTH.iter().all(agree)
}

/// The flaw of a conflicted file in which a hunk's base section is no run of a base's lines.
pub fn altered_base(texts: &Texts, bases: &[&[u8]], labels: &[String; 2]) -> Option<Flaw> {
    let markup = Markup::parse(texts.result, &texts.inputs(), labels);
    let is_right = |shown: &Vec<&[u8]>| bases.iter().any(|base| diagnosis::is_run_of(base, shown));
    let mut hunks = markup.hunks.values();
    hunks
        .any(|readings| !readings.iter().any(|it| it.base.as_ref().is_none_or(is_right)))
        .then_some(Flaw::HunkBaseAltered)
}

fn explain(texts: &Texts, lines: &Lines, markup: &Markup) -> Option<Ruling> {
    let follows =
        |chunks: &[_]| walk::reaches_the_end(lines, markup, chunks, Collide::WhenTouching);
    if follows(&chunks::usual(lines)) {
        return Some(Ruling::STRICTLY);
    }
    if is_plainly_no_merge(texts, lines, markup) {
        return None;
    }
    if alignments(lines).skip(1).any(|diffs| follows(&chunks(lines, &diffs, Collide::WhenTouching)))
    {
        return Some(Ruling::by(Rule::OtherAlignment));
    }
    if has_touching_edits(lines, markup) {
        return Some(Ruling::by(Rule::TouchingEdits));
    }

    match alignment::exists(lines, markup, Diffs::Sensible) {
        Some(true) => Some(Ruling::by(Rule::OtherAlignment)),
        Some(false) if !markup.is_partial => None,
        _ => (markup.is_partial || !has_impossible_counts(texts, lines, markup))
            .then_some(Ruling::Undecided),
    }
}

/// What needs no diff to see.
fn is_plainly_no_merge(texts: &Texts, lines: &Lines, markup: &Markup) -> bool {
    (markup.hunks.is_empty() && counts::has_foreign_or_lacks_new(lines))
        || (!markup.is_partial && diagnosis::of_hunks(texts, markup).is_some())
}

/// The diffs that real engines make, the usual one first.
pub(super) fn alignments<'l>(lines: &'l Lines) -> impl Iterator<Item = [imara_diff::Diff; 2]> + 'l {
    let algorithms = [Algorithm::Histogram, Algorithm::Myers].into_iter();
    algorithms.clone().map(|it| lines.slid_diffs(it)).chain(algorithms.map(|it| lines.diffs(it)))
}

fn has_touching_edits(lines: &Lines, markup: &Markup) -> bool {
    let collide = Collide::WhenOverlapping;
    alignments(lines)
        .any(|diffs| walk::reaches_the_end(lines, markup, &chunks(lines, &diffs, collide), collide))
}

fn has_impossible_counts(texts: &Texts, lines: &Lines, markup: &Markup) -> bool {
    if markup.hunks.is_empty() {
        return counts::are_impossible(lines, [lines; 2]);
    }
    let settled = Side::BOTH.map(|side| markup.settled(side, None));
    let settled = settled
        .each_ref()
        .map(|result| Lines::new(&Texts { result, ..*texts }, lines_without_newline));
    counts::are_impossible(lines, settled.each_ref())
}

#[cfg(test)]
mod tests {
    use gix::merge::blob::builtin_driver::text::{Conflict, ConflictStyle};
    use gix::merge::blob::{Resolution, builtin_driver};
    use proptest::prelude::*;

    use super::*;

    fn flaws(base: &str, sides: [&str; 2], result: &str) -> Vec<Flaw> {
        let lines = |text: &str| text.split(' ').flat_map(|line| [line, "\n"]).collect::<String>();
        let [base, ours, theirs, result] = [base, sides[0], sides[1], result].map(lines);
        let sides = [ours.as_bytes(), theirs.as_bytes()];
        let texts = Texts { base: base.as_bytes(), sides, result: result.as_bytes() };
        let ruling = check_clean(&texts);
        assert_ne!(ruling, Some(Ruling::Undecided));
        Vec::from_iter(ruling.is_none().then(|| diagnosis::of_clean(&texts)))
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
        fn a_real_merge_passes_in_every_style(
            [base, ours, theirs] in inputs(),
            diff_algorithm in prop::sample::select(vec![Algorithm::Myers, Algorithm::Histogram]),
            style in prop::sample::select(vec![ConflictStyle::Merge, ConflictStyle::Diff3, ConflictStyle::ZealousDiff3]),
        ) {
            let conflict = Conflict::Keep { style, marker_size: 7.try_into().unwrap() };
            let options = builtin_driver::text::Options { diff_algorithm, conflict };
            let (mut merged, mut scratch, labels) = Default::default();
            let resolution = builtin_driver::text(&mut merged, &mut scratch, labels, &ours, &base, &theirs, options);
            let texts = Texts { base: &base, sides: [&ours, &theirs], result: &merged };
            let ruling = match resolution {
                Resolution::Conflict => check_conflicted(&texts, &["ours".into(), "theirs".into()]),
                _ => check_clean(&texts),
            };
            prop_assert!(matches!(ruling, Some(Ruling::Holds(_))), "{ruling:?} {}", merged.as_bstr());
        }
    }
}
