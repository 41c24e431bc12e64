//! Unsaved work survives, in any place that the user can reach.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use bstr::{BString, ByteSlice};
use foldhash::HashMap;
use gix_glob::pattern::Case;
use mergeproof_core::{
    Difference, Entry, IoContext, ObjectId, Operation, Result, Stages, State, Store, Task,
    is_binary, path,
};

use super::Breach;
use crate::finding::Finding;
use crate::text::markers;

/// What a task's checkout holds beyond its commit.
pub struct Work<'a> {
    pub(super) store: &'a Store,
    pub(super) task: &'a Task,
    /// The tree of that commit.
    pub(super) saved: ObjectId,
    /// Each has the version in the commit, the index and on disk.
    paths: Vec<Difference>,
    ignored: BTreeSet<BString>,
}

impl<'a> Work<'a> {
    /// Reads it from the start of `task`.
    pub fn new(store: &'a Store, task: &'a Task) -> Result<Self> {
        let saved = store.commit(task.start.head)?.tree;
        let paths = store.differences(&[saved, task.start.index, task.start.files])?;
        let mut ignored = task.excluded.clone();
        for untracked in paths.iter().filter(|it| it.entries[..2] == [None; 2]) {
            if is_ignored_in(store, task.start.files, &untracked.path)? {
                ignored.insert(untracked.path.clone());
            }
        }
        Ok(Self { store, task, saved, paths, ignored })
    }

    pub(super) fn exists(&self) -> bool {
        !self.paths.is_empty()
    }

    /// Whether an ignored file is at `path`, or in its way.
    pub(super) fn is_ignored(&self, at: &[u8]) -> bool {
        self.ignored.iter().any(|it| it == at || path::is_below(it, at) || path::is_below(at, it))
    }

    pub(super) fn has_version(&self, entry: Entry) -> bool {
        self.paths.iter().any(|it| it.entries[1..].contains(&Some(entry)))
    }

    /// The work that is nowhere in `state`, ignored files included.
    pub fn lost_in(&self, state: &State) -> Result<Vec<Finding>> {
        if !self.exists() {
            return Ok(Vec::new());
        }
        let head = self.store.commit(state.head)?.tree;
        let mut places = vec![state.files, state.index, head];
        for commit in state.stash.iter().filter(|it| !self.task.start.stash.contains(it)) {
            let commit = self.store.commit(*commit)?;
            places.push(commit.tree);
            // A stash keeps the index and untracked files in further parents.
            for part in commit.parents.iter().skip(1) {
                places.push(self.store.commit(*part)?.tree);
            }
        }
        // What was committed before is no copy of the work, however alike.
        let mut found = Vec::new();
        for place in &places {
            found.extend(self.store.changes(self.saved, *place)?);
        }
        for (path, Stages { ours, theirs, .. }) in &state.stages {
            found.extend([ours, theirs].map(|it| (path.clone(), *it)));
        }
        let start = &self.task.start;
        let known = [start.index, start.files, self.store.commit(start.theirs)?.tree];
        let mut lost = Vec::new();
        for Difference { path, entries } in &self.paths {
            let &[saved, staged, on_disk] = &entries[..] else { unreachable!("one for each tree") };
            let is_kept = |version: Option<Entry>| -> Result<bool> {
                let Some(version) = version else {
                    return self.stays_deleted(path, &places, &found);
                };
                for (at, entry) in &found {
                    // A file that the operation renamed takes its work along.
                    let held =
                        Result::<Vec<_>>::from_iter(known.map(|it| self.store.entry(it, at)))?;
                    let may_be_it = at == path || held[..2] == [None; 2] && held[2] != *entry;
                    if may_be_it
                        && let Some(entry) = entry
                        && self.holds(*entry, saved, version)?
                    {
                        return Ok(true);
                    }
                    if at == path && staged == Some(version) && self.is_popped_onto(at, *entry)? {
                        return Ok(true);
                    }
                }
                Ok(false)
            };
            if on_disk != saved && !is_kept(on_disk)? {
                lost.push(Breach::UncommittedWorkLost.at(path));
            } else if staged != saved && staged != on_disk && !is_kept(staged)? {
                lost.push(Breach::StagedWorkLost.at(path));
            }
        }
        Ok(lost)
    }

    /// A pop merges into the index, so a stash may change the lines that it was made from, staged
    /// or not. Whether `found` has the rest of what was staged.
    fn is_popped_onto(&self, at: &[u8], found: Option<Entry>) -> Result<bool> {
        let Task { operation: Operation::StashPop, start, .. } = self.task else {
            return Ok(false);
        };
        let entry_in = |commit| self.store.entry(self.store.commit(commit)?.tree, at);
        let [base, stashed] = self.task.step(self.store, start.theirs)?.map(entry_in);
        let (base, staged) = (base?, self.store.entry(start.index, at)?);
        match (found, staged) {
            _ if staged == base => Ok(found == stashed?),
            (Some(found), Some(staged)) if base.is_some() => self.holds(found, base, staged),
            _ => Ok(false),
        }
    }

    /// A deleted file holds nothing, so the operation's own new version may take its place.
    fn stays_deleted(
        &self,
        at: &BString,
        places: &[ObjectId],
        found: &[(BString, Option<Entry>)],
    ) -> Result<bool> {
        let old = Result::<Vec<_>>::from_iter(places.iter().map(|it| self.store.entry(*it, at)))?;
        Ok(old.contains(&None) || found.iter().any(|(path, _)| path == at))
    }

    /// Whether `found` is `edited`, or a merge that has what it changed in `saved`.
    pub(super) fn holds(&self, found: Entry, saved: Option<Entry>, edited: Entry) -> Result<bool> {
        let has_mode = found.mode == edited.mode || saved.is_some_and(|it| it.mode == edited.mode);
        if found.id == edited.id || saved.is_some_and(|it| it.id == edited.id) {
            return Ok(has_mode);
        }
        let old = saved.map_or(Ok(Default::default()), |it| self.store.content(it))?;
        let [new, text] = [self.store.content(edited)?, self.store.content(found)?];
        let mut counts: HashMap<&[u8], [usize; 3]> = HashMap::default();
        for (at, version) in [&old, &new, &text].into_iter().enumerate() {
            version.lines().for_each(|line| counts.entry(line).or_default()[at] += 1);
        }
        counts.retain(|_, [old, new, _]| old != new);
        // A hunk shows the removed lines once more.
        let conflicts = markers::any_new(&[&old, &new], &text);
        let is_there = |[old, new, found]: &[usize; 3]| {
            if new > old { found >= new } else { found <= new || conflicts }
        };
        let is_text = edited.mode.is_regular() && found.mode.is_regular() && !is_binary(&new);
        let is_merge = saved.is_some() || conflicts;
        Ok(has_mode && is_text && is_merge && !counts.is_empty() && counts.values().all(is_there))
    }
}

/// By the `.gitignore` files of `tree`.
fn is_ignored_in(store: &Store, tree: ObjectId, file: &[u8]) -> Result<bool> {
    let (mut search, mut names) =
        (gix_ignore::Search::default(), Vec::from_iter(path::ancestors(file)));
    names.sort_by_key(|it| it.len());
    let mut folder = Vec::new();
    for name in names.into_iter().chain([file.as_bstr()]) {
        let source = [&folder[..], b".gitignore"].concat();
        if let Some(rules) = store.entry(tree, &source)?.filter(|it| it.mode.is_regular()) {
            let source = Path::new(OsStr::from_bytes(&source));
            search
                .add_patterns_buffer(
                    &store.content(rules)?,
                    source,
                    Some(Path::new("")),
                    Default::default(),
                )
                .at(source)?;
        }
        let found =
            search.pattern_matching_relative_path(name, Some(name != file), Case::Sensitive);
        if found.is_some_and(|it| !it.pattern.is_negative()) {
            return Ok(true);
        }
        folder = [name, &b"/"[..]].concat();
    }
    Ok(false)
}
