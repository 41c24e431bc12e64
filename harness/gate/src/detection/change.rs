//! The change under review: what it does to the target's files, and what its commits meant to do.

use std::cell::OnceCell;
use std::rc::Rc;

use bstr::BString;
use foldhash::{HashMap, HashSet};
use mergeproof_core::path::file_name;
use mergeproof_core::{Entry, ObjectId, Result};

use crate::history::cache::HistoryCache;
use crate::history::delta::{Delta, content};
use crate::history::lines::Line;
use crate::history::renames::renames;

/// A file of the target and what takes its place.
#[derive(Clone, Debug)]
pub struct File {
    pub target_path: BString,
    /// Differs from `target_path` when the change renames the file.
    pub path: BString,
    pub target: Option<Entry>,
    pub merged: Option<Entry>,
}

impl From<&Delta> for File {
    fn from(delta: &Delta) -> Self {
        let (target_path, path) = (delta.path.clone(), delta.path.clone());
        Self { target_path, path, target: delta.before, merged: delta.after }
    }
}

/// The keys of the lines that some edits remove and add.
#[derive(Default)]
pub struct LineChanges {
    pub removed: HashSet<u64>,
    pub added: HashSet<u64>,
}

impl LineChanges {
    pub fn of<'a>(
        history: &HistoryCache,
        deltas: impl IntoIterator<Item = &'a Delta>,
    ) -> Result<Self> {
        let mut line_changes = Self::default();
        for delta in deltas {
            let edit = history.lines_of(delta)?;
            line_changes.removed.extend(edit.removed().map(|line| line.key));
            line_changes.added.extend(edit.added().map(|line| line.key));
        }
        Ok(line_changes)
    }
}

/// What people did on purpose, as opposed to what happened while they merged.
pub struct Intent {
    /// By file name, so that a file is found in another directory too.
    deltas: HashMap<BString, Vec<Delta>>,
}

impl Intent {
    pub fn new(changes: &[Rc<[Delta]>]) -> Self {
        let mut deltas: HashMap<BString, Vec<Delta>> = HashMap::default();
        for delta in changes.iter().flat_map(|deltas| deltas.iter()) {
            deltas.entry(file_name(&delta.path).into()).or_default().push(delta.clone());
        }
        Self { deltas }
    }

    /// The changes of the commits that are not merges.
    pub fn changes_of(history: &HistoryCache, commits: &[ObjectId]) -> Result<Vec<Rc<[Delta]>>> {
        let mut changes = Vec::new();
        for &id in commits {
            if history.commit(id)?.parents.len() < 2 {
                changes.push(history.deltas_of(id)?);
            }
        }
        Ok(changes)
    }

    pub fn about<'a>(&'a self, file: &'a File) -> impl Iterator<Item = &'a Delta> {
        let is_ours = |delta: &&Delta| [&file.path, &file.target_path].contains(&&delta.path);
        self.namesakes(file).filter(is_ours)
    }

    fn namesakes<'a>(&'a self, file: &'a File) -> impl Iterator<Item = &'a Delta> {
        let (old, new) = (file_name(&file.target_path), file_name(&file.path));
        let names = [Some(old), (old != new).then_some(new)].into_iter().flatten();
        names.filter_map(|name| self.deltas.get(name)).flatten()
    }

    /// What may have been done to the file under another path: to files of its name, or for a
    /// renamed file to any.
    pub fn for_any_file_like<'a>(&'a self, file: &'a File) -> Vec<&'a Delta> {
        match file.path == file.target_path {
            true => self.namesakes(file).collect(),
            false => self.deltas.values().flatten().collect(),
        }
    }

    /// Whether some commit started from this content of the file.
    pub fn has_seen(&self, file: &File, version: Option<Entry>) -> bool {
        self.namesakes(file).any(|delta| content(delta.before) == content(version))
    }

    /// Whether commits lead from the target's content to the merged one, with no merge between.
    pub fn leads(&self, file: &File) -> bool {
        let mut onward = HashMap::<_, Vec<_>>::default();
        for delta in self.namesakes(file) {
            onward.entry(content(delta.before)).or_default().push(content(delta.after));
        }
        let mut pending = vec![content(file.target)];
        while let Some(version) = pending.pop() {
            if version == content(file.merged) {
                return true;
            }
            pending.extend(onward.remove(&version).into_iter().flatten());
        }
        false
    }
}

pub struct Change<'a> {
    pub history: &'a HistoryCache<'a>,
    pub files: Vec<File>,
    /// Everything it changes, where lines that leave one of `files` may turn up again.
    deltas: Rc<[Delta]>,
    line_changes: OnceCell<LineChanges>,
    typed: OnceCell<HashSet<String>>,
    written: OnceCell<HashSet<String>>,
    /// `None` when no merge had a hand in the change, so that all of it was meant.
    pub intent: Option<Intent>,
    /// For each path, when the last commit that changes it was authored.
    authored: HashMap<BString, i64>,
}

impl<'a> Change<'a> {
    pub fn new(
        history: &'a HistoryCache<'a>,
        deltas: Rc<[Delta]>,
        intent: Option<Intent>,
        commits: &[ObjectId],
    ) -> Result<Self> {
        let mut files: Vec<Option<File>> = deltas.iter().map(|delta| Some(delta.into())).collect();
        for (source, at) in renames(&deltas, |delta| history.lines_of(delta))? {
            let (path, merged) = (deltas[at].path.clone(), deltas[at].after);
            files[at] = files[source].take().map(|source| File { path, merged, ..source });
        }
        let mut change =
            Self::of_files(history, files.into_iter().flatten().collect(), deltas, intent);
        for &id in commits {
            if history.commit(id)?.parents.len() < 2 {
                let (_, time) = history.store.author(id)?;
                for delta in history.deltas_of(id)?.iter() {
                    let latest = change.authored.entry(delta.path.clone()).or_insert(time);
                    *latest = time.max(*latest);
                }
            }
        }
        Ok(change)
    }

    pub fn of_files(
        history: &'a HistoryCache<'a>,
        files: Vec<File>,
        deltas: Rc<[Delta]>,
        intent: Option<Intent>,
    ) -> Self {
        Self {
            history,
            files,
            deltas,
            line_changes: OnceCell::new(),
            typed: OnceCell::new(),
            written: OnceCell::new(),
            intent,
            authored: HashMap::default(),
        }
    }

    /// When the change's work on the file was done.
    pub fn authored(&self, file: &File) -> Option<i64> {
        self.authored.get(&file.path).copied()
    }

    /// Whether the change puts this very content at some path.
    pub fn brings(&self, entry: Entry) -> bool {
        self.deltas.iter().any(|delta| content(delta.after) == Some(entry.id))
    }

    /// The first file to which the change adds such a line.
    pub fn path_gaining(&self, line: &Line) -> Result<Option<BString>> {
        for delta in self.deltas.iter() {
            if self.history.lines_of(delta)?.added().any(|added| added.key == line.key) {
                return Ok(Some(delta.path.clone()));
            }
        }
        Ok(None)
    }

    pub fn line_changes(&self) -> Result<&LineChanges> {
        once(&self.line_changes, || LineChanges::of(self.history, self.deltas.iter()))
    }

    /// The words of all the lines that it adds.
    pub fn words_written(&self) -> Result<&HashSet<String>> {
        once(&self.written, || {
            let mut all = HashSet::default();
            for delta in self.deltas.iter() {
                let added = Vec::from_iter(self.history.lines_of(delta)?.added().copied());
                all.extend(self.history.words_of(delta.after, &added)?);
            }
            Ok(all)
        })
    }

    /// The words of the added lines that no commit of `intent` wrote.
    pub fn words_typed_while_merging(&self, intent: &Intent) -> Result<&HashSet<String>> {
        once(&self.typed, || {
            let mut all = HashSet::default();
            for file in self.files.iter().filter(|file| !intent.leads(file)) {
                let meant = LineChanges::of(self.history, intent.for_any_file_like(file))?;
                if !meant.added.is_empty() {
                    let edit = self.history.edit(file.target, file.merged)?.unwrap_or_default();
                    let typed = edit.added().filter(|line| !meant.added.contains(&line.key));
                    all.extend(
                        self.history.words_of(file.merged, &typed.copied().collect::<Vec<_>>())?,
                    );
                }
            }
            Ok(all)
        })
    }
}

pub fn once<T>(cell: &OnceCell<T>, work_out: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(known) => Ok(known),
        None => work_out().map(|value| cell.get_or_init(|| value)),
    }
}
