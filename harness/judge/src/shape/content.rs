//! The traits that one path has by its name and its versions.

use bstr::ByteSlice;
use mergeproof_core::{Entry, Mode, Result, Store, is_binary, path};

use super::Shape;
use super::Trait::*;
use crate::file::same_kind;
use crate::syntax::Language;
use crate::text::markers;

/// Near the limit of most file systems, so that a suffix no longer fits.
const LONG_NAME: usize = 200;

/// Besides a lone CR, what ends a line in some languages and not in Git.
const ODD_BREAKS: [&str; 5] = ["\x0b", "\x0c", "\u{85}", "\u{2028}", "\u{2029}"];

pub fn of_name(name: &[u8]) -> Shape {
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"/._-".contains(byte);
    let is_odd = !name.iter().all(is_plain) || path::file_name(name).len() > LONG_NAME;
    let language = Language::of(name).map(|language| match language {
        Language::Json => Json,
        Language::Yaml => Yaml,
        Language::Toml => Toml,
        _ => Code,
    });
    Shape::of(language.map(|it| (it, true)).into_iter().chain([(OddName, is_odd)]))
}

pub fn of_versions(store: &Store, versions: &[Entry]) -> Result<Shape> {
    let mut shape = of_modes(versions);
    for version in versions.iter().filter(|it| it.mode.is_regular()) {
        shape |= of_text(&store.content(*version)?);
    }
    Ok(shape)
}

/// For versions of one file.
pub fn of_modes(versions: &[Entry]) -> Shape {
    let has = |mode| versions.iter().any(|it| it.mode == mode);
    Shape::of([
        (Symlink, has(Mode::Symlink)),
        (Gitlink, has(Mode::Gitlink)),
        (TypeChanged, versions.windows(2).any(|it| !same_kind(it[0].mode, it[1].mode))),
        (ModeChanged, has(Mode::File) && has(Mode::Executable)),
    ])
}

fn of_text(text: &[u8]) -> Shape {
    if is_binary(text) {
        return Binary.into();
    }
    let crlfs = text.find_iter("\r\n").count();
    Shape::of([
        (Empty, text.is_empty()),
        (NoFinalNewline, text.last().is_some_and(|it| *it != b'\n')),
        (Crlf, crlfs > 0),
        (
            OddBreak,
            text.find_iter("\r").count() > crlfs
                || ODD_BREAKS.iter().any(|it| text.contains_str(it)),
        ),
        (NotUtf8, !text.is_utf8()),
        (Bom, text.starts_with_str("\u{feff}")),
        (Markers, markers::any_new(&[], text)),
    ])
}
