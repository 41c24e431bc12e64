//! What a tree's `.gitattributes` files ask of a merge.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use bstr::ByteSlice;
use gix_attributes::search::{MetadataCollection, Outcome};
use gix_attributes::{Search, State};
use gix_glob::pattern::Case;
use mergeproof_core::attributes::in_effect;
use mergeproof_core::{IoContext, MergeOptions, ObjectId, Result, Store};

/// What the attribute `merge` asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Driver {
    Text,
    Union,
    Binary,
}

/// How the attributes `text` and `eol` have a file stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LineEnds {
    Lf,
    /// The same, unless it looks binary.
    Auto,
}

pub struct Attributes {
    is_empty: bool,
    search: Search,
    names: MetadataCollection,
}

impl Attributes {
    /// Takes the trees of ours and theirs.
    pub fn read(store: &Store, trees: [ObjectId; 2]) -> Result<Self> {
        let mut names = MetadataCollection::default();
        let builtin = Search::new_globals([""; 0], &mut Vec::new(), &mut names);
        let mut search = builtin.expect("no file is read");
        // A directory's own file comes after those above it, and so wins.
        let mut files = Vec::from_iter(in_effect(store, trees)?);
        files.sort_by_key(|(source, _)| source.len());
        let is_empty = files.is_empty();
        for (source, entry) in files {
            let (root, may_define_macros) = (Some(Path::new("")), !source.contains(&b'/'));
            let (rules, source) = (store.content(entry)?, Path::new(OsStr::from_bytes(&source)));
            search
                .add_patterns_buffer(&rules, source.into(), root, &mut names, may_define_macros)
                .at(source)?;
        }
        Ok(Self { is_empty, search, names })
    }

    pub fn is_empty(&self) -> bool {
        self.is_empty
    }

    pub fn driver(&self, file: &[u8]) -> Driver {
        match self.state(file, "merge") {
            State::Value(value) if value.as_ref().as_bstr() == "union" => Driver::Union,
            State::Value(value) if value.as_ref().as_bstr() == "binary" => Driver::Binary,
            State::Unset => Driver::Binary,
            _ => Driver::Text,
        }
    }

    pub fn marker_size(&self, file: &[u8]) -> Option<usize> {
        self.state(file, "conflict-marker-size").as_ref().as_bstr()?.to_str().ok()?.parse().ok()
    }

    /// `None` if the file is stored as it is.
    pub fn line_ends(&self, file: &[u8]) -> Option<LineEnds> {
        // `crlf` is the older name of `text`.
        let mut text = ["text", "crlf"].into_iter().map(|name| self.state(file, name));
        match text.find(|it| *it != State::Unspecified) {
            Some(State::Unset) => None,
            Some(State::Value(value)) if value.as_ref().as_bstr() == "auto" => Some(LineEnds::Auto),
            Some(_) => Some(LineEnds::Lf),
            None => matches!(self.state(file, "eol"), State::Value(_)).then_some(LineEnds::Lf),
        }
    }

    /// Git's own conversions, other than of line ends, count as filters where they would run.
    pub fn needs_filter(&self, file: &[u8], options: MergeOptions) -> bool {
        let is_set = |name| matches!(self.state(file, name), State::Set | State::Value(_));
        is_set("filter")
            || options.renormalize && (is_set("ident") || is_set("working-tree-encoding"))
    }

    fn state(&self, file: &[u8], name: &str) -> State {
        let mut found = Outcome::default();
        found.initialize_with_selection(&self.names, [name]);
        self.search.pattern_matching_relative_path(
            file.as_bstr(),
            Case::Sensitive,
            Some(false),
            &mut found,
        );
        found.iter_selected().next().map_or(State::Unspecified, |it| it.assignment.state.to_owned())
    }
}

#[cfg(test)]
mod tests {
    use mergeproof_core::{HashKind, Mode};

    use super::*;

    #[test]
    fn the_nearest_rule_decides() {
        let store = Store::in_memory(HashKind::Sha1);
        let files = [
            (".gitattributes", "[attr]log merge=union\n*.log log\nraw.log binary\n"),
            ("deep/.gitattributes", "own.log merge=text\n/NEWS merge=union\n"),
        ];
        let entry = |rules: &str| store.write_entry(Mode::File, rules.as_bytes()).unwrap();
        let tree = store.write_tree(&files.map(|(at, rules)| (at.into(), entry(rules))).into());
        let attributes = Attributes::read(&store, [tree.unwrap(), store.empty_tree()]).unwrap();
        let is_union = |file: &str| attributes.driver(file.as_bytes()) == Driver::Union;
        assert_eq!(attributes.driver(b"raw.log"), Driver::Binary);
        assert_eq!(["a.log", "deep/a.log", "deep/NEWS"].map(is_union), [true; 3]);
        assert_eq!(["raw.log", "deep/own.log", "NEWS", "deep/er/NEWS"].map(is_union), [false; 4]);
    }
}
