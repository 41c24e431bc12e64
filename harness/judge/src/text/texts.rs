//! The four texts of a merge, and the ways to cut them into lines.

use std::rc::Rc;

use bstr::ByteSlice;
use foldhash::HashSet;

use crate::three_way::trivial_merge;

#[derive(Clone, Copy)]
pub struct Texts<'a> {
    pub base: &'a [u8],
    pub sides: [&'a [u8]; 2],
    pub result: &'a [u8],
}

impl<'a> Texts<'a> {
    pub fn inputs(&self) -> [&'a [u8]; 3] {
        [self.base, self.sides[0], self.sides[1]]
    }

    /// The inputs and the result.
    pub fn four(&self) -> [&'a [u8]; 4] {
        [self.base, self.sides[0], self.sides[1], self.result]
    }

    pub fn keeps_final_newline(&self) -> bool {
        let open = |text: &[u8]| text.last().is_some_and(|byte| *byte != b'\n');
        self.result.is_empty()
            || trivial_merge(open(self.base), self.sides.map(open)) == Some(open(self.result))
    }
}

/// A carriage return stays, and an unfinished last line equals a finished one.
pub fn lines_without_newline(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.lines_with_terminator().map(|line| line.strip_suffix(b"\n").unwrap_or(line))
}

/// The lines of a text without their ends.
pub fn bare_lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.lines().map(|line| line.strip_suffix(b"\r").unwrap_or(line))
}

pub fn line_set(texts: &[Rc<[u8]>]) -> HashSet<&[u8]> {
    texts.iter().flat_map(|text| bare_lines(text)).collect()
}
