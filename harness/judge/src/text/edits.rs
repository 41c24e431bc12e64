//! Texts as numbered lines, and each side's edits to them.

use bstr::BString;
use imara_diff::{Algorithm, Diff, Hunk, Interner, NoSliderHeuristic, Token};

use super::{Texts, markup};

/// Equal lines have equal tokens.
pub struct Lines<'a> {
    interner: Interner<&'a [u8]>,
    pub base: Vec<Token>,
    pub sides: [Vec<Token>; 2],
    pub result: Vec<Token>,
}

impl<'a> Lines<'a> {
    pub fn new<I>(texts: &Texts<'a>, split: impl Fn(&'a [u8]) -> I) -> Self
    where
        I: Iterator<Item = &'a [u8]>,
    {
        let mut interner = Interner::new(texts.base.len() / 16);
        let mut tokens = |text| split(text).map(|line| interner.intern(line)).collect();
        let (base, sides, result) =
            (tokens(texts.base), texts.sides.map(&mut tokens), tokens(texts.result));
        Self { interner, base, sides, result }
    }

    /// Of base, ours, theirs and the result, cut already.
    pub fn of_pieces(texts: &[Vec<&'a [u8]>; 4]) -> Self {
        let mut interner = Interner::new(texts[0].len() / 4);
        let [base, ours, theirs, result] =
            texts.each_ref().map(|text| text.iter().map(|it| interner.intern(*it)).collect());
        Self { interner, base, sides: [ours, theirs], result }
    }

    pub fn text(&self, token: Token) -> &'a [u8] {
        self.interner[token]
    }

    /// Base, ours, theirs and the result.
    pub fn four(&self) -> [&[Token]; 4] {
        [&self.base, &self.sides[0], &self.sides[1], &self.result]
    }

    pub fn named(&self, index: usize) -> BString {
        self.text(Token(index as u32)).into()
    }

    /// How often each distinct line occurs in `tokens`.
    pub fn tally<'t>(&self, tokens: impl IntoIterator<Item = &'t Token>) -> Vec<usize> {
        let mut counts = vec![0; self.interner.num_tokens() as usize];
        tokens.into_iter().for_each(|token| counts[token.0 as usize] += 1);
        counts
    }

    pub fn diffs(&self, algorithm: Algorithm) -> [Diff; 2] {
        self.sides.each_ref().map(|side| {
            let mut diff = Diff::default();
            diff.compute_with(algorithm, &self.base, side, self.interner.num_tokens());
            diff
        })
    }

    /// With each hunk slid down as far as equal lines allow, as Git does.
    pub fn slid_diffs(&self, algorithm: Algorithm) -> [Diff; 2] {
        let mut diffs = self.diffs(algorithm);
        for (diff, side) in diffs.iter_mut().zip(&self.sides) {
            diff.postprocess_with(&self.base, side, NoSliderHeuristic);
        }
        diffs
    }

    pub fn joined<'t>(&self, tokens: impl IntoIterator<Item = &'t Token>) -> Vec<u8> {
        bstr::concat(tokens.into_iter().map(|token| self.text(*token)))
    }

    /// Where a side goes on after the hunk shows it from the line `at`. A marker needs a line of
    /// its own, so an unfinished last line may be shown finished.
    pub fn after_showing(&self, side: usize, at: usize, hunk: &markup::Hunk) -> Option<usize> {
        let shown = &hunk.sides[side];
        let is_shown = |(own, shown): (&Token, &&[u8])| {
            let own = self.text(*own);
            is_shown_as(own, shown) && shown.len() <= own.len() + hunk.line_end.len()
        };
        let own = self.sides[side].get(at..at + shown.len())?;
        own.iter().zip(shown).all(is_shown).then_some(at + shown.len())
    }

    pub fn added(&self, side: usize, hunk: &Hunk) -> &[Token] {
        &self.sides[side][hunk.after.start as usize..hunk.after.end as usize]
    }

    pub fn removed(&self, hunk: &Hunk) -> &[Token] {
        &self.base[hunk.before.start as usize..hunk.before.end as usize]
    }

    /// Both sides' hunks in the base's order, with their sides; one that both made is there once.
    pub fn hunks(&self, diffs: &[Diff; 2]) -> Vec<(usize, Hunk)> {
        let of = |side: usize| diffs[side].hunks().map(move |hunk| (side, hunk));
        let mut hunks: Vec<_> = of(0).chain(of(1)).collect();
        hunks.sort_by_key(|(_, hunk)| (hunk.before.start, hunk.before.end));
        hunks.dedup_by(|a, b| {
            a.1.before == b.1.before && self.added(a.0, &a.1) == self.added(b.0, &b.1)
        });
        hunks
    }
}

pub fn is_shown_as(own: &[u8], shown: &[u8]) -> bool {
    own == shown
        || !own.ends_with(b"\n") && matches!(shown.strip_prefix(own), Some(b"\n" | b"\r\n"))
}
