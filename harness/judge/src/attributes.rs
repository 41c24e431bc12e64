//! What a tree's `.gitattributes` files ask of a merge.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use bstr::ByteSlice;
use gix_attributes::search::{MetadataCollection, Outcome};
use gix_attributes::{Search, StateRef};
use gix_glob::pattern::Case;
use mergeproof_core::attributes::in_effect;
use mergeproof_core::{IoContext, ObjectId, Result, Store};

/// What the attribute `merge` asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Driver {
    Text,
    Union,
    Binary,
}

pub struct Attributes {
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
        for (source, entry) in files {
            let (root, may_define_macros) = (Some(Path::new("")), !source.contains(&b'/'));
            let (rules, source) = (store.content(entry)?, Path::new(OsStr::from_bytes(&source)));
            search
                .add_patterns_buffer(&rules, source.into(), root, &mut names, may_define_macros)
                .at(source)?;
        }
        Ok(Self { search, names })
    }

    pub fn driver(&self, file: &[u8]) -> Driver {
        let mut found = Outcome::default();
        found.initialize_with_selection(&self.names, ["merge"]);
        self.search.pattern_matching_relative_path(
            file.as_bstr(),
            Case::Sensitive,
            Some(false),
            &mut found,
        );
        match found.iter_selected().next().map(|matched| matched.assignment.state) {
            Some(StateRef::Value(value)) if value.as_bstr() == "union" => Driver::Union,
            Some(StateRef::Value(value)) if value.as_bstr() == "binary" => Driver::Binary,
            Some(StateRef::Unset) => Driver::Binary,
            _ => Driver::Text,
        }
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
