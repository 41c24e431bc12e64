//! Judges a merge driver by the files that it was given. The merge of the trees is Git's.

use mergeproof_core::{Commit, Entry, FileMerge, MergeOptions, ObjectId, Outcome, Result};

use crate::judgement::{Audit, audit};
use crate::{Ancestry, Merge, Subject};

pub fn audit_each(
    merge: &Merge,
    calls: &[FileMerge],
    git: Option<&Outcome>,
    subject: Subject,
) -> Result<Audit> {
    let mut all = Audit::empty();
    for call in calls {
        all = all.and(audit_one(merge, call, git, subject)?);
    }
    all.laws.bystanders_untouched = None;
    Ok(all)
}

/// As the merge of a history that holds nothing but this file.
fn audit_one(
    merge: &Merge,
    call: &FileMerge,
    git: Option<&Outcome>,
    subject: Subject,
) -> Result<Audit> {
    let (store, path) = (merge.store, &call.path);
    let tree = |file: Option<Entry>| {
        store.write_tree(&file.map(|file| (path.clone(), file)).into_iter().collect())
    };
    let commit = |file, parents: &[ObjectId], message: &str| {
        let (tree, parents) = (tree(file)?, parents.into());
        store.write_commit(&Commit { tree, parents, time: 0, message: message.into() })
    };
    let outcome = |file, is_clean: bool| {
        let conflicts = (!is_clean).then(|| (path.clone(), Vec::new()));
        Result::Ok(Outcome::new(tree(file)?, conflicts.into_iter().collect()))
    };
    let base = commit(call.base, &[], "base")?;
    let [ours, theirs] = call.sides.map(Some);
    let sides = [commit(ours, &[base], "ours")?, commit(theirs, &[base], "theirs")?];
    let alone = Merge {
        ancestry: &Ancestry::of(store, sides[0], sides[1])?,
        trees: store.trees_of(sides)?,
        // Git has applied the settings to what it hands over.
        options: MergeOptions::default(),
        ..*merge
    };
    let git =
        git.map(|git| outcome(store.entry(git.tree, path)?, !git.conflicts.contains_key(path)));
    audit(&alone, &outcome(Some(call.result), call.is_clean)?, git.transpose()?.as_ref(), subject)
}
