//! From a file to its tree.

#[cfg(feature = "syntax")]
mod code;
mod data;
#[cfg(feature = "syntax")]
mod grammars;
mod yaml;

use std::rc::Rc;

use bstr::ByteSlice;
use mergeproof_core::path::file_name;

use super::node::{Content, Node, Role, Tree, digest};
use super::tokens::{self, Layout};
use crate::finding::Flaw;

/// The kind of the root of a file in an unknown language.
pub const PLAIN_TEXT: &str = "plain text";

#[derive(Clone, Copy)]
pub enum Language {
    Json,
    Toml,
    Yaml,
    /// Go's lists of modules, in which so many words name a line.
    Modules(usize),
    #[cfg(feature = "syntax")]
    Code(&'static grammars::Grammar),
}

/// What to make of a map that has one key twice with the same value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Repeats {
    AreFlaws,
    /// For a file whose inputs have such a map already.
    CountOnce,
}

impl Language {
    pub fn of(path: &[u8]) -> Option<Self> {
        let name = file_name(path).as_bytes();
        let extension = if name.contains(&b'.') { tokens::ending(path) } else { Vec::new() };
        Some(match (name, &extension[..]) {
            (b"composer.lock" | b"flake.lock" | b"Pipfile.lock", _) | (_, b"json" | b"ipynb") => {
                Self::Json
            }
            (b"Cargo.lock" | b"poetry.lock" | b"uv.lock" | b"Pipfile", _) | (_, b"toml") => {
                Self::Toml
            }
            (b"go.mod", _) => Self::Modules(1),
            (b"go.sum", _) => Self::Modules(2),
            (_, b"yaml" | b"yml") => Self::Yaml,
            #[cfg(feature = "syntax")]
            (_, ending) => Self::Code(grammars::for_ending(ending)?),
            #[cfg(not(feature = "syntax"))]
            _ => return None,
        })
    }

    /// The error is what would be wrong with a result that reads so.
    pub fn parse(self, text: &[u8], repeats: Repeats) -> Result<Tree, Flaw> {
        let mut tree = self.read(text)?;
        if !matches!(self, Self::Json | Self::Yaml) {
            return Ok(tree);
        }
        if repeats == Repeats::CountOnce {
            tree = data::without_repeats(&tree);
        }
        data::doubled_key(&tree).map_or(Ok(tree), |key| Err(Flaw::KeyDoubled(key)))
    }

    fn read(self, text: &[u8]) -> Result<Tree, Flaw> {
        let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text).replace("\r\n", "\n");
        let as_utf8 = || text.to_str().map_err(|_| Flaw::SyntaxBroken);
        match self {
            Self::Json => data::json(as_utf8()?),
            Self::Toml => data::toml(as_utf8()?),
            Self::Yaml => yaml::parse(as_utf8()?),
            Self::Modules(key) => Ok(modules(&text, key)),
            #[cfg(feature = "syntax")]
            Self::Code(grammar) => code::parse(grammar, &text),
        }
    }
}

/// A line with a dot in its first word lists a module.
fn modules(text: &[u8], key: usize) -> Tree {
    let line = |line: &[u8]| {
        let words = Vec::from_iter(line.split(u8::is_ascii_whitespace).filter(|it| !it.is_empty()));
        let node = Node::new(
            "line",
            Content::Code(words.iter().map(|it| Rc::new(Node::token(it))).collect()),
        );
        Some(Rc::new(match words.first()?.contains(&b'.') {
            true => Node { role: Role::Sortable, name: words.get(..key).map(digest), ..node },
            false => node,
        }))
    };
    Rc::new(Node::new("modules", Content::Code(text.lines().filter_map(line).collect())))
}

/// Any text, as lines of tokens.
pub fn lines(text: &[u8], layout: Layout) -> Tree {
    let line = |line: &[u8]| {
        let indent = Some(tokens::indentation(line));
        let indent = indent.filter(|it| layout == Layout::Significant && !it.is_empty());
        let tokens = indent.into_iter().chain(tokens::without_spaces(line));
        let mut tokens = Vec::from_iter(tokens.map(|it| Rc::new(Node::token(it))));
        tokens.extend((layout == Layout::Significant).then(|| Node::separator("\n")));
        Rc::new(Node { role: Role::Loose, ..Node::new("line", Content::Code(tokens)) })
    };
    let lines = text.lines().filter(|line| !line.trim_ascii().is_empty()).map(line);
    Rc::new(Node::new(PLAIN_TEXT, Content::Code(lines.collect())))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(mergeproof_core::seeded(512))]

        #[test]
        fn any_text_gives_a_tree_or_a_flaw_whatever_its_line_ends(
            text in r#"([]\[{}():=,;"'#&*!|é-]|a|1|fn |def |//| |  |\n){0,16}"#,
            name in r"f\.(json|toml|yaml|rs|py|js|ts|java|go|c)|go\.(mod|sum)",
        ) {
            if let Some(language) = Language::of(name.as_bytes()) {
                let hash = |text: &str| language.parse(text.as_bytes(), Repeats::AreFlaws).map(|tree| tree.hash);
                prop_assert_eq!(hash(&text), hash(&format!("\u{feff}{}", text.replace('\n', "\r\n"))));
            }
        }

        #[test]
        fn json_reads_as_the_same_data_in_yaml(
            map in prop::collection::btree_map("[a-c#]{1,2}", prop::collection::vec("[a1 #:]{0,3}", 0..3), 0..4),
        ) {
            let text = serde_json::to_string_pretty(&map).unwrap();
            let hash = |language: Language| language.read(text.as_bytes()).unwrap().hash;
            prop_assert_eq!(hash(Language::Json), hash(Language::Yaml));
        }
    }
}
