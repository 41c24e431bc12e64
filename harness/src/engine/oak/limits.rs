//! Input that cannot be put to Oak, found before Oak runs.

use std::collections::{HashSet, VecDeque};

use bstr::ByteSlice;

use crate::model::{Entry, Failure, Mode, ObjectId, Store, path};

const LONGEST_NAME: usize = 255;
/// Leaves room below `PATH_MAX` for the clone's own path.
const LONGEST_PATH: usize = 3500;

/// Refuses a tree that Oak has no way to hold, or that no work tree can.
pub(super) fn check_tree(store: &Store, tree: ObjectId) -> Result<(), Failure> {
    for (name, entry) in store.files(tree)? {
        if let Some(problem) = name_problem(&name).or(entry_problem(store, entry)?) {
            return Err(Failure::Unsupported(format!("{problem}: {}", path::display(&name))));
        }
    }
    Ok(())
}

fn name_problem(name: &[u8]) -> Option<&'static str> {
    let Ok(text) = name.to_str() else {
        return Some("Oak's paths are UTF-8");
    };
    let is_reserved = |part: &str| {
        [".oak", ".git"]
            .iter()
            .any(|own| part.trim_end_matches(['.', ' ']).eq_ignore_ascii_case(own))
    };
    if text.contains(char::is_control) {
        Some("Oak's paths hold no control character")
    } else if !path::is_legal(name) || text.split('/').any(is_reserved) {
        Some("Oak reserves a name in the path")
    } else if text.len() > LONGEST_PATH || text.split('/').any(|part| part.len() > LONGEST_NAME) {
        Some("the path is too long for a work tree")
    } else {
        None
    }
}

fn entry_problem(store: &Store, entry: Entry) -> crate::Result<Option<&'static str>> {
    Ok(match entry.mode {
        Mode::Gitlink => Some("Oak's import drops gitlinks"),
        Mode::Symlink => {
            let target = store.content(entry)?;
            let possible = (1..=LONGEST_PATH).contains(&target.len()) && !target.contains(&0);
            (!possible).then_some("no work tree can hold the link's target")
        }
        Mode::File | Mode::Executable => None,
    })
}

/// Refuses a fork that main does not descend from once Oak has dropped third parents.
pub(super) fn check_lineage(store: &Store, fork: ObjectId, main: ObjectId) -> Result<(), Failure> {
    let (mut pending, mut seen) = (VecDeque::from([main]), HashSet::new());
    while let Some(id) = pending.pop_front() {
        if id == fork {
            return Ok(());
        }
        let parents = store.commit(id)?.parents.into_iter().take(2);
        pending.extend(parents.filter(|parent| seen.insert(*parent)));
    }
    Err(Failure::Unsupported("main reaches the fork through no first or second parent".into()))
}
