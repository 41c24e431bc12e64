//! Paths inside a tree, which are bytes.

use std::collections::BTreeMap;

use bstr::{BStr, BString, ByteSlice};

/// The path as text that loses nothing: itself where that is unambiguous, else quoted as Git does.
pub fn display(path: &[u8]) -> String {
    match str::from_utf8(path) {
        Ok(text) if !text.starts_with('"') && !text.contains(char::is_control) => text.to_owned(),
        _ => quote(path),
    }
}

/// Undoes [`display`], and Git's own quoting. `None` if the quotes are malformed.
pub fn unquote(shown: &[u8]) -> Option<BString> {
    gix_quote::ansi_c::undo(shown.as_bstr()).ok().map(|(path, _)| path.into_owned())
}

fn quote(path: &[u8]) -> String {
    let escaped = path.iter().map(|&byte| match byte {
        b'\n' => "\\n".to_owned(),
        b'"' | b'\\' => format!("\\{}", byte as char),
        b' '..=b'~' => (byte as char).to_string(),
        _ => format!("\\{byte:03o}"),
    });
    format!("\"{}\"", escaped.collect::<String>())
}

/// The directories that hold `path`, innermost first.
pub fn ancestors(path: &[u8]) -> impl Iterator<Item = &BStr> {
    memchr::memrchr_iter(b'/', path).map(|slash| path[..slash].as_bstr())
}

/// The part after the last slash.
pub fn file_name(path: &[u8]) -> &BStr {
    let start = path.rfind_byte(b'/').map_or(0, |slash| slash + 1);
    path[start..].as_bstr()
}

/// Whether `path` lies somewhere below `directory`.
pub fn is_below(path: &[u8], directory: &[u8]) -> bool {
    path.strip_prefix(directory).is_some_and(|rest| rest.starts_with(b"/"))
}

/// The items of `paths` that lie below `directory`.
pub fn below<'a, T>(
    paths: &'a BTreeMap<BString, T>,
    directory: &[u8],
) -> impl Iterator<Item = (&'a BString, &'a T)> + use<'a, T> {
    let bound = |separator: u8| BString::from([directory, &[separator]].concat());
    paths.range(bound(b'/')..bound(b'/' + 1))
}

/// Whether Git would check `path` out. Such a path cannot lead out of the directory it is joined
/// to.
pub fn is_legal(path: &[u8]) -> bool {
    path.split_str("/").all(|name| {
        !matches!(name, b"" | b"." | b"..")
            && !name.eq_ignore_ascii_case(b".git")
            && !name.contains(&0)
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn paths_that_could_escape_are_illegal() {
        for path in ["", "/a", "a/", "a//b", "../a", "a/./b", "a/.GIT/x", "a\0"] {
            assert!(!is_legal(path.as_bytes()), "{path:?}");
        }
        assert!(is_legal(b"a/..b/\xff\n"));
    }

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn git_unquoting_undoes_display(path in prop::collection::vec(any::<u8>(), 1..12)) {
            prop_assert_eq!(unquote(display(&path).as_bytes()), Some(path.into()));
        }
    }
}
