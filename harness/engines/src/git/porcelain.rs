//! Git's own commands, in a checkout.

use bstr::ByteSlice;
use mergeproof_core::{Conflicts, Ending, Failure, Operation, Outcome, Task};
use mergeproof_host::oracle::Git;
use mergeproof_host::process::{self, Output, tail};

use crate::checkout::Checkout;
use crate::{MergeInput, OperationInput};

/// One of these is there while an operation waits for the user.
const IN_PROGRESS: [&str; 4] = ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge"];

const NO_INDEX: [&str; 3] = ["could not write index", "unable to write", "Unable to write"];

/// The oracle's answer to a task. It is not aborted.
pub fn consult(git: &Git, input: &MergeInput, task: &Task) -> Result<Outcome, Failure> {
    let checkout = Checkout::create(input, task)?;
    let after = checkout.aftermath(operate(git, &checkout.input()))?;
    if let Err(cause) = after.ending {
        return Err(Failure::Engine(cause));
    }
    Ok(after.into_outcome(input.repo.store(), task, &input.labels())?)
}

/// What to tell Git, with the branch `ours` checked out.
pub fn arguments(operation: Operation) -> &'static [&'static str] {
    match operation {
        Operation::Merge => {
            &["merge", "--no-edit", "--no-stat", "--allow-unrelated-histories", "theirs"]
        }
        Operation::CherryPick => &["cherry-pick", "--keep-redundant-commits", "theirs"],
        Operation::Revert => &["revert", "--no-edit", "theirs"],
        Operation::Rebase => &["rebase", "ours", "theirs"],
        Operation::StashPop => &["stash", "pop"],
    }
}

pub fn operate(git: &Git, input: &OperationInput) -> Result<Ending, Failure> {
    let strategy = input.merge.options.strategy_options();
    if input.operation == Operation::StashPop && !strategy.is_empty() {
        return Err(Failure::Unsupported("stash_takes_no_strategy".into()));
    }
    let strategy = Vec::from_iter(strategy.iter().map(String::as_str));
    let ended = run(git, input, &[arguments(input.operation), &strategy].concat())?;
    let says = |words: &str| ended.stdout.lines().any(|line| line.starts_with_str(words));
    let is_open = IN_PROGRESS.iter().any(|name| input.checkout.join(".git").join(name).exists());
    // A revert of what is gone already has nothing to commit, and calls that a failure.
    let is_empty = input.operation == Operation::Revert
        && !says("CONFLICT")
        && (says("nothing") || says("no changes"));
    Ok(match ended.status.code() {
        None => return Err(failure(&ended)),
        Some(0) => Ending::Done,
        _ if is_empty => Ending::Done,
        // It may name conflicts, and then fail to record them.
        _ if NO_INDEX.iter().any(|it| ended.stderr.contains_str(it)) => {
            return Err(failure(&ended));
        }
        _ if is_open || says("CONFLICT") => Ending::Stopped(Conflicts::new()),
        _ if ended.stderr.contains_str("died of signal") => return Err(failure(&ended)),
        _ => Ending::Refused(tail(&ended.stderr).trim_end().to_owned()),
    })
}

pub fn abort(git: &Git, input: &OperationInput) -> Result<(), Failure> {
    if input.operation == Operation::StashPop {
        return Err(Failure::Unsupported("abort".into()));
    }
    let ended = run(git, input, &[arguments(input.operation)[0], "--abort"])?;
    if ended.status.success() { Ok(()) } else { Err(failure(&ended)) }
}

fn run(git: &Git, input: &OperationInput, args: &[&str]) -> Result<Output, Failure> {
    let mut command = process::isolated(git.bin());
    command.current_dir(input.checkout).args(args);
    command.env("GIT_CONFIG_NOSYSTEM", "1").env("GIT_ATTR_NOSYSTEM", "1");
    Ok(process::run(&mut command, b"", input.merge.timeout)?)
}

fn failure(ended: &Output) -> Failure {
    Failure::Engine(format!("git ended with {}: {}", ended.status, tail(&ended.stderr)))
}
