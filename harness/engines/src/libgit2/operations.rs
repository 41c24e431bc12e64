//! libgit2's calls in a checkout. It leaves the commit of a merge, a pick or a revert to its caller.

use git2::build::CheckoutBuilder;
use git2::{
    CherrypickOptions, Commit, Error, ErrorCode, MergeOptions, RebaseOptions, Repository,
    RevertOptions, Signature,
};
use mergeproof_core::{Conflicts, Ending, Failure, Operation};

use super::{oid, options, setup};
use crate::OperationInput;

pub fn operate(input: &OperationInput) -> Result<Ending, Failure> {
    let (mut repo, options) = (open(input)?, options::of_trees(input.merge.options)?);
    if input.operation == Operation::StashPop && input.merge.options != Default::default() {
        return Err(Failure::Unsupported("stash_takes_no_settings".into()));
    }
    let ending = match input.operation {
        Operation::Merge => merge(&repo, input, options),
        Operation::CherryPick | Operation::Revert => pick(&repo, input, options),
        Operation::Rebase => rebase(&repo, options),
        Operation::StashPop => {
            repo.stash_pop(0, None).and_then(|()| unless_conflicted(&repo, || Ok(())))
        }
    };
    ending.or_else(|error| match is_refusal(&error) {
        true => Ok(Ending::Refused(error.message().to_owned())),
        false => Err(failure(error)),
    })
}

/// Only a rebase has an abort.
pub fn abort(input: &OperationInput) -> Result<(), Failure> {
    if input.operation != Operation::Rebase {
        return Err(Failure::Unsupported("abort".into()));
    }
    open(input)?.open_rebase(None).and_then(|mut rebase| rebase.abort()).map_err(failure)
}

/// With none of the user's settings.
fn open(input: &OperationInput) -> Result<Repository, Failure> {
    let repo = Repository::open(input.checkout).map_err(setup)?;
    repo.set_config(&git2::Config::open(&repo.path().join("config")).map_err(setup)?)
        .map_err(setup)?;
    Ok(repo)
}

fn merge(
    repo: &Repository,
    input: &OperationInput,
    mut options: MergeOptions,
) -> Result<Ending, Error> {
    let theirs = repo.find_commit(oid(input.merge.theirs))?;
    let annotated = repo.find_annotated_commit(theirs.id())?;
    let (analysis, _) = repo.merge_analysis(&[&annotated])?;
    if analysis.is_fast_forward() {
        repo.checkout_tree(theirs.as_object(), Some(CheckoutBuilder::new().safe()))?;
        repo.head()?.set_target(theirs.id(), "fast-forward")?;
    }
    if analysis.is_fast_forward() || analysis.is_up_to_date() {
        return Ok(Ending::Done);
    }
    repo.merge(&[&annotated], Some(&mut options), None)?;
    unless_conflicted(repo, || commit(repo, &repo.signature()?, "merge\n", Some(&theirs)))
}

fn pick(repo: &Repository, input: &OperationInput, options: MergeOptions) -> Result<Ending, Error> {
    let theirs = repo.find_commit(oid(input.merge.theirs))?;
    let author = if input.operation == Operation::Revert {
        repo.revert(&theirs, Some(RevertOptions::new().merge_opts(options)))?;
        repo.signature()?
    } else {
        repo.cherrypick(&theirs, Some(CherrypickOptions::new().merge_opts(options)))?;
        theirs.author().to_owned()
    };
    unless_conflicted(repo, || commit(repo, &author, &repo.message()?, None))
}

fn rebase(repo: &Repository, options: MergeOptions) -> Result<Ending, Error> {
    let [ours, theirs] = ["refs/heads/ours", "refs/heads/theirs"]
        .map(|name| repo.reference_to_annotated_commit(&repo.find_reference(name)?));
    let mut rebase = repo.rebase(
        Some(&theirs?),
        Some(&ours?),
        None,
        Some(RebaseOptions::new().merge_options(options)),
    )?;
    while let Some(picked) = rebase.next() {
        match picked {
            Err(error) if !is_refusal(&error) => return Err(error),
            Ok(_) if !repo.index()?.has_conflicts() => {}
            _ => return Ok(Ending::Stopped(Conflicts::new())),
        }
        match rebase.commit(None, &repo.signature()?, None) {
            Err(error) if error.code() != ErrorCode::Applied => return Err(error),
            _ => {}
        }
    }
    rebase.finish(None).map(|()| Ending::Done)
}

fn unless_conflicted(
    repo: &Repository,
    finish: impl FnOnce() -> Result<(), Error>,
) -> Result<Ending, Error> {
    match repo.index()?.has_conflicts() {
        true => Ok(Ending::Stopped(Conflicts::new())),
        false => finish().map(|()| Ending::Done),
    }
}

fn commit(
    repo: &Repository,
    author: &Signature,
    message: &str,
    merged: Option<&Commit>,
) -> Result<(), Error> {
    let (tree, head) =
        (repo.find_tree(repo.index()?.write_tree()?)?, repo.head()?.peel_to_commit()?);
    let parents = Vec::from_iter([&head].into_iter().chain(merged));
    repo.commit(Some("HEAD"), author, &repo.signature()?, message, &tree, &parents)?;
    repo.cleanup_state()
}

/// A rebase declines a dirty work tree with no code of its own.
fn is_refusal(error: &Error) -> bool {
    matches!(error.code(), ErrorCode::Conflict | ErrorCode::Uncommitted)
        || error.message().contains("changes exist in")
}

fn failure(error: Error) -> Failure {
    Failure::Engine(error.message().to_owned())
}
