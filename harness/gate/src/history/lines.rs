//! Line differences that see through whitespace, line ends and lone punctuation.

use std::hash::BuildHasher;
use std::ops::Range;

use bstr::ByteSlice;
use foldhash::fast::FixedState;

use super::align::align;

/// Equal lines kept after the last difference, so that a hunk slides as it would in a whole file.
const SLIDING_ROOM: usize = 12;

/// A line that can be evidence: it has a letter or a digit, and is no conflict marker.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Line {
    /// Counted from zero.
    pub number: u32,
    /// A hash of the line without its whitespace.
    pub key: u64,
}

impl Line {
    /// The number of a line that is in another file.
    pub const ELSEWHERE: u32 = u32::MAX;
}

/// Replaces the lines `from` with the lines `to`, of which only the evidence is listed.
#[derive(Debug)]
pub struct Hunk {
    pub from: Range<u32>,
    pub to: Range<u32>,
    pub removed: Vec<Line>,
    pub added: Vec<Line>,
}

/// A line of which only the whitespace changes.
#[derive(Debug)]
pub struct Respaced {
    pub from: Line,
    pub to: Line,
    /// Hashes of the exact bytes of each.
    pub exact: [u64; 2],
}

/// What turns one text into another.
#[derive(Debug, Default)]
pub struct Edit {
    pub hunks: Vec<Hunk>,
    pub respaced: Vec<Respaced>,
    pub from_lines: u32,
    to_lines: u32,
    /// Positive if it takes out conflict markers.
    pub markers_removed: isize,
}

impl Edit {
    pub fn between(from: &[u8], to: &[u8]) -> Self {
        let (start, tail) = equal_ends(from, to);
        let first = line_count(&from[..start]);
        let old = Passage::read(&from[start..from.len() - tail], first);
        let new = Passage::read(&to[start..to.len() - tail], first);
        let after = line_count(&from[from.len() - tail..]);
        let mut edit = Self {
            from_lines: old.end + after,
            to_lines: new.end + after,
            markers_removed: old.markers - new.markers,
            ..Self::default()
        };
        let (mut i, mut j, mut from_start, mut to_start) = (0, 0, first, first);
        for (x, y) in align(&old.keys(), &new.keys()) {
            let (from, to) = (old.lines[x], new.lines[y]);
            edit.push(
                from_start..from.number,
                to_start..to.number,
                &old.lines[i..x],
                &new.lines[j..y],
            );
            if old.texts[x] != new.texts[y] {
                edit.respaced.push(Respaced {
                    from,
                    to,
                    exact: [old.texts[x], new.texts[y]].map(hash),
                });
            }
            (i, j, from_start, to_start) = (x + 1, y + 1, from.number + 1, to.number + 1);
        }
        edit.push(from_start..old.end, to_start..new.end, &old.lines[i..], &new.lines[j..]);
        edit
    }

    #[inline]
    fn push(&mut self, from: Range<u32>, to: Range<u32>, removed: &[Line], added: &[Line]) {
        if from.len() != to.len() || !removed.is_empty() || !added.is_empty() {
            self.hunks.push(Hunk { from, to, removed: removed.to_vec(), added: added.to_vec() });
        }
    }

    /// The edit in the other direction, unless a diff might align that otherwise: when two lines
    /// swap places, either can be the one that moves.
    pub fn inverse(&self) -> Option<Self> {
        const TOO_MANY_TO_MATTER: usize = 200;
        if self.size() < TOO_MANY_TO_MATTER
            && !keys(self.removed()).is_disjoint(&keys(self.added()))
        {
            return None;
        }
        let hunks = self.hunks.iter().map(|Hunk { from, to, removed, added }| Hunk {
            from: to.clone(),
            to: from.clone(),
            removed: added.clone(),
            added: removed.clone(),
        });
        let respaced = self.respaced.iter();
        let respaced =
            respaced.map(|r| Respaced { from: r.to, to: r.from, exact: [r.exact[1], r.exact[0]] });
        Some(Self {
            hunks: hunks.collect(),
            respaced: respaced.collect(),
            from_lines: self.to_lines,
            to_lines: self.from_lines,
            markers_removed: -self.markers_removed,
        })
    }

    pub fn removed(&self) -> impl Iterator<Item = &Line> {
        self.hunks.iter().flat_map(|hunk| &hunk.removed)
    }

    pub fn added(&self) -> impl Iterator<Item = &Line> {
        self.hunks.iter().flat_map(|hunk| &hunk.added)
    }

    /// Where a line is after the edit, or the start of what replaces it.
    pub fn number_after(&self, number: u32) -> u32 {
        let reached = self.hunks.partition_point(|hunk| hunk.from.start <= number);
        match self.hunks[..reached].last() {
            Some(hunk) if number < hunk.from.end => hunk.to.start,
            Some(hunk) => hunk.to.end + (number - hunk.from.end),
            None => number,
        }
    }

    /// How many lines it lists.
    pub fn size(&self) -> usize {
        let listed = self.hunks.iter().map(|hunk| hunk.removed.len() + hunk.added.len());
        listed.sum::<usize>() + self.respaced.len()
    }
}

/// Whether `part` is all of `whole`, give or take what alignment and nearby edits cost.
pub fn is_most(part: usize, whole: usize) -> bool {
    part * 5 >= whole * 4
}

pub fn keys<'a>(lines: impl IntoIterator<Item = &'a Line>) -> foldhash::HashSet<u64> {
    lines.into_iter().map(|line| line.key).collect()
}

/// The words of a text in lower case, with `snake_case` and `camelCase` taken apart.
pub fn words(text: &[u8]) -> foldhash::HashSet<String> {
    let text = text.to_str_lossy();
    let mut spaced = String::with_capacity(text.len());
    let mut previous = ' ';
    for letter in text.chars() {
        if previous.is_lowercase() && letter.is_uppercase() {
            spaced.push(' ');
        }
        spaced.extend(letter.to_lowercase());
        previous = letter;
    }
    let words = spaced.split(|letter: char| !letter.is_alphanumeric());
    words.filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

/// The evidence in a run of whole lines.
struct Passage<'a> {
    lines: Vec<Line>,
    texts: Vec<&'a [u8]>,
    end: u32,
    markers: isize,
}

impl<'a> Passage<'a> {
    fn read(text: &'a [u8], first: u32) -> Self {
        let count = line_count(text) as usize;
        let (lines, texts) = (Vec::with_capacity(count), Vec::with_capacity(count));
        let mut passage = Self { lines, texts, end: first, markers: 0 };
        let mut squeezed = Vec::new();
        for text in text.lines_with_terminator() {
            let number = passage.end;
            passage.end += 1;
            let bare = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text).trim_ascii();
            if matches!(text.get(..8), Some(b"<<<<<<< " | b">>>>>>> " | b"||||||| ")) {
                passage.markers += 1;
            } else if bare.iter().any(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii()) {
                passage.lines.push(Line { number, key: hash(squeeze(bare, &mut squeezed)) });
                passage.texts.push(text);
            }
        }
        passage
    }

    fn keys(&self) -> Vec<u64> {
        self.lines.iter().map(|line| line.key).collect()
    }
}

/// Drops whitespace without a branch for each byte: this is the gate's hottest loop.
fn squeeze<'a>(text: &[u8], buffer: &'a mut Vec<u8>) -> &'a [u8] {
    if buffer.len() < text.len() {
        buffer.resize(text.len(), 0);
    }
    let mut length = 0;
    for &byte in text {
        buffer[length] = byte;
        length += usize::from(byte > b' ');
    }
    &buffer[..length]
}

fn hash(bytes: &[u8]) -> u64 {
    FixedState::default().hash_one(bytes)
}

fn line_count(text: &[u8]) -> u32 {
    let unfinished = text.last().is_some_and(|byte| *byte != b'\n');
    memchr::memchr_iter(b'\n', text).count() as u32 + u32::from(unfinished)
}

/// How many bytes of whole lines at the start and at the end need no comparing.
fn equal_ends(a: &[u8], b: &[u8]) -> (usize, usize) {
    const BLOCK: usize = 64;
    let equal_length = |(a, b): (&[u8], &[u8])| (a == b).then_some(a.len());
    let head: usize = a.chunks(BLOCK).zip(b.chunks(BLOCK)).map_while(equal_length).sum();
    let start = a[..head].rfind_byte(b'\n').map_or(0, |newline| newline + 1);
    let (a, b) = (&a[start..], &b[start..]);
    let tail: usize = a.rchunks(BLOCK).zip(b.rchunks(BLOCK)).map_while(equal_length).sum();
    let newline = memchr::memchr_iter(b'\n', &a[a.len() - tail..]).nth(SLIDING_ROOM);
    (start, newline.map_or(0, |newline| tail - newline - 1))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn whitespace_line_ends_and_a_byte_order_mark_change_no_line() {
        let edit = Edit::between(b"a = 1\n  b\n", "\u{feff}a=1\r\n\tb".as_bytes());
        assert!(edit.hunks.is_empty());
        assert_eq!(edit.respaced.len(), 2);
    }

    fn text() -> impl Strategy<Value = String> {
        let line = prop::sample::select(vec!["alpha one\n", "beta\r\n", "}\n", "\n", "gamma"]);
        prop::collection::vec(line, 0..40).prop_map(|lines| lines.concat())
    }

    proptest! {
        #![proptest_config(mergeproof_core::seeded(256))]

        #[test]
        fn the_hunks_turn_one_text_into_the_other(ends in text(), a in text(), b in text()) {
            let [from, to] = [a, b].map(|middle| format!("{ends}{middle}{ends}").into_bytes());
            let slots = |text: &[u8]| {
                let passage = Passage::read(text, 0);
                let mut slots = vec![None; passage.end as usize];
                passage.lines.iter().for_each(|line| slots[line.number as usize] = Some(line.key));
                slots
            };
            let inverted = Edit::between(&to, &from).inverse();
            let edit = inverted.unwrap_or_else(|| Edit::between(&from, &to));
            let mut patched = slots(&from);
            prop_assert_eq!(edit.from_lines as usize, patched.len());
            for hunk in edit.hunks.iter().rev() {
                let key = |number| hunk.added.iter().find(|l| l.number == number).map(|l| l.key);
                let range = hunk.from.start as usize..hunk.from.end as usize;
                patched.splice(range, hunk.to.clone().map(key));
            }
            prop_assert_eq!(patched, slots(&to));
        }
    }
}
