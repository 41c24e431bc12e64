//! Judges a merge driver by the files that it was given. The merge of the trees is Git's.

use std::collections::BTreeSet;

use mergeproof_core::{Commit, Entry, FileMerge, MergeOptions, ObjectId, Outcome, Result};

use crate::judgement::{Audit, Judgement, audit};
use crate::{Ancestry, Laws, Merge, Subject};

pub fn audit_each(
    merge: &Merge,
    calls: &[FileMerge],
    git: Option<&Outcome>,
    subject: Subject,
) -> Result<Audit> {
    let (mut findings, mut allowances) = (BTreeSet::new(), BTreeSet::new());
    let (mut doubts, mut remarks, mut laws) = (Vec::new(), Vec::new(), Vec::new());
    for call in calls {
        let own = audit_one(merge, call, git, subject)?;
        match own.judgement {
            Judgement::Explained { allowances: own, .. } => allowances.extend(own),
            Judgement::Violated(own) => findings.extend(own),
            Judgement::Undecided(own) => doubts.extend(own),
        }
        remarks.extend(own.remarks);
        laws.push(own.laws);
    }
    let of_all = |law: fn(&Laws) -> Option<bool>| {
        laws.iter().filter_map(law).min().filter(|holds| !holds || doubts.is_empty())
    };
    let laws = Laws {
        no_lost_change: of_all(|it| it.no_lost_change),
        conflicts_keep_content: of_all(|it| it.conflicts_keep_content),
        ..Laws::default()
    };
    Ok(Audit { judgement: Judgement::of(findings, doubts, Vec::new(), allowances), remarks, laws })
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
