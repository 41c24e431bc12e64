//! Texts as numbered lines, and each side's edits to them.

use bstr::{BString, ByteSlice};
use imara_diff::{Algorithm, Diff, Hunk, Interner, Token};

use super::Texts;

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

    pub fn text(&self, token: Token) -> &'a [u8] {
        self.interner[token]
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
