//! Input that cannot be put to Oak, found before Oak runs.

use std::collections::{BTreeSet, HashSet, VecDeque};

use bstr::{BString, ByteSlice};
use mergeproof_core::{Entry, Failure, Mode, ObjectId, Store, path};

const LONGEST_NAME: usize = 255;
/// Leaves room below `PATH_MAX` for the clone's own path.
const LONGEST_PATH: usize = 3500;

/// Refuses trees that Oak has no way to hold, that no work tree can, or that could make Oak write
/// outside its clone.
pub(super) fn check_trees(store: &Store, trees: &[ObjectId]) -> Result<(), Failure> {
    let refuse = |problem: &str, name: &[u8]| {
        Err(Failure::Unsupported(format!("{problem}: {}", path::display(name))))
    };
    let mut files = BTreeSet::new();
    for tree in trees {
        files.extend(store.files(*tree)?);
    }
    for (name, entry) in &files {
        if let Some(problem) = name_problem(name).or(entry_problem(store, *entry)?) {
            return refuse(problem, name);
        }
    }
    let risk = "Oak could write outside its clone through a link that is a directory elsewhere";
    risky_link(store, &files)?.map_or(Ok(()), |name| refuse(risk, &name))
}

/// Oak 0.102.1 writes `link/file` through `link`. Links can be chained, so any of them may be the
/// one that leads out.
fn risky_link(
    store: &Store,
    files: &BTreeSet<(BString, Entry)>,
) -> mergeproof_core::Result<Option<BString>> {
    let (mut links, mut leads_out) = (HashSet::new(), false);
    for (name, entry) in files.iter().filter(|(_, entry)| entry.mode == Mode::Symlink) {
        let target = store.content(*entry)?;
        leads_out |= target.starts_with(b"/") || has_reserved_name(&target);
        links.insert(BString::from(name.replace("\\", "/")));
    }
    let link_above = |(name, _): &(BString, Entry)| {
        path::ancestors(&name.replace("\\", "/")).find_map(|folder| links.get(folder).cloned())
    };
    Ok(leads_out.then(|| files.iter().find_map(link_above)).flatten())
}

/// Oak reads a backslash as a slash in places.
fn has_reserved_name(path: &[u8]) -> bool {
    path.split(|byte| b"/\\".contains(byte)).any(|name| {
        let bare = name.trim_end_with(|last| last == '.' || last == ' ');
        name == b".." || bare.eq_ignore_ascii_case(b".oak") || bare.eq_ignore_ascii_case(b".git")
    })
}

fn name_problem(name: &[u8]) -> Option<&'static str> {
    let Ok(text) = name.to_str() else {
        return Some("Oak's paths are UTF-8");
    };
    if text.contains(char::is_control) {
        Some("Oak's paths hold no control character")
    } else if !path::is_legal(name) || has_reserved_name(name) {
        Some("Oak reserves a name in the path")
    } else if text.len() > LONGEST_PATH || text.split('/').any(|part| part.len() > LONGEST_NAME) {
        Some("the path is too long for a work tree")
    } else {
        None
    }
}

fn entry_problem(store: &Store, entry: Entry) -> mergeproof_core::Result<Option<&'static str>> {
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

#[cfg(test)]
mod tests {
    use mergeproof_core::HashKind;

    use super::*;

    /// Each tree is one path: a file, or a link if written `NAME>TARGET`.
    fn is_refused(trees: &[&str]) -> bool {
        let store = Store::in_memory(HashKind::Sha1);
        let tree = |text: &&str| {
            let link = text.split_once('>').map(|(name, target)| (name, Mode::Symlink, target));
            let (name, mode, content) = link.unwrap_or((text, Mode::File, ""));
            let entry = store.write_entry(mode, content.as_bytes()).unwrap();
            store.write_tree(&[(name.into(), entry)].into()).unwrap()
        };
        check_trees(&store, &Vec::from_iter(trees.iter().map(tree))).is_err()
    }

    #[test]
    fn a_link_is_refused_only_where_a_write_could_follow_it_out() {
        assert!(is_refused(&["d>/outside", "d/file"]));
        assert!(is_refused(&["d>.oak", "d/hooks/pre-commit"]));
        assert!(is_refused(&["d>e", "e>..", "d\\file"]));
        assert!(!is_refused(&["d>inside", "d/file"]));
        assert!(!is_refused(&["d>/outside", "d", "e/file"]));
    }

    #[test]
    fn odd_names_pass_unless_oak_cannot_hold_them() {
        for name in ["a\tb", ".oak/hooks/x", "a/.OAK./x", "..\\x", &"n".repeat(256), "empty>"] {
            assert!(is_refused(&[name]), "{name}");
        }
        assert!(!is_refused(&["a b", "#?%", "a\\b", "...", ".oakignore", "\u{e9}"]));
    }
}
