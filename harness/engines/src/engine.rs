//! What an engine is asked, and what it answers.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use mergeproof_core::{
    Ending, Failure, Files, Identity, MergeOptions, ObjectId, Operation, Outcome, Repo, Task, Trace,
};
use mergeproof_host::cutoff;
use mergeproof_host::oracle::Request;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Script, checkout};

/// A merge engine. Several threads call it at once.
pub trait Engine: Send + Sync {
    /// What rows, test names and known bugs call it.
    fn identity(&self) -> Identity;

    /// Merges `input.theirs` into `input.ours`. The outcome's objects must be readable through
    /// `input.repo.store()`: write them there, or to the repository on disk.
    fn merge(&self, input: &MergeInput, trace: &mut Trace) -> Result<Outcome, Failure>;

    /// Cases that need more than this are unsupported, and never reach [`Engine::merge`].
    fn capabilities(&self) -> Capabilities {
        Capabilities::default()
    }

    /// POSIX shell for the script of a finding, which repeats it without mergeproof.
    ///
    /// It defines the function `attempt`. That runs beside a bare `repo.git` with the branches
    /// `ours` and `theirs`, and sets `ending` to `done` or `stopped` unless the engine fails. After
    /// a plain merge it lists the result, as in `list_tree "$id" >files`. If `$operation` is set it
    /// does that in the checkout `work`, and the function `abort` takes it back.
    fn shell_recipe(&self) -> Option<String> {
        None
    }

    /// Merges several inputs of one repository, in order. For engines with a cheaper way than
    /// one at a time.
    fn merge_all(&self, inputs: &[MergeInput]) -> Vec<Attempt> {
        let attempt = |input| Attempt::timed(|trace| self.merge(input, trace));
        inputs.iter().map(attempt).collect()
    }

    /// Carries out an operation in a checkout, as a user's command would, commits included. What it
    /// leaves there is its result. It is called for the operations that the capabilities name.
    fn operate(&self, _input: &OperationInput, _trace: &mut Trace) -> Result<Ending, Failure> {
        Err(Failure::Unsupported("operations".into()))
    }

    /// Takes back an operation that has just stopped in this checkout.
    fn abort(&self, _input: &OperationInput, _trace: &mut Trace) -> Result<(), Failure> {
        Err(Failure::Unsupported("abort".into()))
    }

    /// For an engine whose checkouts are not Git's.
    #[doc(hidden)]
    fn perform(
        &self,
        input: &MergeInput,
        task: &Task,
        trace: &mut Trace,
    ) -> Result<Outcome, Failure> {
        checkout::perform(self, input, task, trace)
    }
}

/// One operation in a checkout.
#[derive(Clone, Copy)]
pub struct OperationInput<'a> {
    /// The two commits and the settings.
    pub merge: MergeInput<'a>,
    /// What to do with theirs.
    pub operation: Operation,
    /// The top of a work tree with a `.git`. The branch `ours` is checked out, and `theirs` is
    /// there. For a stash, its newest entry is the one to pop.
    pub checkout: &'a Path,
}

/// One directional merge.
#[derive(Clone, Copy)]
pub struct MergeInput<'a> {
    /// Holds both commits, on disk too. It is thrown away after the run.
    pub repo: &'a Repo,
    /// The commit that is checked out.
    pub ours: ObjectId,
    /// The commit to merge into it.
    pub theirs: ObjectId,
    /// The best common ancestors; none for unrelated histories.
    pub bases: &'a [ObjectId],
    /// The case's settings.
    pub options: MergeOptions,
    /// The scenario's script, with the commits that it names.
    pub script: Option<(&'a Script, &'a BTreeMap<String, ObjectId>)>,
    /// The merge is stopped after this long, which makes its row wrong.
    pub timeout: Duration,
}

impl MergeInput<'_> {
    /// What to call ours and theirs in conflict markers and in displaced names (`path~LABEL`).
    /// The judge recognises these labels.
    pub fn labels(&self) -> [String; 2] {
        [self.ours, self.theirs].map(|id| id.to_string())
    }

    /// Our side's `.gitattributes` files that apply to a path at which the sides differ.
    /// `git merge` would read them from the checkout.
    pub fn attribute_files(&self) -> mergeproof_core::Result<Files> {
        let store = self.repo.store();
        mergeproof_core::attributes::in_effect(store, store.trees_of([self.ours, self.theirs])?)
    }

    pub(crate) fn request(&self) -> Request {
        Request { ours: self.ours, theirs: self.theirs, options: self.options }
    }

    /// A reason must read the same on every run, or no known bug could match it.
    pub(crate) fn without_repo_path(&self, mut failure: Failure) -> Failure {
        if let Failure::Engine(why)
        | Failure::Unsupported(why)
        | Failure::Setup(why)
        | Failure::Harness(why) = &mut failure
        {
            *why = why.replace(&*self.repo.path().to_string_lossy(), "REPO");
        }
        failure
    }
}

/// Everything that came of asking for one merge.
#[derive(Clone, Debug)]
pub struct Attempt {
    /// The outcome, or why there is none.
    pub result: Result<Outcome, Failure>,
    /// What the adapter saw on the way.
    pub trace: Trace,
    /// How long the merge took.
    pub elapsed: Duration,
}

impl Attempt {
    /// Runs `merge`. A panic in it is the engine's failure.
    pub fn timed(merge: impl FnOnce(&mut Trace) -> Result<Outcome, Failure>) -> Self {
        let started = std::time::Instant::now();
        let mut trace = Trace::default();
        let result = unless_it_panics(|| unless_called_off(|| merge(&mut trace)));
        Self { result, trace, elapsed: started.elapsed() }
    }
}

pub(crate) fn unless_it_panics<T>(call: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(call)).unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str);
        let message = message.or(panic.downcast_ref::<&str>().copied());
        Err(Failure::Engine(format!("panicked: {}", message.unwrap_or(""))))
    })
}

/// What an adapter makes of a child that we stopped is no verdict.
fn unless_called_off(merge: impl FnOnce() -> Result<Outcome, Failure>) -> Result<Outcome, Failure> {
    let check = || if cutoff::has_passed() { Err(Failure::Skipped) } else { Ok(()) };
    check()?;
    let result = merge();
    check().and(result)
}

impl From<Result<Outcome, Failure>> for Attempt {
    fn from(result: Result<Outcome, Failure>) -> Self {
        Self { result, trace: Trace::default(), elapsed: Duration::ZERO }
    }
}

/// What an engine can be asked. Other cases are `engine-unsupported` without running it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Capabilities {
    /// It takes submodule entries.
    pub gitlinks: bool,
    /// It takes criss-cross histories.
    pub several_merge_bases: bool,
    /// It takes commits with no common ancestor.
    pub unrelated_histories: bool,
    /// It takes SHA-256 repositories.
    pub sha256: bool,
    /// It acts out scripts, and through them reaches graphs that it cannot take as they are.
    pub scripts: bool,
    /// It merges by syntax and may lay text out anew, so the judge reads more than lines.
    pub reformats: bool,
    /// The adapter fills in `Trace::idempotent`. Otherwise the runner merges a second time.
    pub checks_idempotence: bool,
    /// It reads the attribute `merge`, so it must not blend a file that is `-merge` or `binary`.
    pub attributes: bool,
    /// It reads the attribute `conflict-marker-size`.
    pub marker_size: bool,
    /// It takes `merge.renormalize`, and then reads the attributes `text` and `eol`.
    pub renormalize: bool,
    /// It takes `merge.conflictStyle`.
    pub conflict_style: bool,
    /// It takes `merge.renames`, `merge.renameLimit` and `merge.renameThreshold`.
    pub rename_settings: bool,
    /// It takes `merge.favor`.
    pub favor: bool,
    /// It takes `merge.whitespace`.
    pub whitespace: bool,
    /// It merges in a checkout.
    pub worktree: bool,
    /// It picks a commit there.
    pub cherry_pick: bool,
    /// It reverts one.
    pub revert: bool,
    /// It rebases a branch.
    pub rebase: bool,
    /// It pops a stash.
    pub stash_pop: bool,
    /// Its checkouts can hold staged work.
    pub index: bool,
    /// It merges nowhere else, so plain merges get a checkout too.
    pub needs_checkout: bool,
}

impl Capabilities {
    /// Whether it can be asked this in a checkout.
    pub fn has(&self, operation: Operation) -> bool {
        self.lacks(operation).is_none()
    }

    /// The name of the capability that this needs, if it is missing.
    pub fn lacks(&self, operation: Operation) -> Option<&'static str> {
        let (name, is_there) = match operation {
            Operation::Merge => ("worktree", self.worktree || self.needs_checkout),
            Operation::CherryPick => ("cherry_pick", self.cherry_pick),
            Operation::Revert => ("revert", self.revert),
            Operation::Rebase => ("rebase", self.rebase),
            Operation::StashPop => ("stash_pop", self.stash_pop),
        };
        (!is_there).then_some(name)
    }
}

impl Default for Capabilities {
    fn default() -> Self {
        Self {
            gitlinks: true,
            several_merge_bases: true,
            unrelated_histories: true,
            sha256: false,
            scripts: false,
            reformats: false,
            checks_idempotence: false,
            attributes: true,
            marker_size: false,
            renormalize: false,
            conflict_style: false,
            rename_settings: false,
            favor: false,
            whitespace: false,
            worktree: false,
            cherry_pick: false,
            revert: false,
            rebase: false,
            stash_pop: false,
            index: true,
            needs_checkout: false,
        }
    }
}
