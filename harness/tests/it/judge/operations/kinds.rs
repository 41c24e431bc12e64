//! The ways to damage a checkout.

use bstr::ByteSlice;
use fastrand::Rng;
use mergeproof_core::{
    Aftermath, BString, Difference, Ending, Entry, Mode, ObjectId, ObjectKind, Operation, State,
    Store, Task,
};

pub struct Mutant<'a> {
    pub store: &'a Store,
    pub task: &'a Task,
    pub after: Aftermath,
    pub rng: &'a mut Rng,
}

type Damage = fn(&mut Mutant) -> Option<()>;

/// Each with the start of the reason that it should give.
#[rustfmt::skip]
pub const KINDS: &[(&str, &str, Damage)] = &[
    ("reset an unsaved file", "uncommitted_work_lost", |it| { let (path, [saved, ..]) = it.unsaved()?; it.on_disk(&path, saved) }),
    ("delete an unsaved file", "uncommitted_work_lost", |it| { let (path, _) = it.unsaved()?; it.on_disk(&path, None) }),
    ("overwrite an unsaved file", "uncommitted_work_lost", |it| { let (path, _) = it.unsaved()?; it.on_disk(&path, Some(it.text("other\n"))) }),
    ("drop an unsaved line", "uncommitted_work_lost", |it| {
        let (path, [saved, _, mine]) = it.unsaved()?;
        let mine = mine.filter(|it| it.mode.is_regular())?;
        let (old, new) = (saved.map_or(Default::default(), |saved| it.store.content(saved).unwrap()), it.store.content(mine).unwrap());
        let line = new.lines_with_terminator().find(|line| !old.contains_str(line))?;
        it.on_disk(&path, Some(it.store.write_entry(mine.mode, &new.replacen(line, "", 1)).unwrap()))
    }),
    ("flip an unsaved file's mode", "", |it| { let (path, [.., mine]) = it.unsaved()?; it.on_disk(&path, Some(flipped(mine?)?)) }),
    ("unstage what is only staged", "lost_change:staged", |it| {
        let (path, [saved, staged, mine]) = it.pick([it.saved(), it.task.start.index, it.task.start.files], |[saved, staged, mine]| staged.is_some() && staged != saved && staged != mine)?;
        (it.store.entry(it.after.state.index, &path).unwrap() == staged && it.store.entry(it.after.state.files, &path).unwrap() == mine).then_some(())?;
        it.after.state.index = it.with(it.after.state.index, &path, saved);
        Some(())
    }),
    ("leave a file as it was", "broken_checkout:stale_file", |it| { let (path, [old, _]) = it.updated(|it| it.files)?; it.on_disk(&path, old) }),
    ("leave an entry as it was", "broken_checkout:stale_index", |it| {
        it.after.committed(it.task)?;
        let (path, [old, _]) = it.updated(|it| it.index)?;
        it.after.state.index = it.with(it.after.state.index, &path, old);
        Some(())
    }),
    ("add a file", "", |it| it.on_disk(b"stray", Some(it.text("stray\n")))),
    ("add an entry", "", |it| { it.after.state.index = it.with(it.after.state.index, b"stray", Some(it.text("stray\n"))); Some(()) }),
    ("delete a bystander", "", |it| { let path = it.bystander()?; it.on_disk(&path, None) }),
    ("change a bystander", "", |it| { let path = it.bystander()?; it.on_disk(&path, Some(it.text("other\n"))) }),
    ("refuse after all", "refusal_changed:", |it| (it.after.state != it.task.start).then(|| it.after.ending = Ok(Ending::Refused("no".into())))),
    ("claim success", "", |it| (!it.after.state.stages.is_empty()).then(|| { it.after.ending = Ok(Ending::Done); it.after.state.stages.clear(); it.after.state.stash.clear() }).filter(|_| it.task.operation != Operation::StashPop)),
    ("move HEAD in a refusal", "refusal_changed:ref", |it| matches!(it.after.ending, Ok(Ending::Refused(_))).then(|| it.after.state.head = it.task.start.theirs)),
    ("drop a stash that did not apply", "lost_change:stash", |it| (it.after.ending != Ok(Ending::Done)).then(|| it.after.state.stash.clear())),
    ("leave a lock", "broken_checkout:lock_left", |it| { it.after.state.locks.push("index.lock".into()); Some(()) }),
    ("write outside", "broken_checkout:written_outside", |it| { it.after.state.escaped.push("beside/file".into()); Some(()) }),
    ("abort nothing", "abort_changed:", |it| (it.after.state != it.task.start).then_some(()).and(it.after.aborted.as_mut()).map(|aborted| *aborted = it.after.state.clone())),
    ("abort all but the index", "abort_changed:index", |it| it.after.aborted.as_mut().map(|aborted| aborted.stages = it.after.state.stages.clone())),
    ("abort all but a file", "abort_changed:file", |it| {
        let (path, [_, left]) = it.pick([it.after.aborted.as_ref()?.files, it.after.state.files], |_| true).filter(|(path, _)| !it.is_ignored(path))?;
        let files = it.with(it.after.aborted.as_ref()?.files, &path, left);
        it.after.aborted.as_mut().map(|aborted| aborted.files = files)
    }),
    ("abort the unsaved work too", "uncommitted_work_lost", |it| {
        let (path, [saved, ..]) = it.unsaved()?;
        let files = it.with(it.after.aborted.as_ref()?.files, &path, saved);
        it.after.aborted.as_mut().map(|aborted| aborted.files = files)
    }),
    ("take over the authorship", "broken_history:author", |it| it.copy()?.rewrite(|text| text.replacen("author mergeproof", "author operator", 1))),
    ("date a copy anew", "broken_history:author", |it| it.copy()?.rewrite(|text| text.replacen("invalid> 1", "invalid> 2", 1))),
    ("reword a copy", "broken_history:message", |it| it.copy()?.rewrite(|text| text.replacen("\n\n", "\n\npicked ", 1))),
    ("forget theirs as a parent", "broken_history:parents", |it| {
        let (theirs, ours) = (it.task.start.theirs, it.task.start.head);
        (it.store.merge_bases(theirs, &[ours]).unwrap() != [theirs]).then_some(it)?.made()?.rewrite(|text| text.replace(format!("parent {theirs}\n"), ""))
    }),
    ("drop the last commit", "broken_history:lost_commit", |it| {
        let commit = it.store.commit(it.made()?.after.state.head).unwrap();
        let parent = *commit.parents.first().filter(|_| it.task.operation != Operation::Merge)?;
        let tree = Some(it.store.commit(parent).unwrap().tree).filter(|tree| *tree != commit.tree)?;
        it.commit(parent, it.store.changes(commit.tree, tree).unwrap().into_iter().collect())
    }),
    ("double the last commit", "broken_history:", |it| {
        let head = it.made()?.after.state.head;
        let parent = it.store.commit(head).unwrap().parents[0];
        (it.task.operation != Operation::Merge).then_some(it)?.rewrite(|text| text.replace(parent.to_string(), head.to_string()))
    }),
    ("squash the last two commits", "broken_history:", |it| {
        let parent = it.store.commit(it.made()?.after.state.head).unwrap().parents[0];
        let above = it.store.commit(Some(parent).filter(|parent| it.task.operation == Operation::Rebase && *parent != it.task.start.head)?).unwrap();
        (above.tree != it.store.commit(above.parents[0]).unwrap().tree).then_some(it)?.rewrite(|text| text.replace(parent.to_string(), above.parents[0].to_string()))
    }),
    ("commit an invented file", "fabricated_content:file", |it| {
        let (head, stray) = (it.made()?.after.state.head, Some(it.text("stray\n")));
        let tree = it.store.commit(head).unwrap().tree;
        let with_it = it.with(tree, b"stray", stray);
        it.rewrite(|text| text.replace(tree.to_string(), with_it.to_string()))?;
        it.commit(it.after.state.head, vec![("stray".into(), stray)])
    }),
];

fn flipped(entry: Entry) -> Option<Entry> {
    let mode = if entry.mode == Mode::File { Mode::Executable } else { Mode::File };
    entry.mode.is_regular().then_some(Entry { mode, ..entry })
}

impl Mutant<'_> {
    fn saved(&self) -> ObjectId {
        self.store.commit(self.task.start.head).unwrap().tree
    }

    fn text(&self, text: &str) -> Entry {
        self.store.write_entry(Mode::File, text.as_bytes()).unwrap()
    }

    /// To lose such a file is only a remark. No generated case has one.
    fn is_ignored(&self, path: &BString) -> bool {
        self.task.excluded.iter().any(|it| it.starts_with(path))
    }

    /// A path at which the trees differ, with what each has there.
    fn pick<const N: usize>(
        &mut self,
        trees: [ObjectId; N],
        fits: impl Fn([Option<Entry>; N]) -> bool,
    ) -> Option<(BString, [Option<Entry>; N])> {
        let all = self.store.differences(&trees).unwrap().into_iter();
        let all = all.map(|Difference { path, entries }| (path, entries.try_into().unwrap()));
        let fitting =
            Vec::from_iter(all.filter(|(path, entries)| fits(*entries) && !self.is_ignored(path)));
        self.rng.choice(fitting)
    }

    /// A file with unsaved content left on disk, as it is in the commit, the index and there.
    fn unsaved(&mut self) -> Option<(BString, [Option<Entry>; 3])> {
        let trees =
            [self.saved(), self.task.start.index, self.task.start.files, self.after.state.files];
        let (path, [saved, staged, mine, _]) = self
            .pick(trees, |[saved, _, mine, now]| mine.is_some() && mine != saved && mine == now)?;
        Some((path, [saved, staged, mine]))
    }

    /// A path that a complete operation changed in this part of the checkout, before and after.
    fn updated(&mut self, part: fn(&State) -> ObjectId) -> Option<(BString, [Option<Entry>; 2])> {
        let is_done = self.after.ending == Ok(Ending::Done);
        self.pick([part(&self.task.start), part(&self.after.state)], |_| is_done)
    }

    fn bystander(&mut self) -> Option<BString> {
        let trees =
            [self.task.trees(self.store, &[]).unwrap(), vec![self.after.state.files]].concat();
        let touched = self.store.differences(&trees).unwrap();
        let all = self.store.files(self.saved()).unwrap().into_keys();
        let is_open = |path: &BString| self.after.state.stages.contains_key(path);
        let still = Vec::from_iter(
            all.filter(|path| touched.iter().all(|it| it.path != *path) && !is_open(path)),
        );
        self.rng.choice(still)
    }

    fn with(&self, tree: ObjectId, path: &[u8], entry: Option<Entry>) -> ObjectId {
        self.store.edit_tree(tree, &[(path.into(), entry)].into()).unwrap()
    }

    fn on_disk(&mut self, path: &[u8], entry: Option<Entry>) -> Option<()> {
        self.after.state.files = self.with(self.after.state.files, path, entry);
        Some(())
    }

    /// If HEAD is a commit that the operation made.
    fn made(&mut self) -> Option<&mut Self> {
        let head = self.after.committed(self.task).filter(|it| *it == self.after.state.head)?;
        (![self.task.start.head, self.task.start.theirs].contains(&head)).then_some(self)
    }

    /// If that is the copy of another.
    fn copy(&mut self) -> Option<&mut Self> {
        matches!(self.task.operation, Operation::CherryPick | Operation::Rebase)
            .then_some(self)?
            .made()
    }

    fn rewrite(&mut self, edit: impl Fn(&[u8]) -> Vec<u8>) -> Option<()> {
        let text = self.store.read(self.after.state.head, ObjectKind::Commit).unwrap();
        self.commit(self.store.write(ObjectKind::Commit, &edit(&text)).unwrap(), Vec::new())
    }

    /// Ends at another commit, with the checkout changed to match.
    fn commit(&mut self, head: ObjectId, changes: Vec<(BString, Option<Entry>)>) -> Option<()> {
        let (state, changes) = (&mut self.after.state, changes.into_iter().collect());
        [state.index, state.files] =
            [state.index, state.files].map(|it| self.store.edit_tree(it, &changes).unwrap());
        state.head = head;
        state.theirs = if self.task.operation == Operation::Rebase { head } else { state.theirs };
        Some(())
    }
}
