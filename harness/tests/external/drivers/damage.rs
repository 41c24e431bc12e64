//! Single mutations of a merged file. They know nothing of its language.

use std::ops::Range;
use std::sync::LazyLock;

use bstr::ByteSlice;
use fastrand::Rng;
use regex::bytes::Regex;

/// A correct result, and where to damage it.
pub struct Target<'a> {
    pub base: &'a [u8],
    pub sides: [&'a [u8]; 2],
    pub text: &'a [u8],
    pub rng: &'a mut Rng,
}

type Damage = fn(&mut Target) -> Option<Vec<u8>>;

#[rustfmt::skip]
pub const KINDS: &[(&str, Damage)] = &[
    ("drop a word", |it| { let at = it.pick(&WORD)?; it.with(at, b"") }),
    ("double a word", |it| { let at = it.pick(&WORD)?; it.with(at.start..at.start, &[&it.text[at], b" "].concat()) }),
    ("misspell a word", |it| { let at = it.pick(&WORD)?; it.with(at.end..at.end, b"7") }),
    ("swap two words", |it| it.swap(&WORD)),
    ("swap two numbers", |it| it.swap(&NUMBER)),
    ("drop a sign", |it| { let at = it.pick(&SIGN)?; it.with(at, b"") }),
    ("drop a comma", |it| { let at = it.pick(&INNER_COMMA)?; it.with(at.start..at.start + 1, b" ") }),
    ("drop a pair of brackets", |it| { let at = it.pick(&BRACKETED)?; it.with(at.clone(), &[b" ", &it.text[at.start + 1..at.end - 1], b" "].concat()) }),
    ("move a word into the next brackets", |it| it.shift(&WORD, &OPENING)),
    ("drop a line", |it| { let at = it.pick(&LINE)?; it.with(at, b"") }),
    ("double a line", |it| { let at = it.pick(&LINE)?; it.with(at.start..at.start, &it.text[at]) }),
    ("swap two lines", |it| it.swap(&LINE)),
    ("move a line", |it| it.shift(&LINE, &LINE)),
    ("bring back a removed line", |it| {
        let back = it.rng.choice(Vec::from_iter(LINE.find_iter(it.base).filter(|line| !it.text.contains_str(line.as_bytes().trim_ascii()))))?;
        let at = it.pick(&LINE)?;
        it.with(at.start..at.start, back.as_bytes())
    }),
    ("keep just ours", |it| Some(it.sides[0].to_vec())),
    ("keep just theirs", |it| Some(it.sides[1].to_vec())),
    ("go back to the base", |it| Some(it.base.to_vec())),
    ("turn it upside down", |it| Some(bstr::concat(it.text.lines_with_terminator().rev()))),
    ("cut it short", |it| { let at = it.pick(&LINE)?; it.with(at.start..it.text.len(), b"") }),
];

/// Damage only where indentation is syntax.
#[rustfmt::skip]
pub const INDENTS: &[(&str, Damage)] = &[
    ("dedent a line", |it| { let at = it.pick(&INDENT)?; it.with(at.start..at.end - 1, b"") }),
];

macro_rules! patterns {
    ($($name:ident = $pattern:literal;)*) => {
        $(static $name: LazyLock<Regex> = LazyLock::new(|| Regex::new($pattern).unwrap());)*
    };
}

patterns! {
    WORD = r"\w+";
    NUMBER = r"\b\d+\b";
    SIGN = r"[]\[(){}=:.+*/!&-]";
    INNER_COMMA = r",\s*\w";
    BRACKETED = r"\([^()]*\)|\[[^]\[]*\]|\{[^{}]*\}";
    OPENING = r"[(\[{]";
    LINE = r"(?m)^.*\S.*\n";
    INDENT = r"(?m)^[ \t]+\w";
}

impl Target<'_> {
    fn all(&self, pattern: &Regex) -> Vec<Range<usize>> {
        pattern.find_iter(self.text).map(|it| it.range()).collect()
    }

    /// Damage to what no side touched is easy to see, so a changed line is taken if there is one.
    fn pick(&mut self, pattern: &Regex) -> Option<Range<usize>> {
        let old = foldhash::HashSet::from_iter(self.base.lines());
        let is_new = |at: &Range<usize>| {
            let start = self.text[..at.start].rfind_byte(b'\n').map_or(0, |it| it + 1);
            self.text[start..].lines().next().is_some_and(|line| !old.contains(line))
        };
        let (new, others): (Vec<_>, Vec<_>) = self.all(pattern).into_iter().partition(is_new);
        let takes_new = !new.is_empty() && self.rng.u8(..4) > 0;
        self.rng.choice(if takes_new { new } else { others })
    }

    fn with(&self, at: Range<usize>, new: &[u8]) -> Option<Vec<u8>> {
        Some([self.text.get(..at.start)?, new, self.text.get(at.end..)?].concat())
    }

    /// One match, and one of the next three of `other`.
    fn pair(&mut self, one: &Regex, other: &Regex) -> Option<[Range<usize>; 2]> {
        let first = self.pick(one)?;
        let later = self.all(other).into_iter().filter(|it| it.start >= first.end).take(3);
        let second = self.rng.choice(Vec::from_iter(later))?;
        Some([first, second])
    }

    fn swap(&mut self, pattern: &Regex) -> Option<Vec<u8>> {
        let ([a, b], text) = (self.pair(pattern, pattern)?, self.text);
        self.with(a.start..b.end, &[&text[b.clone()], &text[a.end..b.start], &text[a]].concat())
    }

    fn shift(&mut self, what: &Regex, behind: &Regex) -> Option<Vec<u8>> {
        let ([a, b], text) = (self.pair(what, behind)?, self.text);
        self.with(a.start..b.end, &[&text[a.end..b.end], &text[a]].concat())
    }
}
