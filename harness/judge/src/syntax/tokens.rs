//! Cuts a text into tokens without knowing its language.

use bstr::{BString, ByteSlice};
use mergeproof_core::path::file_name;

/// The names and endings of files in which line breaks and indentation mean something.
const BY_LINES: &str = "cfg coffee conf csv diff dockerfile elm env fs gitattributes gitignore \
    gnumakefile haml hs ini makefile markdown md mk nim patch properties pug py pyi rst sass sh \
    slim toml tsv yaml yml";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    Free,
    Significant,
}

impl Layout {
    pub fn of(path: &[u8]) -> Self {
        let is_listed = BY_LINES.split_whitespace().any(|it| it.as_bytes() == ending(path));
        if is_listed { Self::Significant } else { Self::Free }
    }
}

/// The file's extension, or else its name, in lower case.
pub fn ending(path: &[u8]) -> Vec<u8> {
    file_name(path).rsplit_str(".").next().unwrap_or_default().to_ascii_lowercase()
}

/// Words, numbers such as `1.2.3`, runs of white space and single signs. They add up to the text.
pub fn pieces(mut text: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let first = *text.first()?;
        let goes_on = |at: &usize| match text[*at] {
            byte if first.is_ascii_whitespace() => byte.is_ascii_whitespace(),
            b'.' => [at - 1, at + 1].iter().all(|it| text.get(*it).is_some_and(u8::is_ascii_digit)),
            byte => is_word(&[first]) && is_word(&[byte]),
        };
        let (piece, rest) = text.split_at(1 + (1..text.len()).take_while(goes_on).count());
        text = rest;
        Some(piece)
    })
}

pub fn is_word(token: &[u8]) -> bool {
    token.first().is_some_and(|it| it.is_ascii_alphanumeric() || *it == b'_' || !it.is_ascii())
}

pub fn without_spaces(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    pieces(text).filter(|piece| !piece[0].is_ascii_whitespace())
}

/// With one space between words, and none around them.
pub fn respaced(text: &[u8]) -> BString {
    bstr::join(" ", text.split(u8::is_ascii_whitespace).filter(|it| !it.is_empty())).into()
}

pub fn indentation(line: &[u8]) -> &[u8] {
    &line[..line.len() - line.trim_ascii_start().len()]
}

/// Where layout is significant, a line's end is a token, and so is each step in or out. A block
/// then reads the same at any depth.
pub fn of_text(text: &[u8], layout: Layout) -> Vec<&[u8]> {
    const OUT: &[u8] = b"\x0c";
    if layout == Layout::Free {
        return without_spaces(text).collect();
    }
    let (mut tokens, mut levels) = (Vec::new(), vec![&b""[..]]);
    for line in text.lines().filter(|line| !line.trim_ascii().is_empty()) {
        let own = indentation(line);
        while levels.pop_if(|level| !own.starts_with(level)).is_some() {
            tokens.push(OUT);
        }
        if let Some(step) = levels.last().and_then(|level| own.get(level.len()..=level.len())) {
            tokens.push(step);
            levels.push(own);
        }
        tokens.extend(without_spaces(line).chain([&b"\n"[..]]));
    }
    tokens.extend(levels[1..].iter().map(|_| OUT));
    tokens
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_version_is_one_token() {
        let tokens = of_text(b"a.b = 1.2.3, c", Layout::Free);
        assert_eq!(bstr::join("|", tokens), b"a|.|b|=|1.2.3|,|c");
    }

    proptest! {
        #![proptest_config(mergeproof_core::seeded(512))]

        #[test]
        fn pieces_add_up_to_the_text(text in "[a1. \t\n_é(]{0,12}") {
            prop_assert_eq!(bstr::concat(pieces(text.as_bytes())), text.as_bytes());
        }

        #[test]
        fn only_the_shape_of_indentation_counts(depths in prop::collection::vec(0..4usize, 0..8)) {
            let text = |unit: &str| String::from_iter(depths.iter().map(|it| unit.repeat(*it) + "x\n"));
            let [narrow, wide, tabs] = [" ", "    ", "\t"].map(text);
            let tokens = |text| of_text(text, Layout::Significant);
            prop_assert_eq!(tokens(narrow.as_bytes()), tokens(wide.as_bytes()));
            prop_assert_eq!(tokens(narrow.as_bytes()) == tokens(tabs.as_bytes()), narrow == tabs);
        }
    }
}
