//! Applies a scenario's edits to a tree, within the limits of a scenario.

use std::collections::BTreeMap;

use bstr::{BString, ByteSlice};
use mergeproof_core::{Changes, Commit, Entry, Error, Files, Mode, ObjectId, Result, Store, path};

use super::{Action, CommitSpec, Edit};

const CONTENT_LIMIT: usize = 256 << 20;
/// What a path counts against the limit besides its name, so that copies cannot multiply freely.
const ENTRY_COST: usize = 512;
/// What each file of a tree counts whenever a commit starts from that tree or takes from it.
const VISIT_COST: usize = 256;

pub type Named = BTreeMap<String, ObjectId>;

pub struct Builder<'a> {
    pub store: &'a Store,
    pub named: Named,
    /// `files` is `tree` with `changes` applied.
    tree: ObjectId,
    files: Files,
    changes: Changes,
    budget: usize,
}

fn refuse<T>(path: &[u8], why: &str) -> Result<T> {
    Err(Error::Refused(format!("`{}` {why}", path::display(path))))
}

impl<'a> Builder<'a> {
    pub fn new(store: &'a Store) -> Self {
        let (named, files, changes) = Default::default();
        Self { store, named, tree: store.empty_tree(), files, changes, budget: CONTENT_LIMIT }
    }

    pub fn begin(&mut self, commit: &CommitSpec) -> Result<Vec<ObjectId>> {
        if self.named.contains_key(&commit.id) {
            return Err(Error::Refused("an earlier commit has this id".into()));
        }
        let parents = commit.parents.iter().map(|name| self.earlier(name));
        let parents = parents.collect::<Result<Vec<_>>>()?;
        let start = match parents.first() {
            Some(parent) => self.store.commit(*parent)?.tree,
            None => self.store.empty_tree(),
        };
        self.start_from(start).map(|()| parents)
    }

    pub fn start_from(&mut self, start: ObjectId) -> Result<()> {
        for (path, entry) in self.store.changes(self.tree, start)? {
            self.record(path, entry);
        }
        self.tree = start;
        self.changes.clear();
        self.spend(self.files.len() * VISIT_COST)
    }

    /// The tree with the edits so far.
    pub fn written(&mut self) -> Result<ObjectId> {
        self.tree = self.store.edit_tree(self.tree, &std::mem::take(&mut self.changes))?;
        Ok(self.tree)
    }

    pub fn finish(&mut self, spec: &CommitSpec, parents: Vec<ObjectId>, time: i64) -> Result<()> {
        if time < 0 {
            return Err(Error::Refused("its time is before 1970".into()));
        }
        let (tree, message) = (self.written()?, format!("{}\n", spec.id).into());
        let id = self.store.write_commit(&Commit { tree, parents, time, message })?;
        self.named.insert(spec.id.clone(), id);
        Ok(())
    }

    pub fn earlier(&self, name: &str) -> Result<ObjectId> {
        let found = self.named.get(name).copied();
        found.map_or_else(|| refuse(name.as_bytes(), "is not an earlier commit"), Ok)
    }

    pub fn apply(&mut self, edit: &Edit) -> Result<()> {
        let path = &edit.path.0;
        match &edit.action {
            Action::Write { text, repeat, mode } => {
                let content = self.repeated(&text.0, *repeat)?;
                self.write(path, *mode, &content)
            }
            Action::WriteLines { lines, tag, mode } => {
                let tag = tag.as_ref().map_or(path, |tag| &tag.0);
                let content = self.numbered(tag, *lines)?;
                self.write(path, *mode, &content)
            }
            Action::Append { text, repeat } => {
                let before = self.store.content(self.regular(path)?)?;
                self.spend(before.len())?;
                let added = self.repeated(&text.0, *repeat)?;
                self.write(path, None, &[&before, &added[..]].concat())
            }
            Action::Change { line, text } => self.splice(path, *line, 1, Some(&text.0)),
            Action::Insert { after, text } => {
                self.splice(path, after.saturating_add(1), 0, Some(&text.0))
            }
            Action::Remove { line, count } => self.splice(path, *line, count.unwrap_or(1), None),
            Action::Move { to } => {
                let moved = self.remove(path)?;
                self.place(&to.0, moved)
            }
            Action::Copy { to } => self.place(&to.0, self.existing(path)?),
            Action::Delete => self.remove(path).map(drop),
            Action::Chmod { mode } => self.put(path, Entry { mode: *mode, ..self.regular(path)? }),
            Action::Symlink { target } => self.write(path, Some(Mode::Symlink), &target.0),
            Action::Gitlink { commit } => self.gitlink(path, commit),
            Action::Take { from } => self.take(path, from),
        }
    }

    fn spend(&mut self, bytes: usize) -> Result<()> {
        self.budget = self.budget.checked_sub(bytes).ok_or_else(|| {
            let limit = CONTENT_LIMIT >> 20;
            Error::Refused(format!("a scenario may make at most {limit} MiB of files and trees"))
        })?;
        Ok(())
    }

    fn repeated(&mut self, text: &[u8], times: Option<usize>) -> Result<Vec<u8>> {
        let times = times.unwrap_or(1);
        self.spend(text.len().saturating_mul(times))?;
        Ok(text.repeat(times))
    }

    fn numbered(&mut self, tag: &[u8], lines: usize) -> Result<Vec<u8>> {
        let ending = |n| format!(" line {n}\n");
        self.spend(lines.saturating_mul(tag.len() + ending(lines).len()))?;
        let mut content = Vec::new();
        for n in 1..=lines {
            content.extend_from_slice(tag);
            content.extend_from_slice(ending(n).as_bytes());
        }
        Ok(content)
    }

    /// Without a mode, a file keeps the one it has.
    fn write(&mut self, path: &BString, mode: Option<Mode>, content: &[u8]) -> Result<()> {
        let kept = self.files.get(path).map(|entry| entry.mode).filter(|mode| mode.is_regular());
        let entry = self.store.write_entry(mode.or(kept).unwrap_or(Mode::File), content)?;
        self.put(path, entry)
    }

    /// Replaces `count` lines from line `first` on. New text ends as the line it replaces or
    /// follows does.
    fn splice(
        &mut self,
        path: &BString,
        first: usize,
        count: usize,
        text: Option<&BString>,
    ) -> Result<()> {
        let content = self.store.content(self.regular(path)?)?;
        self.spend(content.len())?;
        let lines: Vec<&[u8]> = content.lines_with_terminator().collect();
        if first == 0 || (first - 1).saturating_add(count) > lines.len() {
            return refuse(path, &format!("has {} lines, counted from 1", lines.len()));
        }
        let (start, end) = (first - 1, first - 1 + count);
        let ending = lines.get(end.saturating_sub(1)).map_or("\n", |line| line_ending(line));
        let new = text.map_or(Vec::new(), |text| match (ending, count, start) {
            ("", 0, 0) => [text, &b"\n"[..]].concat(),
            ("", 0, _) => [b"\n", &text[..]].concat(),
            _ => [text, ending.as_bytes()].concat(),
        });
        self.write(path, None, &[lines[..start].concat(), new, lines[end..].concat()].concat())
    }

    fn gitlink(&mut self, path: &BString, commit: &str) -> Result<()> {
        let width = self.store.hash().null().to_string().len();
        match ObjectId::from_hex(format!("{commit:0>width$}").as_bytes()) {
            Ok(id) if id.kind() == self.store.hash() && !id.is_null() => {
                self.put(path, Entry { mode: Mode::Gitlink, id })
            }
            _ => refuse(commit.as_bytes(), "is not a commit id: give hexadecimal digits, not 0"),
        }
    }

    fn take(&mut self, path: &BString, from: &str) -> Result<()> {
        let source = self.store.files(self.store.commit(self.earlier(from)?)?.tree)?;
        self.spend(source.len() * VISIT_COST)?;
        let taken = within(&source, path);
        if self.remove(path).is_err() && taken.is_empty() {
            return refuse(path, &format!("is neither here nor in `{from}`"));
        }
        self.place(path, taken)
    }

    fn regular(&self, path: &BString) -> Result<Entry> {
        let found = self.files.get(path).copied().filter(|entry| entry.mode.is_regular());
        found.map_or_else(|| refuse(path, "is not a file here"), Ok)
    }

    fn existing(&self, path: &BString) -> Result<Vec<(BString, Entry)>> {
        let found = within(&self.files, path);
        if found.is_empty() { refuse(path, "does not exist here") } else { Ok(found) }
    }

    fn remove(&mut self, path: &BString) -> Result<Vec<(BString, Entry)>> {
        let removed = self.existing(path)?;
        for (rest, _) in &removed {
            self.record(joined(path, rest), None);
        }
        Ok(removed)
    }

    fn place(&mut self, at: &[u8], entries: Vec<(BString, Entry)>) -> Result<()> {
        entries.into_iter().try_for_each(|(rest, entry)| {
            let path = joined(at, &rest);
            if self.files.contains_key(&path) {
                return refuse(&path, "exists already; delete it first");
            }
            self.put(&path, entry)
        })
    }

    fn put(&mut self, path: &BString, entry: Entry) -> Result<()> {
        self.spend(path.len() + ENTRY_COST)?;
        if !path::is_legal(path) {
            return refuse(path, "is not a path that Git can check out");
        }
        if let Some(file) = path::ancestors(path).find(|dir| self.files.contains_key(*dir)) {
            return refuse(file, "is a file; delete it before using it as a directory");
        }
        if path::below(&self.files, path).next().is_some() {
            return refuse(path, "is a directory; delete it before using it as a file");
        }
        self.record(path.clone(), Some(entry));
        Ok(())
    }

    fn record(&mut self, path: BString, entry: Option<Entry>) {
        match entry {
            Some(entry) => self.files.insert(path.clone(), entry),
            None => self.files.remove(&path),
        };
        self.changes.insert(path, entry);
    }
}

/// The file at `path` or those below it, each with what follows `path` in its name.
fn within(files: &Files, path: &BString) -> Vec<(BString, Entry)> {
    let found = files.get_key_value(path).into_iter().chain(path::below(files, path));
    found.map(|(name, entry)| (name[path.len()..].into(), *entry)).collect()
}

fn joined(start: &[u8], rest: &[u8]) -> BString {
    [start, rest].concat().into()
}

fn line_ending(line: &[u8]) -> &'static str {
    ["\r\n", "\n"].into_iter().find(|ending| line.ends_with_str(ending)).unwrap_or("")
}
