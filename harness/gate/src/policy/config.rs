//! Standing exceptions, which are read from the target so that a branch cannot excuse itself.

use bstr::ByteSlice;
use gix_ignore::glob::Pattern;
use gix_ignore::glob::pattern::Case;
use gix_ignore::glob::wildmatch::Mode;
use mergeproof_core::{Error, ObjectId, Result, Store, path};
use mergeproof_host::files::line_at;
use serde::Deserialize;
use toml::Spanned;

pub const PATH: &str = ".mergeproof.toml";

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Document {
    guard: Section,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Section {
    ignore: Vec<String>,
    may_undo: Vec<Spanned<String>>,
}

#[derive(Debug, Default)]
pub struct Config {
    ignore: Vec<Pattern>,
    /// Abbreviated ids, in lower case.
    may_undo: Vec<String>,
}

impl Config {
    pub fn of(store: &Store, tree: ObjectId) -> Result<Self> {
        match store.entry(tree, PATH.as_bytes())? {
            Some(entry) => Self::parse(&store.content(entry)?.to_str_lossy()),
            None => Ok(Self::default()),
        }
    }

    fn parse(text: &str) -> Result<Self> {
        let error = |offset: usize, cause: String| Error::Input {
            path: PATH.into(),
            line: line_at(text.as_bytes(), offset),
            cause,
        };
        let Document { guard } = toml::from_str(text)
            .map_err(|e| error(e.span().map_or(0, |span| span.start), e.message().to_owned()))?;
        let lines = guard.ignore.iter().flat_map(|line| gix_ignore::parse(line.as_bytes(), false));
        let ignore = lines.map(|(pattern, ..)| pattern).collect();
        let may_undo = guard.may_undo.iter().map(|id| {
            let is_id = (7..=64).contains(&id.get_ref().len())
                && id.get_ref().bytes().all(|digit| digit.is_ascii_hexdigit());
            let prefix = is_id.then(|| id.get_ref().to_ascii_lowercase());
            let cause = || format!("{:?} is not a commit id of 7 or more digits", id.get_ref());
            prefix.ok_or_else(|| error(id.span().start, cause()))
        });
        Ok(Self { ignore, may_undo: may_undo.collect::<Result<_>>()? })
    }

    /// As in Git, the last matching pattern decides, and nothing in an ignored directory counts.
    pub fn ignores(&self, file: &[u8]) -> bool {
        let is_ignored = |at: &[u8], is_directory| {
            let name = at.rfind_byte(b'/').map(|slash| slash + 1);
            let matches = |pattern: &&Pattern| {
                pattern.matches_repo_relative_path(
                    at.as_bstr(),
                    name,
                    Some(is_directory),
                    Case::Sensitive,
                    Mode::NO_MATCH_SLASH_LITERAL,
                )
            };
            self.ignore.iter().rfind(matches).is_some_and(|pattern| !pattern.is_negative())
        };
        path::ancestors(file).any(|directory| is_ignored(directory, true))
            || is_ignored(file, false)
    }

    pub fn allows_undoing(&self, commit: ObjectId) -> bool {
        self.may_undo.iter().any(|prefix| commit.to_string().starts_with(prefix))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_read_as_in_gitignore() {
        let text = "\u{feff}[guard]\r\n\r\nignore = ['*.snap', 'gen/', '/top', 'docs/*.html', '!keep.snap', '{a,b}', '', '/']";
        let config = Config::parse(text).unwrap();
        for path in [&b"a/\xff.snap"[..], b"a/gen/b/c", b"top", b"docs/a.html"] {
            assert!(config.ignores(path), "{}", path.as_bstr());
        }
        for path in ["a/top", "docs/b/a.html", "general", "gen", "keep.snap", "a"] {
            assert!(!config.ignores(path.as_bytes()), "{path}");
        }
    }

    #[test]
    fn a_mistake_is_named_with_its_line() {
        for line in ["ignored = []", "may-undo = ['abc']", "ignore = 'a'"] {
            let error = Config::parse(&format!("[guard]\n{line}\n")).unwrap_err();
            assert!(error.to_string().starts_with(".mergeproof.toml:2: "), "{error}");
        }
    }
}
