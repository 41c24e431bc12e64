//! The commit that a merge, a pick or a revert makes.

use bstr::{BString, ByteSlice};
use mergeproof_core::{Aftermath, ObjectId, Operation, Result, Store, Task};

use super::Breach;
use crate::Merge;
use crate::finding::Finding;

pub fn check(merge: &Merge, task: &Task, after: &Aftermath) -> Result<Vec<Finding>> {
    let (store, head, [ours, theirs]) =
        (merge.store, after.state.head, [task.start.head, task.start.theirs]);
    let descends_from = |older| Result::Ok(store.merge_bases(older, &[head])? == [older]);
    let is_placed = match (after.committed(task), task.operation) {
        (None, _) => head == ours,
        (_, Operation::Merge) => descends_from(ours)? && descends_from(theirs)?,
        // A change that is there already needs no commit.
        _ => head == ours || store.commit(head)?.parents == [ours],
    };
    let mut findings = Vec::from_iter((!is_placed).then(|| Breach::ParentsWrong.at(b"HEAD")));
    findings.extend((after.state.theirs != theirs).then(|| Breach::ParentsWrong.at(b"theirs")));
    if task.operation == Operation::CherryPick && is_placed && head != ours {
        findings.extend(altered(store, theirs, head)?);
    }
    Ok(findings)
}

/// What `copy` does not keep of `original`.
pub fn altered(store: &Store, original: ObjectId, copy: ObjectId) -> Result<Vec<Finding>> {
    let laws = [
        (Breach::AuthorChanged, store.signature(original)? == store.signature(copy)?),
        (Breach::MessageChanged, keeps_message(store, original, copy)?),
    ];
    let subject = subject(store, original)?;
    Ok(laws.into_iter().filter(|(_, holds)| !holds).map(|(it, _)| it.at(&subject)).collect())
}

/// White space may be tidied, and trailers added.
pub fn keeps_message(store: &Store, original: ObjectId, copy: ObjectId) -> Result<bool> {
    let [old, new] = [store.commit(original)?.message, store.commit(copy)?.message];
    let [old, new] = [&old, &new].map(|message| {
        Vec::from_iter(message.lines().map(<[u8]>::trim_ascii).filter(|it| !it.is_empty()))
    });
    Ok(new.starts_with(&old))
}

pub fn subject(store: &Store, commit: ObjectId) -> Result<BString> {
    Ok(store.commit(commit)?.message.lines().next().unwrap_or_default().into())
}
