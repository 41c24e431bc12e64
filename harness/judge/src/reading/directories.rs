//! The directories that one side did away with, and where it may have put them.

use std::collections::{BTreeMap, BTreeSet};

use bstr::{BStr, ByteSlice};
use mergeproof_core::{Result, path};

use crate::finding::Side;
use crate::table::Table;

/// The directories that `mover` no longer has, and in which the other side has a new file.
pub fn vacated<'a>(table: &'a Table, mover: Side) -> Result<BTreeSet<&'a BStr>> {
    let new =
        table.rows.iter().filter(|row| row.side(mover.other()).is_some() && row.may_lack_base());
    let holding_new: BTreeSet<&BStr> = new.flat_map(|row| path::ancestors(&row.path)).collect();
    let removed = table.rows.iter().filter(|row| row.side(mover).is_none() && row.may_have_base());
    let candidates =
        removed.flat_map(|row| path::ancestors(&row.path)).filter(|it| holding_new.contains(it));
    let mut vacated = BTreeSet::new();
    for directory in candidates.collect::<BTreeSet<_>>() {
        if !table.store.has_directory(table.merge.trees[mover.index()], directory)? {
            vacated.insert(directory);
        }
    }
    Ok(vacated)
}

/// For each vacated directory, those to which a file went from it with its place below it kept.
/// Each ends in a slash, except the root.
pub fn destinations<'a>(
    vacated: &BTreeSet<&'a BStr>,
    renames: impl Iterator<Item = [&'a BStr; 2]>,
) -> BTreeMap<&'a BStr, BTreeSet<&'a BStr>> {
    let folder = |path: &'a BStr| &path[..path.len() - path::file_name(path).len()];
    let mut found: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for [source, target] in renames {
        for old in path::ancestors(source).filter(|old| vacated.contains(old)) {
            let new = folder(target).strip_suffix(folder(source)[old.len() + 1..].as_bytes());
            let new = new.filter(|new| new.is_empty() || new.ends_with(b"/"));
            found.entry(old).or_default().extend(new.map(BStr::new));
        }
    }
    found
}
