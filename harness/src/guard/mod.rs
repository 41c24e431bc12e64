//! The gate against changes that silently undo the target branch.
//!
//! A merge can be correct as a merge and still lose the target's work, because the branch carried
//! stale content. [`guard`] asks that before a merge and [`audit`] after it. Both compare a result
//! with its target (`change`), search each changed file's history for what is taken back (`undo`),
//! and then decide whether that is declared, worth a note or likely an accident (`review`).

mod align;
mod audit;
mod change;
mod config;
mod declare;
mod describe;
mod finding;
mod fork;
pub mod format;
mod hunks;
mod lines;
mod lock;
mod merge;
mod origin;
mod past;
mod renames;
mod repair;
mod restore;
mod review;
mod said;
mod shares;
mod target;
mod timeline;
mod trace;
mod undo;
mod unmeant;
mod weigh;

pub use audit::audit;
pub use finding::{Aftermath, Detector, Evidence, Excerpt, Finding, Report, UndoneCommit};

use self::config::Config;
use self::past::Past;
use self::review::Review;
use self::timeline::Timeline;
use crate::model::{ObjectId, Store};
use crate::oracle::repository::UserRepository;
use crate::{Error, Result};

const DEEPEN: &str = "run `git fetch --unshallow`, or check out with `fetch-depth: 0`";

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The pull request's title.
    pub title: String,
    /// The pull request's description.
    pub body: String,
    pub messages: Messages,
    /// How many changes to each file to search, however old. By default age decides.
    pub history_window: Option<usize>,
}

/// Whether what people wrote about a change may excuse it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Messages {
    #[default]
    Heeded,
    Ignored,
}

/// What merging `head` into `base` would undo of `base`'s work.
pub fn guard(
    repository: &UserRepository,
    base: ObjectId,
    head: ObjectId,
    options: &Options,
) -> Result<Report> {
    let store = Store::reading(repository.objects(), repository.hash());
    let past = Past::new(&store, repository.shallow());
    let fork = past.fork(base, head)?;
    if fork.bases.is_empty() {
        let advice = match repository.shallow().is_empty() {
            true => String::new(),
            false => format!(" in this shallow clone: {DEEPEN}"),
        };
        return Err(Error::Refused(format!("{base} and {head} have no merge base{advice}")));
    }
    if fork.theirs.is_empty() {
        return Ok(Report { nothing_to_do: true, ..Report::default() });
    }
    let config = Config::of(&store, past.commit(base)?.tree)?;
    let review = |past: &Past, merged| {
        let review = Review { past, config: &config, options, commits: &fork.theirs };
        review.of_tree(&Timeline::new(past, base), 0, merged)
    };
    let mut report = if fork.bases == [base] {
        review(&past, past.commit(head)?.tree)?
    } else {
        let merged = merge::merge(repository, base, head)?;
        review(&Past::new(merged.repo.store(), repository.shallow()), merged.tree)?
    };
    report.findings.sort_by_key(|finding| !finding.blocking);
    Ok(report)
}

/// What `merged`, a tree that merges the commit `head` into the commit `target`, undoes of
/// `target`'s work. No message and no config file excuses anything.
pub fn undone_work(
    store: &Store,
    target: ObjectId,
    head: ObjectId,
    merged: ObjectId,
) -> Result<Vec<Finding>> {
    let past = &Past::new(store, &[]);
    let options = &Options { messages: Messages::Ignored, ..Options::default() };
    let commits = &past.fork(target, head)?.theirs;
    let review = Review { past, config: &Config::default(), options, commits };
    let mut report = review.of_tree(&Timeline::new(past, target), 0, merged)?;
    report.unanswered.pop().map_or(Ok(report.findings), |why| Err(Error::Refused(why)))
}
