//! What a tree's `.gitattributes` files ask of a merge.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use bstr::ByteSlice;
use gix::attrs::search::{MetadataCollection, Outcome};
use gix::attrs::{Search, StateRef};
use gix::glob::pattern::Case;

use crate::model::{ObjectId, Store, path};
use crate::{IoContext, Result};

/// Whether `tree` gives `file` the attribute `merge=union`.
pub fn merges_by_union(store: &Store, tree: ObjectId, file: &[u8]) -> Result<bool> {
    let mut names = MetadataCollection::default();
    let builtin = Search::new_globals([""; 0], &mut Vec::new(), &mut names);
    let mut search = builtin.expect("no file is read");
    let mut folders: Vec<_> = path::ancestors(file).map(|up| [up, &b"/"[..]].concat()).collect();
    folders.push(Vec::new());
    for folder in folders.iter().rev() {
        let source = [folder, &b".gitattributes"[..]].concat();
        if let Some(entry) = store.entry(tree, &source)?.filter(|entry| entry.mode.is_regular()) {
            let (rules, source) = (store.content(entry)?, Path::new(OsStr::from_bytes(&source)));
            let (root, may_define_macros) = (Some(Path::new("")), folder.is_empty());
            search
                .add_patterns_buffer(&rules, source.into(), root, &mut names, may_define_macros)
                .at(source)?;
        }
    }
    let mut found = Outcome::default();
    found.initialize_with_selection(&names, ["merge"]);
    search.pattern_matching_relative_path(file.as_bstr(), Case::Sensitive, Some(false), &mut found);
    let mut states = found.iter_selected().map(|matched| matched.assignment.state);
    Ok(states.any(|state| matches!(state, StateRef::Value(value) if value.as_bstr() == "union")))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{HashKind, Mode};

    #[test]
    fn the_nearest_rule_decides() {
        let store = Store::in_memory(HashKind::Sha1);
        let files = [
            (".gitattributes", "[attr]log merge=union\n*.log log\nraw.log binary\n"),
            ("deep/.gitattributes", "own.log merge=text\n/NEWS merge=union\n"),
        ];
        let entry = |rules: &str| store.write_entry(Mode::File, rules.as_bytes()).unwrap();
        let tree = store.write_tree(&files.map(|(at, rules)| (at.into(), entry(rules))).into());
        let tree = tree.unwrap();
        let is_union = |file: &str| merges_by_union(&store, tree, file.as_bytes()).unwrap();
        assert_eq!(["a.log", "deep/a.log", "deep/NEWS"].map(is_union), [true; 3]);
        assert_eq!(["raw.log", "deep/own.log", "NEWS", "deep/er/NEWS"].map(is_union), [false; 4]);
    }
}
