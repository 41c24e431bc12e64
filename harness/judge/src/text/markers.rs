//! Conflict markers, told apart from content that only looks like them.

use bstr::ByteSlice;
use foldhash::HashSet;
use mergeproof_core::{Mode, is_binary};

use super::bare_lines;
use crate::finding::Flaw;

const OPEN: &str = "<<<<<<<";
const BASE: &str = "|||||||";
const MIDDLE: &str = "=======";
const CLOSE: &str = ">>>>>>>";
const ALL: [&str; 4] = [OPEN, BASE, MIDDLE, CLOSE];

/// Whether a line that no input has holds a marker, anywhere in it.
pub fn any_new(inputs: &[&[u8]], result: &[u8]) -> bool {
    !new_lines_with(&[OPEN, CLOSE], inputs, result).is_empty()
}

/// The flaw of a clean result that holds markers which no input had.
pub fn committed(inputs: &[&[u8]], result: &[u8], mode: Mode) -> Option<Flaw> {
    any_new(inputs, result).then(|| Flaw::Markers {
        in_text: mode.is_regular() && !inputs.iter().copied().any(is_binary),
        final_newlines: inputs.iter().all(|input| input.last().is_none_or(|byte| *byte == b'\n')),
    })
}

/// The flaw of a conflicted file in which a marker follows content on its line.
pub fn glued(inputs: &[&[u8]], shown: &[u8]) -> Option<Flaw> {
    let is_glued = |line: &&[u8]| !ALL.iter().any(|marker| line.starts_with_str(marker));
    let line = new_lines_with(&ALL, inputs, shown).into_iter().find(is_glued)?;
    Some(Flaw::MarkersGlued(line.into()))
}

/// Whether the markers end in a bare LF although every line of every input ends in CRLF.
pub fn break_crlf(inputs: &[&[u8]], shown: &[u8]) -> bool {
    let crlf = |line: &[u8]| line.ends_with(b"\r\n");
    let opens_with_lf = |line: &[u8]| line.starts_with_str(OPEN) && !crlf(line);
    inputs.iter().all(|input| !input.is_empty() && input.lines_with_terminator().all(crlf))
        && shown.lines_with_terminator().any(opens_with_lf)
}

fn new_lines_with<'a>(markers: &[&str], inputs: &[&[u8]], text: &'a [u8]) -> Vec<&'a [u8]> {
    let marked = |text: &[u8]| {
        markers.iter().any(|marker| {
            let mut starts = memchr::memchr_iter(marker.as_bytes()[0], text);
            starts.any(|at| text[at..].starts_with(marker.as_bytes()))
        })
    };
    if !marked(text) {
        return Vec::new();
    }
    let known = inputs.iter().flat_map(|input| bare_lines(input));
    let known: HashSet<&[u8]> = known.filter(|line| marked(line)).collect();
    bare_lines(text).filter(|line| marked(line) && !known.contains(line)).collect()
}
