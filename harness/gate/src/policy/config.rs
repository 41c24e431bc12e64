//! Standing exceptions, which are read from the target so that a branch cannot excuse itself.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use bstr::ByteSlice;
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use mergeproof_core::{Error, ObjectId, Result, Store};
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
    ignore: Vec<Spanned<String>>,
    may_undo: Vec<Spanned<String>>,
}

#[derive(Debug, Default)]
pub struct Config {
    ignore: GlobSet,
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
        let mut ignore = GlobSetBuilder::new();
        for pattern in &guard.ignore {
            // As in .gitignore: a bare name matches at any depth, and a directory all below it.
            let name = pattern.get_ref().trim_end_matches('/');
            let depth = if name.contains('/') { "" } else { "**/" };
            for below in ["", "/**"] {
                let glob = format!("{depth}{}{below}", name.trim_start_matches('/'));
                let glob = GlobBuilder::new(&glob).literal_separator(true).build();
                ignore.add(glob.map_err(|e| error(pattern.span().start, e.kind().to_string()))?);
            }
        }
        let may_undo = guard.may_undo.iter().map(|id| {
            let is_id = (7..=64).contains(&id.get_ref().len())
                && id.get_ref().bytes().all(|digit| digit.is_ascii_hexdigit());
            let prefix = is_id.then(|| id.get_ref().to_ascii_lowercase());
            let cause = || format!("{:?} is not a commit id of 7 or more digits", id.get_ref());
            prefix.ok_or_else(|| error(id.span().start, cause()))
        });
        Ok(Self {
            ignore: ignore.build().map_err(|e| error(0, e.to_string()))?,
            may_undo: may_undo.collect::<Result<_>>()?,
        })
    }

    pub fn ignores(&self, path: &[u8]) -> bool {
        self.ignore.is_match(OsStr::from_bytes(path))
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
        let text = "\u{feff}[guard]\r\n\r\nignore = ['*.snap', 'gen/', '/top', 'docs/*.html']";
        let config = Config::parse(text).unwrap();
        for path in [&b"a/\xff.snap"[..], b"a/gen/b/c", b"top", b"docs/a.html"] {
            assert!(config.ignores(path), "{}", path.as_bstr());
        }
        for path in ["a/top", "docs/b/a.html", "general"] {
            assert!(!config.ignores(path.as_bytes()), "{path}");
        }
    }

    #[test]
    fn a_mistake_is_named_with_its_line() {
        for line in ["ignored = []", "ignore = ['[']", "may-undo = ['abc']", "ignore = 'a'"] {
            let error = Config::parse(&format!("[guard]\n{line}\n")).unwrap_err();
            assert!(error.to_string().starts_with(".mergeproof.toml:2: "), "{error}");
        }
    }
}
