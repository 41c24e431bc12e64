//! The laws of lines, for any other pieces that texts are cut into.

use foldhash::HashMap;
use imara_diff::{Algorithm, Diff, Token};

use super::chunks::{Collide, chunks};
use super::counts::{has_foreign_or_lacks_new, is_subsequence};
use super::edits::Lines;
use super::law::alignments;
use super::markup::Markup;
use super::walk;
use crate::finding::{Flaw, Side};

/// Base, ours, theirs and the result.
pub type Tokens<'a> = [Vec<&'a [u8]>; 4];

pub fn merges_tokens(tokens: &Tokens, collide: Collide) -> bool {
    let lines = &Lines::of_pieces(tokens);
    let follows = |diffs| {
        walk::reaches_the_end(lines, &Markup::default(), &chunks(lines, &diffs, collide), collide)
    };
    !has_foreign_or_lacks_new(lines) && alignments(lines).any(follows)
}

/// The flaw of a result that lacks tokens of `side` which the other left alone, or their order.
pub fn lacks_tokens_of(side: Side, tokens: &Tokens) -> Option<Flaw> {
    let lines = &Lines::of_pieces(tokens);
    let [base, own, found] =
        [&lines.base, &lines.sides[side.index()], &lines.result].map(|it| lines.tally(it));
    let flaw = |algorithm| {
        let diffs = lines.slid_diffs(algorithm);
        let removed =
            lines.tally(diffs[side.other().index()].hunks().flat_map(|hunk| lines.removed(&hunk)));
        let lost =
            (0..found.len()).filter(|at| found[*at] + removed[*at] < own[*at]).map(|at| match base
                [at]
            {
                0 => Flaw::ConflictLosesContent(side),
                _ => Flaw::LineDropped(lines.named(at)),
            });
        let in_order = || is_subsequence(undisturbed(lines, side, &diffs), &lines.result);
        lost.min().or_else(|| (!in_order()).then_some(Flaw::LinesReordered))
    };
    flaw(Algorithm::Myers).and_then(|_| flaw(Algorithm::Histogram))
}

/// The flaw of a result that has more tokens than `side` and the other side's additions. `spare`
/// are those of that side's new lines, which a diff of tokens may take for old ones.
pub fn exceeds_tokens_of(side: Side, tokens: &Tokens, spare: &[&[u8]]) -> Option<Flaw> {
    let (lines, other) = (&Lines::of_pieces(tokens), side.other().index());
    let [base, own, found] =
        [&lines.base, &lines.sides[side.index()], &lines.result].map(|it| lines.tally(it));
    let added = [Algorithm::Myers, Algorithm::Histogram].map(|algorithm| {
        lines
            .tally(lines.diffs(algorithm)[other].hunks().flat_map(|hunk| lines.added(other, &hunk)))
    });
    let mut spared: HashMap<&[u8], usize> = HashMap::default();
    spare.iter().for_each(|token| *spared.entry(token).or_default() += 1);
    let extra = (0..found.len()).filter_map(|at| {
        let text = lines.text(Token(at as u32));
        let most = own[at] + added[0][at].max(added[1][at]).max(*spared.get(text).unwrap_or(&0));
        // Two additions to a list need a separator that neither side wrote.
        (found[at] > most && text != b",").then(|| match base[at] {
            old if own[at] < old => Flaw::LineResurrected(text.into()),
            _ if most == 0 => Flaw::LineInvented(text.into()),
            _ => Flaw::LineDoubled(text.into()),
        })
    });
    extra.min()
}

/// The side's tokens but for those that the other side removed, and those added among them.
fn undisturbed<'a>(
    lines: &'a Lines,
    side: Side,
    diffs: &'a [Diff; 2],
) -> impl Iterator<Item = Token> {
    let (own, other) = (&diffs[side.index()], &diffs[side.other().index()]);
    let mut in_base = (0..lines.base.len() as u32).filter(|at| !own.is_removed(*at)).peekable();
    let mut last = None;
    (0..).zip(&lines.sides[side.index()]).filter_map(move |(at, token)| {
        let is_removed = |at: &u32| other.is_removed(*at);
        let may_move = match own.is_added(at) {
            true => last.as_ref().is_some_and(is_removed) || in_base.peek().is_some_and(is_removed),
            false => {
                last = in_base.next();
                last.as_ref().is_some_and(is_removed)
            }
        };
        (!may_move).then_some(*token)
    })
}
