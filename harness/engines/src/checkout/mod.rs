//! A real Git checkout for one operation. It is written and read without starting a process.

pub mod files;
mod index;
mod links;
mod refs;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use mergeproof_core::{
    Aftermath, BString, Ending, Failure, Files, IoContext, Mode, Outcome, Result, State, Store,
    Task, Trace, path,
};
use tempfile::TempDir;

use crate::integrity::check_tree;
use crate::{Engine, MergeInput, OperationInput};

const WORK: &str = "work";
/// Nothing may change these, and no operation has a use for them.
const GUARDED: [&str; 2] = [".git/hooks", ".git/info"];

/// The branch `ours` is checked out, and `theirs` is there. The objects are those of the batch.
pub struct Checkout<'a> {
    input: &'a MergeInput<'a>,
    task: &'a Task,
    /// Every link in the work tree ends within this.
    sandbox: TempDir,
    work: PathBuf,
    /// What lay around the work tree at the start.
    surroundings: Files,
}

/// Has `engine` carry out the task, and abort it if it stops.
pub fn perform(
    engine: &(impl Engine + ?Sized),
    input: &MergeInput,
    task: &Task,
    trace: &mut Trace,
) -> Result<Outcome, Failure> {
    let checkout = Checkout::create(input, task)?;
    let mut after = checkout.aftermath(engine.operate(&checkout.input(), trace))?;
    if matches!(after.ending, Ok(Ending::Stopped(_))) {
        after.aborted =
            checkout.after_abort(&after.state, || engine.abort(&checkout.input(), trace))?;
    }
    Ok(after.into_outcome(input.repo.store(), task, &input.labels())?)
}

impl<'a> Checkout<'a> {
    /// Unsupported if the engine could follow a link out of the scratch folder.
    pub fn create(input: &'a MergeInput, task: &'a Task) -> Result<Self, Failure> {
        let (store, start) = (input.repo.store(), &task.start);
        let depth = links::climb(store, input, task)?;
        let depth = depth.ok_or_else(|| Failure::Unsupported("link_leaves_the_checkout".into()))?;
        let sandbox = tempfile::tempdir_in(input.repo.path()).at(input.repo.path())?;
        let work = sandbox.path().join("up/".repeat(depth.saturating_sub(1))).join(WORK);
        let git = work.join(".git");
        refs::write_repository(&git, input, task)?;
        files::apply(store, &work, &store.changes(store.empty_tree(), start.files)?)?;
        index::write(store, &work, start)?;
        let checkout = Self { input, task, sandbox, work, surroundings: Default::default() };
        Ok(Self { surroundings: checkout.surroundings()?, ..checkout })
    }

    /// What the engine is asked.
    pub fn input(&self) -> OperationInput<'_> {
        OperationInput { merge: *self.input, operation: self.task.operation, checkout: &self.work }
    }

    /// The engine's failure is a part of it, since that must change nothing.
    pub fn aftermath(&self, ending: Result<Ending, Failure>) -> Result<Aftermath, Failure> {
        let ending = match ending {
            Ok(Ending::Refused(why)) => Ok(Ending::Refused(self.without_paths(&why))),
            Ok(ending) => Ok(ending),
            Err(Failure::Engine(why)) => Err(self.without_paths(&why)),
            Err(other) => return Err(other),
        };
        Ok(Aftermath { ending, state: self.state()?, aborted: None })
    }

    /// `None` if the engine has no abort, or declines it over unsaved work and changes nothing.
    pub fn after_abort(
        &self,
        stopped: &State,
        abort: impl FnOnce() -> Result<(), Failure>,
    ) -> Result<Option<State>, Failure> {
        let start = &self.task.start;
        let has_work =
            [start.index, start.files] != [self.input.repo.store().commit(start.head)?.tree; 2];
        match abort() {
            Ok(()) => self.state().map(Some),
            Err(Failure::Engine(_)) => {
                Ok(Some(self.state()?).filter(|it| it != stopped || !has_work))
            }
            Err(Failure::Unsupported(_)) => Ok(None),
            Err(other) => Err(other),
        }
    }

    fn state(&self) -> Result<State, Failure> {
        let store = self.input.repo.store();
        let state = self.read(store).map_err(|error| {
            let why = self.without_paths(&error.to_string());
            Failure::Engine(format!("left a broken checkout: {why}"))
        })?;
        let start = &self.task.start;
        for commits in [[start.head, state.head], [start.theirs, state.theirs]] {
            let [before, now] = store.trees_of(commits)?;
            check_tree(store, before, now)?;
        }
        check_tree(store, start.index, state.index)?;
        Ok(state)
    }

    fn read(&self, store: &Store) -> Result<State> {
        let git = self.work.join(".git");
        let (staged, stages) = index::read(store, &git)?;
        let mut on_disk = files::read(store, &self.work, Path::new(".git"))?;
        let conflicted =
            stages.iter().filter_map(|(path, it)| Some((path, it.ours.or(it.theirs)?)));
        for (path, entry) in staged.iter().map(|(path, it)| (path, *it)).chain(conflicted) {
            if entry.mode == Mode::Gitlink && path::below(&on_disk, path).next().is_none() {
                on_disk.entry(path.clone()).or_insert(entry);
            }
        }
        let [head, theirs] = ["HEAD", "refs/heads/theirs"].map(|name| refs::resolve(&git, name));
        let locks = ["index.lock", "HEAD.lock", "refs/heads/ours.lock", "refs/heads/theirs.lock"];
        let locks = locks.into_iter().filter(|name| git.join(name).exists()).map(BString::from);
        let [before, now] = [&self.surroundings, &self.surroundings()?];
        let escaped = before.keys().chain(now.keys()).filter(|it| before.get(*it) != now.get(*it));
        let state = State {
            head: head?,
            theirs: theirs?,
            index: store.write_tree(&staged)?,
            stages,
            files: store.write_tree(&on_disk)?,
            stash: refs::stash(&git)?,
            locks: locks.collect(),
            escaped: Vec::from_iter(BTreeSet::from_iter(escaped.cloned())),
        };
        store.trees_of([state.head, state.theirs])?;
        Ok(state)
    }

    fn surroundings(&self) -> Result<Files> {
        let (store, root) = (self.input.repo.store(), self.sandbox.path());
        let work = self.work.strip_prefix(root).expect("it was joined to it");
        let outside = files::read(store, root, work)?.into_iter();
        let mut all = Files::from_iter(outside.map(|(name, it)| (prefixed(b"beside", &name), it)));
        for folder in
            GUARDED.into_iter().filter(|it| fs::exists(self.work.join(it)).unwrap_or(true))
        {
            let found = files::read(store, &self.work.join(folder), Path::new(""))?.into_iter();
            all.extend(found.map(|(name, it)| (prefixed(folder.as_bytes(), &name), it)));
        }
        Ok(all)
    }

    fn without_paths(&self, text: &str) -> String {
        let repo = self.input.repo.path();
        let below_repo = Path::new("REPO").join(self.work.strip_prefix(repo).unwrap_or(&self.work));
        let paths = [self.work.as_path(), &below_repo];
        paths
            .iter()
            .fold(text.to_owned(), |text, path| text.replace(&*path.to_string_lossy(), WORK))
    }
}

fn prefixed(folder: &[u8], name: &[u8]) -> BString {
    [folder, b"/", name].concat().into()
}
