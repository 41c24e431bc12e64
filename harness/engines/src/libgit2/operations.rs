//! libgit2's calls in a checkout. Its caller commits a merge, a pick or a revert.
//!
//! Scripts hold this file too, so it uses nothing but `git2`.

use git2::build::CheckoutBuilder;
use git2::{
    CherrypickOptions, Commit, Error, ErrorCode, MergeOptions, RebaseOptions, Repository,
    RevertOptions, Signature,
};

pub enum Ending {
    Done,
    Stopped,
    Refused(String),
}

pub fn operate(
    repo: &mut Repository,
    operation: &str,
    options: MergeOptions,
) -> Result<Ending, Error> {
    let ending = match operation {
        "merge" => merge(repo, options),
        "rebase" => rebase(repo, options),
        "stash-pop" => repo.stash_pop(0, None).and_then(|()| unless_conflicted(repo, || Ok(()))),
        _ => pick(repo, operation, options),
    };
    match ending {
        Err(error) if is_refusal(&error) => Ok(Ending::Refused(error.message().to_owned())),
        ending => ending,
    }
}

/// Only a rebase has an abort.
pub fn abort(repo: &Repository) -> Result<(), Error> {
    repo.open_rebase(None)?.abort()
}

fn theirs(repo: &Repository) -> Result<Commit<'_>, Error> {
    repo.find_reference("refs/heads/theirs")?.peel_to_commit()
}

fn merge(repo: &Repository, mut options: MergeOptions) -> Result<Ending, Error> {
    let theirs = theirs(repo)?;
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

fn pick(repo: &Repository, operation: &str, options: MergeOptions) -> Result<Ending, Error> {
    let theirs = theirs(repo)?;
    let author = if operation == "revert" {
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
            _ => return Ok(Ending::Stopped),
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
        true => Ok(Ending::Stopped),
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

/// A rebase declines a dirty work tree with no code of its own, and a checkout that breaks off at a
/// file has the code of one that declines.
fn is_refusal(error: &Error) -> bool {
    let has_the_code = matches!(error.code(), ErrorCode::Conflict | ErrorCode::Uncommitted);
    has_the_code && !error.message().starts_with("could not merge")
        || error.message().contains("changes exist in")
}
