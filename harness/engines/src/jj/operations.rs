//! jj's commands in a checkout that it shares with Git.
//!
//! Unsaved work is a commit of its own to jj, and stays behind when the working copy moves on. A
//! conflict does not stop jj, so the working copy goes to the first commit that has one.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use bstr::ByteSlice;
use mergeproof_core::{
    Aftermath, BString, Changes, ConflictView, Ending, Failure, IoContext, Mode, ObjectId,
    Operation, Outcome, Stages, Task,
};
use mergeproof_host::process;

use super::{Jj, NOT_UTF8, SETTINGS, has_markup, stages_of};
use crate::checkout::Checkout;
use crate::{MergeInput, OperationInput};

const IDS: &str = r#"commit_id ++ "\n""#;

/// The tree and the conflicts of the commit at which the working copy stands.
type Stop = (ObjectId, BTreeMap<BString, Stages>);

struct Session<'a> {
    jj: &'a Jj,
    input: OperationInput<'a>,
    home: &'a Path,
}

pub fn perform(jj: &Jj, input: &MergeInput, task: &Task) -> Result<Outcome, Failure> {
    let store = input.repo.store();
    let sides = store.differences(&task.trees(store, input.bases)?)?.into_iter();
    if sides.flat_map(|at| at.entries).flatten().any(|it| it.mode == Mode::Gitlink) {
        return Err(Failure::Unsupported("gitlinks".into()));
    }
    let (checkout, home) =
        (Checkout::create(input, task)?, tempfile::tempdir_in(input.repo.path()));
    let home = home.at(input.repo.path())?;
    fs::write(home.path().join("settings.toml"), SETTINGS).at(home.path())?;
    let session = Session { jj, input: checkout.input(), home: home.path() };
    session.run(&["git", "init", "--git-repo", "."])?;
    let before = session.run(&["op", "log", "--no-graph", "--limit", "1", "--template", "id"])?;

    let stop = session.operate();
    let ending = |stop: &Option<Stop>| match stop {
        None => Ending::Done,
        Some((_, stages)) => {
            Ending::Stopped(stages.keys().map(|it| (it.clone(), vec!["conflict".into()])).collect())
        }
    };
    let mut after = checkout.aftermath(stop.as_ref().map(ending).map_err(Failure::clone))?;
    let stopped = after.state.clone();
    after.state.stash = session.commits("heads(all()) ~ @")?;
    if let Ok(Some(stop)) = stop {
        show_as_git_would(input, task, &mut after, stop)?;
        after.aborted = checkout
            .after_abort(&stopped, || session.run(&["op", "restore", &before]).map(drop))?;
    }
    let settled = Some(&mut after.state).filter(|it| it.stages.is_empty());
    for state in settled.into_iter().chain(&mut after.aborted) {
        // jj writes Git's index only for Git's sake.
        (state.index, state.files) =
            (store.commit(state.head)?.tree, without_own_files(input, state.files)?);
    }
    let outcome = after.into_outcome(store, task, &input.labels())?;
    Ok(match input.bases.len() > 1 && !outcome.is_clean() {
        true => Outcome { view: ConflictView::Unavailable, stages: BTreeMap::new(), ..outcome },
        false => outcome,
    })
}

/// jj records a conflict's files and no index, and writes a note where it has no markers.
fn show_as_git_would(
    input: &MergeInput,
    task: &Task,
    after: &mut Aftermath,
    (recorded, stages): Stop,
) -> Result<(), Failure> {
    let (store, state) = (input.repo.store(), &mut after.state);
    let notes = stages.keys().filter(|path| !has_markup(&stages, path));
    let mut removed = Changes::new();
    for path in notes {
        let above = mergeproof_core::path::ancestors(path).map(BString::from);
        removed.extend(above.chain([path.clone()]).map(|it| (it, None)));
    }
    state.files = without_own_files(input, store.edit_tree(state.files, &removed)?)?;
    // What is left of the unsaved work is ignored, unless jj recorded the same.
    let mut ignored = store.changes(task.start.files, task.ours(store)?)?;
    ignored.retain(|path, saved| {
        saved.is_none() && store.entry(recorded, path).is_ok_and(|it| it.is_none())
    });
    (state.index, state.stages) = (store.edit_tree(state.files, &ignored)?, stages);
    Ok(())
}

fn without_own_files(input: &MergeInput, files: ObjectId) -> mergeproof_core::Result<ObjectId> {
    let store = input.repo.store();
    let own = store.files(files)?.into_keys().filter(|path| path.starts_with(b".jj/"));
    store.edit_tree(files, &own.map(|path| (path, None)).collect())
}

impl Session<'_> {
    fn operate(&self) -> Result<Option<Stop>, Failure> {
        let tip = match self.input.operation {
            Operation::Rebase => self
                .run(&["rebase", "--branch", "theirs", "--onto", "ours"])
                .map(|_| "theirs".into())?,
            Operation::CherryPick => self.made_by(&["duplicate", "theirs", "--onto", "ours"])?,
            Operation::Revert => {
                self.made_by(&["revert", "--revision", "theirs", "--onto", "ours"])?
            }
            _ if self.input.merge.ours == self.input.merge.theirs => "ours".into(),
            _ => self.made_by(&["new", "--no-edit", "ours", "theirs"])?,
        };
        let Some(first) = self.commits(&format!("roots(conflicts() & ours..{tip})"))?.pop() else {
            return self.run(&["new", &format!("heads({tip} | ours)")]).map(|_| None);
        };
        self.run(&["edit", &first.to_string()])?;
        Ok(Some(stages_of(self.input.merge.repo.store(), first)?))
    }

    /// The commit that a command makes.
    fn made_by(&self, args: &[&str]) -> Result<String, Failure> {
        let before = self.commits("all()")?;
        self.run(args)?;
        let made = self.commits("all()")?.into_iter().find(|it| !before.contains(it));
        made.map(|it| it.to_string())
            .ok_or_else(|| Failure::Engine(format!("`jj {}` made no commit", args[0])))
    }

    fn commits(&self, revset: &str) -> Result<Vec<ObjectId>, Failure> {
        let listed = self.run(&["log", "--no-graph", "--revisions", revset, "--template", IDS])?;
        Ok(listed.lines().filter_map(|hex| ObjectId::from_hex(hex.as_bytes()).ok()).collect())
    }

    fn run(&self, args: &[&str]) -> Result<String, Failure> {
        let mut command = self.jj.command(self.home);
        let ended = process::run(
            command.current_dir(self.input.checkout).args(args),
            b"",
            self.input.merge.timeout,
        )?;
        match ended.status.success() {
            _ if ended.stderr.contains_str(NOT_UTF8) => {
                Err(Failure::Unsupported("path_not_utf8".into()))
            }
            true => Ok(ended.stdout.to_str_lossy().into()),
            false => Err(Failure::Engine(super::complaint(self.home, &ended))),
        }
    }
}
