//! A conflicted text with each hunk settled for one side, where its tree shows no merge.
//!
//! Around a collision an engine may pair the sides' parts in any way, so tokens are only counted
//! and held to their order.

use bstr::ByteSlice;
use foldhash::HashSet;

use super::tokens::{self, Layout};
use crate::finding::{Flaw, Side};
use crate::ruling::Ruling;
use crate::text::markup::Markup;
use crate::text::{self, Texts};

pub struct Settled<'a> {
    pub texts: Texts<'a>,
    pub side: Side,
    pub layout: Layout,
}

impl Settled<'_> {
    /// `is_in_order` may know better than the tokens.
    pub fn by_tokens(&self, markup: &Markup, is_in_order: impl Fn() -> bool) -> Ruling {
        let flat = self.texts.four().map(|text| tokens::of_text(text, self.layout));
        let lack = text::lacks_tokens_of(self.side, &flat)
            .filter(|it| *it != Flaw::LinesReordered || !is_in_order());
        let ruling = lack.map_or(Ruling::STRICTLY, |lack| self.of_lack(lack, markup));
        if ruling.is_broken() {
            return ruling;
        }
        let (old, other) = (lines_of(self.texts.base), self.texts.sides[self.side.other().index()]);
        let new = other.lines().filter(|line| !old.contains(line));
        let spare = Vec::from_iter(new.flat_map(|line| tokens::of_text(line, self.layout)));
        match text::exceeds_tokens_of(self.side, &flat, &spare).or_else(|| self.line_that_is_back())
        {
            Some(flaw) => flaw.into(),
            None if self.has_new_neighbours() => Ruling::Undecided,
            None => ruling,
        }
    }

    pub fn has_a_new_line(&self) -> bool {
        let known = self.texts.inputs().into_iter().flat_map(|text| text.lines());
        let known = HashSet::from_iter(known.map(|line| tokens::of_text(line, self.layout)));
        let mut lines = self.texts.result.lines().map(|line| tokens::of_text(line, self.layout));
        lines.any(|line| !line.is_empty() && !known.contains(&line))
    }

    /// A line that the other side moved or indented may now be on its side of a hunk.
    fn of_lack(&self, lack: Flaw, markup: &Markup) -> Ruling {
        let [own, other] = [self.side, self.side.other()].map(|it| self.texts.sides[it.index()]);
        let [old, own, other] = [self.texts.base, own, other].map(lines_of);
        let hunks = markup.hunks.values().flatten().flat_map(|hunk| hunk.sides.iter().flatten());
        let in_hunks = HashSet::from_iter(hunks.flat_map(|line| line.lines()));
        let is_kept = |line: &[u8]| old.contains(line) && own.contains(line);
        let is_changed = |line: &[u8]| is_kept(line) && !other.contains(line);
        let is_across = |line: &[u8]| is_kept(line) && in_hunks.contains(line);
        let is_about_layout = !self.lacks_more_than(|_| false);
        if !is_about_layout && !self.lacks_more_than(is_changed) {
            Ruling::STRICTLY
        } else if !is_about_layout && !self.lacks_more_than(|it| is_changed(it) || is_across(it)) {
            Ruling::Undecided
        } else {
            lack.into()
        }
    }

    /// One that both sides removed, and that neither has in another layout.
    fn line_that_is_back(&self) -> Option<Flaw> {
        let [old, ours, theirs] = self.texts.inputs().map(lines_of);
        let sides = self.texts.sides.map(|text| Vec::from_iter(tokens::without_spaces(text)));
        let is_gone = |line: &&[u8]| {
            let own = Vec::from_iter(tokens::without_spaces(line));
            !own.is_empty() && !sides.iter().any(|all| all.windows(own.len()).any(|it| it == own))
        };
        let mut back = self
            .texts
            .result
            .lines()
            .filter(|it| old.contains(it) && !ours.contains(it) && !theirs.contains(it));
        back.find(is_gone).map(|line| Flaw::LineResurrected(line.into()))
    }

    /// Whether two tokens of a line follow each other in no input. Lists need new separators.
    fn has_new_neighbours(&self) -> bool {
        fn pairs(text: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
            tokens::without_spaces(text).zip(tokens::without_spaces(text).skip(1))
        }
        let known = HashSet::from_iter(self.texts.inputs().into_iter().flat_map(pairs));
        let mut found = self.texts.result.lines().flat_map(pairs);
        found.any(|pair| pair.0 != b"," && pair.1 != b"," && !known.contains(&pair))
    }

    /// Whether tokens of the side are missing, layout and the lines that `may_go` aside.
    fn lacks_more_than(&self, may_go: impl Fn(&[u8]) -> bool) -> bool {
        let [base, ours, theirs] = self.texts.inputs().map(|text| {
            text.lines().filter(|line| !may_go(line)).flat_map(tokens::without_spaces).collect()
        });
        let result = tokens::without_spaces(self.texts.result).collect();
        text::lacks_tokens_of(self.side, &[base, ours, theirs, result]).is_some()
    }
}

fn lines_of(text: &[u8]) -> HashSet<&[u8]> {
    text.lines().collect()
}
