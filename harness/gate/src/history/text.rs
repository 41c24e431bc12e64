//! A file's text in the form in which it is compared: in UTF-8 or in its own bytes, with LF after
//! each line, and with very long lines in pieces.

use std::rc::Rc;

use bstr::ByteSlice;
use encoding_rs::{Encoding, UTF_8};
use mergeproof_core::is_binary;

/// Minified text has a few lines at most, of which one is long. An only line need not be as long.
const FEW_LINES: usize = 8;
const LONG_LINE: usize = 1000;
const LONG_ONLY_LINE: usize = 120;
/// Ends a piece of a line. Text has no NUL of its own, and keys ignore it as whitespace.
const BREAK: &[u8] = b"\0\n";

/// `None` for a binary.
pub fn comparable(content: Rc<[u8]>) -> Option<Rc<[u8]>> {
    let content = match Encoding::for_bom(&content).filter(|(encoding, _)| *encoding != UTF_8) {
        Some((utf16, _)) => utf16.decode(&content).0.as_bytes().into(),
        None => content,
    };
    if is_binary(&content) {
        return None;
    }
    let lines = Vec::from_iter(content.lines_with_terminator().take(FEW_LINES + 1));
    let long = match lines[..] {
        [only] if only.trim_ascii_end().contains(&b'\r') => {
            return comparable(content.replace("\r\n", "\n").replace("\r", "\n").into());
        }
        [_] => LONG_ONLY_LINE,
        _ if lines.len() > FEW_LINES => return Some(content),
        _ => LONG_LINE,
    };
    let pieces = |line: &&[u8]| if line.len() > long { in_pieces(line) } else { line.to_vec() };
    Some(bstr::concat(lines.iter().map(pieces)).into())
}

fn in_pieces(line: &[u8]) -> Vec<u8> {
    let body = line.trim_ascii_end();
    let clauses = body.split_inclusive(|byte| b",;{}>".contains(byte));
    let pieces = clauses.flat_map(|clause| {
        clause.split_inclusive(|byte| *byte == b' ' && clause.len() > LONG_ONLY_LINE)
    });
    [&bstr::join(BREAK, pieces), &line[body.len()..]].concat()
}

/// For each line of a comparable text and for its end, the line of the file that it is on.
pub fn file_lines(text: &[u8]) -> Vec<u32> {
    let mut number = 0;
    let starts = text.lines_with_terminator().map(|line| {
        number += u32::from(!line.ends_with(BREAK));
        number
    });
    [0].into_iter().chain(starts).collect()
}

/// A line as a person would quote it.
pub fn shown(line: &[u8]) -> String {
    line.trim_end_with(|letter| letter == '\0').to_str_lossy().into_owned()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn read(content: &[u8]) -> Vec<u8> {
        comparable(content.into()).unwrap().to_vec()
    }

    #[test]
    fn utf16_and_lone_carriage_returns_read_as_lines() {
        for content in [&b"\xff\xfea\0\n\0b\0\n\0"[..], b"\xfe\xff\0a\0\n\0b\0\n", b"a\rb\r"] {
            assert_eq!(read(content), b"a\nb\n");
        }
    }

    proptest! {
        #![proptest_config(mergeproof_core::seeded(256))]

        #[test]
        fn pieces_lose_nothing_and_stay_on_their_line(
            lines in prop::collection::vec("[ab,;{ ]{0,1200}\n", 0..4),
        ) {
            let text = read(lines.concat().as_bytes());
            prop_assert_eq!(text.replace(BREAK, ""), lines.concat().into_bytes());
            prop_assert_eq!(file_lines(&text).pop(), Some(lines.len() as u32));
        }
    }
}
