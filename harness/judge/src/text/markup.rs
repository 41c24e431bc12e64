//! Reads the conflicts in a file: Git's `merge`, `diff3` and `zdiff3` styles, and jj's.
//!
//! Content may look like markers. A marker-like line that no input has is a marker, and one that an
//! input has may be either, so a file can have several readings.

use std::collections::BTreeMap;
use std::ops::Range;

use bstr::ByteSlice;
use foldhash::HashSet;

use crate::finding::Side;

const USUAL_SIZE: usize = 7;
/// Marker-like lines that the readings of one file may look at, beyond once each.
const BUDGET: usize = 200_000;
/// How much of a commit's id names it. jj shows no more.
const LABEL_PREFIX: usize = 8;

type Text<'a> = Vec<&'a [u8]>;

/// One way to read the conflict that opens at some line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hunk<'a> {
    /// From its first marker to its last.
    pub lines: Range<usize>,
    pub marker_size: usize,
    /// An input has its first marker as a line.
    pub may_be_content: bool,
    /// How the line of its first marker ends.
    pub line_end: &'static [u8],
    /// Ours, then theirs.
    pub sides: [Text<'a>; 2],
    pub base: Option<Text<'a>>,
    /// Whether its labels say whose side is whose.
    pub is_labelled: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Markup<'a> {
    pub lines: Text<'a>,
    /// By the line at which they open.
    pub hunks: BTreeMap<usize, Vec<Hunk<'a>>>,
    /// A marker belongs to no hunk.
    pub has_stray_marker: bool,
    /// There may be more readings than these.
    pub is_partial: bool,
}

#[derive(Clone, Copy)]
struct Marker<'a> {
    line: usize,
    sign: u8,
    size: usize,
    label: &'a [u8],
    may_be_content: bool,
}

impl<'a> Markup<'a> {
    /// `labels` are what the engine was told to call ours and theirs.
    pub fn parse(text: &'a [u8], inputs: &[&[u8]], labels: &[String; 2]) -> Self {
        let lines: Text = text.lines_with_terminator().collect();
        let known = inputs
            .iter()
            .flat_map(|input| input.lines())
            .filter(|line| Marker::parse(0, line).is_some());
        let known: HashSet<&[u8]> = known.collect();
        let markers = text.lines().enumerate().filter_map(|(at, line)| {
            Some(Marker { may_be_content: known.contains(line), ..Marker::parse(at, line)? })
        });
        let markers: Vec<Marker> =
            markers.filter(|it| it.size >= USUAL_SIZE || !it.may_be_content).collect();
        let mut parser =
            Parser { lines: &lines, labels, budget: BUDGET + markers.len(), found: Vec::new() };
        for (at, opener) in markers.iter().enumerate().filter(|(_, it)| it.sign == b'<') {
            parser.extend(&mut vec![*opener], &markers[at + 1..]);
        }
        let (is_partial, found) = (parser.budget == 0, parser.found);
        let mut markup = Self { lines, is_partial, ..Self::default() };
        found
            .into_iter()
            .for_each(|hunk| markup.hunks.entry(hunk.lines.start).or_default().push(hunk));
        let covered = markup.covered();
        let is_stray =
            |it: &Marker| it.size >= USUAL_SIZE && !it.may_be_content && !covered[it.line];
        Self { has_stray_marker: markers.iter().any(is_stray), ..markup }
    }

    pub fn at(&self, line: usize) -> &[Hunk<'a>] {
        self.hunks.get(&line).map_or(&[], Vec::as_slice)
    }

    /// For each line, whether some reading has it in a hunk.
    pub fn covered(&self) -> Vec<bool> {
        let mut end = 0;
        let covers = |line| {
            end = self.at(line).iter().fold(end, |end, hunk| hunk.lines.end.max(end));
            line < end
        };
        (0..self.lines.len()).map(covers).collect()
    }

    /// The readings of each hunk that lies within no other.
    pub fn outermost(&self) -> impl Iterator<Item = &Vec<Hunk<'a>>> {
        let mut end = 0;
        self.hunks.values().filter(move |readings| {
            let is_outermost = readings[0].lines.start >= end;
            end = readings.iter().fold(end, |end, hunk| hunk.lines.end.max(end));
            is_outermost
        })
    }

    /// With the sides of each hunk swapped, unless its labels say whose they are.
    pub fn theirs_first(&self) -> Option<Self> {
        let mut swapped = self.clone();
        let unlabelled = swapped.hunks.values_mut().flatten().filter(|hunk| !hunk.is_labelled);
        (unlabelled.map(|hunk| hunk.sides.swap(0, 1)).count() > 0).then_some(swapped)
    }

    /// The text with `winner`'s side of each hunk, or of each whose markers have this size.
    pub fn settled(&self, winner: Side, marker_size: Option<usize>) -> Vec<u8> {
        let (mut text, mut at) = (Vec::new(), 0);
        while let Some(line) = self.lines.get(at) {
            let hunk =
                self.at(at).iter().find(|it| marker_size.is_none_or(|size| size == it.marker_size));
            text.extend(hunk.map_or(line.to_vec(), |hunk| hunk.sides[winner.index()].concat()));
            at = hunk.map_or(at + 1, |hunk| hunk.lines.end);
        }
        text
    }
}

impl<'a> Marker<'a> {
    fn parse(line: usize, text: &'a [u8]) -> Option<Self> {
        let sign = *text.first().filter(|sign| br"<|=>+-%\".contains(sign))?;
        let size = text.iter().take_while(|byte| **byte == sign).count();
        let label = &text[size..];
        label.first().is_none_or(|next| *next == b' ').then_some(Self {
            line,
            sign,
            size,
            label,
            may_be_content: false,
        })
    }

    fn may_follow(&self, last: &Self) -> bool {
        let is_next_line = self.line == last.line + 1;
        match (last.sign, self.sign) {
            (b'<', b'|' | b'=') | (b'|', b'=') | (b'=', b'>') => true,
            (b'<', b'+' | b'%') | (b'%', b'\\') => is_next_line && !self.may_be_content,
            (b'+' | b'-' | b'%' | b'\\', b'+' | b'-' | b'%' | b'>') => true,
            _ => false,
        }
    }
}

struct Parser<'a, 'p> {
    lines: &'p [&'a [u8]],
    labels: &'p [String; 2],
    budget: usize,
    found: Vec<Hunk<'a>>,
}

/// One version within a hunk, with its label.
type Term<'a> = (&'a [u8], Text<'a>);

impl<'a> Parser<'a, '_> {
    /// Finds each way in which the hunk that starts with `open` can go on to its end.
    fn extend(&mut self, open: &mut Vec<Marker<'a>>, rest: &[Marker<'a>]) {
        for (at, next) in rest.iter().enumerate() {
            let Some(left) = self.budget.checked_sub(1) else { return };
            self.budget = left;
            if next.size != open[0].size {
                continue;
            }
            if next.may_follow(&open[open.len() - 1]) {
                open.push(*next);
                if next.sign == b'>' {
                    self.close(open)
                } else {
                    self.extend(open, &rest[at + 1..])
                }
                open.pop();
            }
            if !next.may_be_content {
                return;
            }
        }
    }

    fn close(&mut self, markers: &[Marker<'a>]) {
        let (opener, closer) = (markers[0], markers[markers.len() - 1]);
        let Some((mut sides, mut bases)) = self.terms(markers) else { return };
        let line_end: &[u8] =
            if self.lines[opener.line].ends_with(b"\r\n") { b"\r\n" } else { b"\n" };
        // jj finishes every version's last line, and then leaves the marker's unfinished.
        if markers.iter().any(|it| it.label.ends_with(b"(no terminating newline)")) {
            sides
                .iter_mut()
                .map(|(_, text)| text)
                .chain(&mut bases)
                .for_each(|text| unfinish(text, line_end));
        }
        let base = bases.pop().filter(|_| bases.is_empty());
        // Between several merge bases jj lists more than two versions.
        for (first, second) in
            (0..sides.len()).flat_map(|one| (one + 1..sides.len()).map(move |other| (one, other)))
        {
            let owners = [first, second].map(|at| self.owner(sides[at].0));
            let order = match owners {
                [Some(Side::Theirs), _] | [None, Some(Side::Ours)] => [second, first],
                _ => [first, second],
            };
            self.found.push(Hunk {
                lines: opener.line..closer.line + 1,
                marker_size: opener.size,
                may_be_content: opener.may_be_content,
                line_end,
                sides: order.map(|at| sides[at].1.clone()),
                base: base.clone(),
                is_labelled: owners != [None; 2],
            });
        }
    }

    /// The versions of the sides, and those of the bases.
    fn terms(&self, markers: &[Marker<'a>]) -> Option<(Vec<Term<'a>>, Vec<Text<'a>>)> {
        let (mut sides, mut bases) = (Vec::new(), Vec::new());
        for pair in markers.windows(2) {
            let (marker, next) = (pair[0], pair[1]);
            let body = &self.lines[marker.line + 1..next.line];
            match (marker.sign, next.sign) {
                (b'<', b'+' | b'%') | (b'%', b'\\') => {}
                (b'<' | b'+', _) => sides.push((marker.label, body.to_vec())),
                (b'=', _) => sides.push((next.label, body.to_vec())),
                (b'|' | b'-', _) => bases.push(body.to_vec()),
                _ => {
                    bases.push(side_of_diff(body, b'+')?);
                    sides.push((marker.label, side_of_diff(body, b'-')?));
                }
            }
        }
        Some((sides, bases))
    }

    fn owner(&self, label: &[u8]) -> Option<Side> {
        let word = label.fields().next().unwrap_or_default();
        Side::BOTH.into_iter().find(|side| {
            let id = &self.labels[side.index()];
            let id = id.get(..LABEL_PREFIX).unwrap_or(id).as_bytes();
            (0..label.len()).any(|at| label[at..].starts_with(id))
                || word == side.to_string().as_bytes()
        })
    }
}

/// The lines of jj's diff that do not start with `other`, without their signs.
fn side_of_diff<'a>(body: &[&'a [u8]], other: u8) -> Option<Text<'a>> {
    let own = body.iter().filter(|line| line[0] != other);
    own.map(|line| b" +-".contains(&line[0]).then(|| &line[1..])).collect()
}

fn unfinish(text: &mut Text, line_end: &[u8]) {
    if let Some(last) = text.pop() {
        text.extend(
            Some(last.strip_suffix(line_end).unwrap_or(last)).filter(|line| !line.is_empty()),
        );
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn parse<'a>(text: &'a str, inputs: &[&[u8]]) -> Markup<'a> {
        Markup::parse(text.as_bytes(), inputs, &["1111111111".into(), "2222222222".into()])
    }

    fn settled(markup: &Markup) -> [String; 2] {
        Side::BOTH.map(|side| String::from_utf8(markup.settled(side, None)).unwrap())
    }

    #[test]
    fn every_style_reads_as_the_same_conflict() {
        for hunk in [
            "<<<<<<<\nA\nx\n=======\nB\nx\n>>>>>>>\n",
            "<<<<<<< ours\r\nA\n||||||| base\r\nO\nx\n=======\r\nB\n>>>>>>> theirs\r\nx\n",
            "<<< 2222222222:old\nB\n===\nA\n>>> 1111111111:new\nx\n",
            "<<<<<<< 1 of 1\n+++++++ 11111111\nA\nx\n%%%%%%% from\n\\\\\\\\\\\\\\ 22222222\n-O\n+B\n x\n>>>>>>> ends\n",
            "<<<<<<< 1 of 1\n+++++++ #1\nA\n------- base\nO\n+++++++ #2\nB\n>>>>>>> ends\nx\n",
        ] {
            let text = format!("top\n{hunk}");
            assert_eq!(settled(&parse(&text, &[])), ["top\nA\nx\n", "top\nB\nx\n"], "{hunk}");
        }
    }

    #[test]
    fn jj_says_which_versions_are_unfinished() {
        let text =
            "<<<<<<< 1\n+++++++ a (no terminating newline)\nA\n%%%%%%% o\n-O\n+B\n+\n>>>>>>> ends";
        assert_eq!(settled(&parse(text, &[])), ["A", "B\n"]);
    }

    #[test]
    fn a_line_of_an_input_may_be_a_marker_or_not() {
        let text = "<<<<<<< ours\nTitle\n=======\n=======\nB\n>>>>>>> theirs\n";
        assert_eq!(parse(text, &[b"Title\n=======\n"]).at(0).len(), 2);
        assert!(parse(text, &[]).has_stray_marker);
    }

    proptest! {
        #![proptest_config(mergeproof_core::seeded(512))]

        #[test]
        fn some_reading_has_the_sides_whatever_they_look_like(
            [ours, theirs, around] in prop::array::uniform3(r"((<{7}|\|{7}|={7}|>{7}|\+{7}|%{7}|-|a|)( x)?\r?\n){0,4}"),
        ) {
            let text = format!("{around}<<<<<<< ours\n{ours}=======\n{theirs}>>>>>>> theirs\n{around}");
            let markup = parse(&text, &[&ours, &theirs, &around].map(|it| it.as_bytes()));
            let is_it = |hunk: &Hunk| hunk.sides.each_ref().map(|side| side.concat()) == [ours.as_bytes(), theirs.as_bytes()];
            prop_assert!(markup.at(around.lines().count()).iter().any(is_it));
            prop_assert!(!markup.has_stray_marker);
            parse(&text, &[]).settled(Side::Ours, None);
        }
    }
}
