//! Holds a result against what its scenario says of it.

use std::collections::BTreeSet;

use bstr::{BString, ByteSlice};
use mergeproof_core::{ConflictView, Entry, Mode, Outcome, Result, path};

use crate::{Expectation, Merge, Reason, compare};

/// A reason for each statement that is false.
pub fn violations(merge: &Merge, outcome: &Outcome, expected: &Expectation) -> Result<Vec<Reason>> {
    let mut broken = Vec::new();
    if expected.clean.is_some_and(|clean| clean != outcome.is_clean()) {
        broken.push(if outcome.is_clean() { "no_conflict" } else { "not_clean" }.to_owned());
    }
    if expected.refused.is_some_and(|refused| refused != outcome.refusal().is_some()) {
        broken.push("refused".to_owned());
    }
    let conflicted = compare::conflicted_paths(merge, outcome);
    broken.extend(mismatches("conflicts", expected.conflicts.as_ref(), &conflicted));
    let reasons = |broken: Vec<String>| {
        broken
            .into_iter()
            .map(|statement| Reason::Expectation { label: expected.label.clone(), statement })
            .collect()
    };
    if outcome.view == ConflictView::NothingMerged {
        return Ok(reasons(broken));
    }
    if expected.paths.is_some() {
        let files = merge.store.files(outcome.tree)?;
        let paths = files.keys().map(|path| merge.undisplaced(path)).collect();
        broken.extend(mismatches("paths", expected.paths.as_ref(), &paths));
    }

    let mut require = |key: &str, path: &BString, holds: &dyn Fn(Option<Entry>) -> Result<bool>| {
        if !holds(merge.store.entry(outcome.tree, path)?)? {
            broken.push(format!("{key}:{}", path::display(path)));
        }
        Ok::<_, mergeproof_core::Error>(())
    };
    type OfEntry = fn(Option<Entry>) -> bool;
    let of_entries: [(_, _, OfEntry); 3] = [
        ("present", &expected.present, |entry| entry.is_some()),
        ("absent", &expected.absent, |entry| entry.is_none()),
        ("executable", &expected.executable, |e| e.is_some_and(|e| e.mode == Mode::Executable)),
    ];
    for (key, paths, holds) in of_entries {
        paths.iter().try_for_each(|path| require(key, path, &|entry| Ok(holds(entry))))?;
    }
    type OfContent = fn(&[u8], &[u8]) -> bool;
    let of_contents: [(_, _, OfContent); 3] = [
        ("content", &expected.content, |content, text| content == text),
        ("contains", &expected.contains, |content, text| content.contains_str(text)),
        ("lacks", &expected.lacks, |content, text| !content.contains_str(text)),
    ];
    for (key, statements, holds) in of_contents {
        // A conflicted file is for a person to settle, so only an expected conflict's is read.
        let foreseen = |path| expected.conflicts.as_ref().is_some_and(|paths| paths.contains(path));
        let binding = |path: &BString| !conflicted.contains(&path[..]);
        for (path, text) in statements.iter().filter(|(path, _)| binding(path) || foreseen(path)) {
            require(key, path, &|entry| match entry {
                Some(entry) => Ok(holds(&merge.store.content(entry)?, text)),
                None => Ok(false),
            })?;
        }
    }
    Ok(reasons(broken))
}

fn mismatches(
    key: &str,
    expected: Option<&BTreeSet<BString>>,
    found: &BTreeSet<&[u8]>,
) -> Vec<String> {
    let Some(expected) = expected else { return Vec::new() };
    let expected: BTreeSet<&[u8]> = expected.iter().map(|path| &path[..]).collect();
    let differing = expected.symmetric_difference(found);
    differing.map(|path| format!("{key}:{}", path::display(path))).collect()
}
