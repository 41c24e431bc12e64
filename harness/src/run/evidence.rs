//! Enough of a case, inside its row, to understand the verdict.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fmt::Write;

use bstr::ByteSlice;
use mergeproof_core::{
    ConflictView, Difference, Entry, ObjectId, Outcome, Result, State, Store, path,
};
use mergeproof_judge::{Ancestry, BaseVersion, FlawCode, Judgement, Move};

use super::{Fixture, Judged, Trial};
use crate::report::row::{CommitNode, Evidence, FileVersion, FileVersions};

const COMMITS_KEPT: usize = 32;
const FILES_KEPT: usize = 16;
const TEXT_KEPT: usize = 8 << 10;

/// `None` if the case was never built.
pub fn evidence(store: &Store, trial: &Trial, judged: &Judged) -> Result<Option<Evidence>> {
    let Ok(fixture) = &trial.fixture else { return Ok(None) };
    let (commits, more_commits) = graph(store, fixture)?;
    let (mut files, more_files) = files(store, trial, fixture, judged)?;
    let in_checkout = checkout_files(store, trial, fixture, judged)?;
    let is_about_checkout =
        [judged.verdict.laws.unsaved_work_kept, judged.verdict.laws.checkout_sound]
            .contains(&Some(false));
    let place = if is_about_checkout { 0 } else { files.len() };
    files.splice(place..place, in_checkout);
    Ok(Some(Evidence {
        findings: judged.verdict.findings().iter().map(ToString::to_string).collect(),
        oracle_findings: match &trial.git {
            Ok(reference) => reference.suspicions.clone(),
            Err(failure) => vec![failure.to_string()],
        },
        reading: match &judged.verdict.judgement {
            Some(Judgement::Explained { reading, .. }) => {
                let words = |step: &Move| {
                    fixture.relabelled(step.to_string().as_bytes()).to_str_lossy().into()
                };
                reading.iter().take(FILES_KEPT).map(words).collect()
            }
            _ => Vec::new(),
        },
        commits,
        files,
        truncated: more_commits || more_files,
    }))
}

/// The commits nearest to the two sides, and whether there are more.
fn graph(store: &Store, fixture: &Fixture) -> Result<(Vec<CommitNode>, bool)> {
    let bases = &fixture.ancestry.bases;
    let mut found = BTreeMap::new();
    let mut pending: VecDeque<ObjectId> = fixture.commits.iter().chain(bases).copied().collect();
    while found.len() < COMMITS_KEPT
        && let Some(id) = pending.pop_front()
    {
        let commit = store.commit(id)?;
        // Below several bases lies what decides their merge; below a single one, nothing.
        if *bases != [id] {
            pending.extend(&commit.parents);
        }
        found.insert(id, commit);
        pending.retain(|id| !found.contains_key(id));
    }

    let mut nodes = Vec::new();
    loop {
        let parents: BTreeSet<ObjectId> = found.values().flat_map(|c| c.parents.clone()).collect();
        let childless = found.iter().filter(|(id, _)| !parents.contains(*id));
        let newest = childless.max_by_key(|(_, commit)| commit.time).map(|(id, _)| *id);
        let Some((id, commit)) = newest.and_then(|id| found.remove_entry(&id)) else { break };
        let roles = [
            ("ours", id == fixture.commits[0]),
            ("theirs", id == fixture.commits[1]),
            ("base", bases.contains(&id)),
        ];
        nodes.push(CommitNode {
            id: id.to_string(),
            subject: commit.message.lines().next().unwrap_or_default().to_str_lossy().into(),
            parents: commit.parents.iter().map(ObjectId::to_string).collect(),
            roles: roles.iter().filter(|(_, has)| *has).map(|(role, _)| (*role).into()).collect(),
        });
    }
    Ok((nodes, !pending.is_empty()))
}

/// The paths that tell most, and whether there are more.
fn files(
    store: &Store,
    trial: &Trial,
    fixture: &Fixture,
    judged: &Judged,
) -> Result<(Vec<FileVersions>, bool)> {
    let outcome = judged.attempt.result.as_ref().ok();
    let results = [trial.git_outcome(), outcome].map(|it| it.and_then(Outcome::merged_tree));
    let shown = outcome.and_then(|outcome| match outcome.view {
        ConflictView::Separate(tree) => Some(tree),
        _ => None,
    });
    let [ours, theirs] = judged.verdict.at_fault.map_or(fixture.trees, |pick| pick.trees);
    let step =
        judged.verdict.at_fault.map(|pick| Ancestry::from_base(store, pick.base)).transpose()?;
    // Git's result is that of the whole rebase, and says nothing of one step.
    let results = judged.verdict.at_fault.map_or(results, |pick| [None, Some(pick.result)]);
    let [git, engine, shown] =
        [results[0], results[1], shown.or(results[1])].map(|tree| tree.unwrap_or(ours));
    let mut differences = step
        .as_ref()
        .unwrap_or(&fixture.ancestry)
        .tree
        .differences(store, &[ours, theirs, git, engine, shown])?;
    let accused: BTreeSet<_> =
        judged.verdict.findings().iter().map(|finding| &finding.path).collect();
    differences.sort_by_key(|(path, base, entries)| {
        let one_sided = entries[..2].iter().any(|side| BaseVersion::Settled(*side) == *base);
        (!accused.contains(path), entries[2] == entries[3], one_sided)
    });
    let mut files = Vec::new();
    for (path, base, entries) in differences.iter().take(FILES_KEPT) {
        let &[ours, theirs, git, engine, shown] = &entries[..] else {
            unreachable!("one for each tree")
        };
        let version = |entry: Option<Entry>| {
            entry.map(|entry| file_version(store, fixture, entry)).transpose()
        };
        let conflicted = outcome.is_some_and(|outcome| outcome.conflicts.contains_key(path));
        files.push(FileVersions {
            path: path::display(&fixture.relabelled(path)),
            base: version(base.entry())?,
            ours: version(ours)?,
            theirs: version(theirs)?,
            git: version(results[0].and(git))?,
            engine: version(results[1].and(if conflicted { shown } else { engine }))?,
        });
    }
    Ok((files, differences.len() > FILES_KEPT))
}

/// What was unsaved or is accused, as `PATH (on disk)` and `PATH (staged)`. Its base is the commit,
/// and ours what the user had.
fn checkout_files(
    store: &Store,
    trial: &Trial,
    fixture: &Fixture,
    judged: &Judged,
) -> Result<Vec<FileVersions>> {
    let outcomes = [trial.git_outcome(), judged.attempt.result.as_ref().ok()];
    let ends = outcomes.map(|it| it.and_then(|outcome| outcome.aftermath.as_deref()));
    let ends = ends.map(|it| it.map(|after| (&after.state, after.aborted.as_ref())));
    let Some((state, aborted)) = ends[1] else { return Ok(Vec::new()) };
    let (start, git) = (&fixture.task.start, ends[0].map(|(state, _)| state));
    let findings = judged.verdict.findings();
    let is_about_abort = findings.iter().any(|it| it.flaw.kind().code == FlawCode::AbortChanged);
    type Layer = fn(&State) -> ObjectId;
    let mut layers: Vec<(_, Layer, _)> =
        vec![("on disk", |it| it.files, state), ("staged", |it| it.index, state)];
    if let Some(aborted) = aborted.filter(|_| is_about_abort) {
        layers.insert(0, ("on disk after the abort", |it| it.files, aborted));
    }
    let (saved, mut files) = (store.commit(start.head)?.tree, Vec::new());
    for (place, tree_of, end) in layers {
        let trees =
            [saved, tree_of(start), fixture.trees[1], tree_of(git.unwrap_or(start)), tree_of(end)];
        let is_unsound = judged.verdict.laws.checkout_sound == Some(false);
        let tells = |at: &Difference| {
            at.entries[0] != at.entries[1]
                || is_unsound && findings.iter().any(|it| it.path == at.path)
        };
        for at in store.differences(&trees)?.into_iter().filter(tells).take(FILES_KEPT / 2) {
            let version =
                |n: usize| at.entries[n].map(|it| file_version(store, fixture, it)).transpose();
            files.push(FileVersions {
                path: format!("{} ({place})", path::display(&at.path)),
                base: version(0)?,
                ours: version(1)?,
                theirs: version(2)?,
                git: version(3)?.filter(|_| git.is_some()),
                engine: version(4)?,
            });
        }
    }
    Ok(files)
}

fn file_version(store: &Store, fixture: &Fixture, entry: Entry) -> Result<FileVersion> {
    let content = store.content(entry)?;
    let text = (content.len() <= TEXT_KEPT).then(|| {
        let mut text = String::new();
        for chunk in ByteSlice::utf8_chunks(&fixture.relabelled(&content)[..]) {
            text.push_str(&chunk.valid().replace('\0', "\\x00"));
            chunk.invalid().iter().for_each(|byte| _ = write!(text, "\\x{byte:02X}"));
        }
        text
    });
    Ok(FileVersion { mode: entry.mode, id: entry.id.to_string(), size: content.len(), text })
}
