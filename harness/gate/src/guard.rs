//! What merging a branch would undo.

use mergeproof_core::{Error, ObjectId, Result, Store};
use mergeproof_host::repository::UserRepository;

use crate::history::cache::HistoryCache;
use crate::history::timeline::Timeline;
use crate::history::{DEEPEN, merge};
use crate::options::{Messages, Options};
use crate::output::report::{LostWork, Report};
use crate::policy::config::Config;
use crate::review::Review;

/// What merging `head` into `base` would undo of `base`'s work.
pub fn guard(
    repository: &UserRepository,
    base: ObjectId,
    head: ObjectId,
    options: &Options,
) -> Result<Report> {
    let store = Store::reading(repository.objects(), repository.hash());
    let history = HistoryCache::new(&store, repository.shallow());
    let fork = history.fork(base, head)?;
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
    let config = Config::of(&store, history.commit(base)?.tree)?;
    let review = |history: &HistoryCache, merged| {
        let review = Review { history, config: &config, options, commits: &fork.theirs };
        review.of_tree(&Timeline::new(history, base), 0, merged)
    };
    let mut report = if fork.bases == [base] {
        review(&history, history.commit(head)?.tree)?
    } else {
        let merged = merge::merge(repository, base, head)?;
        review(&HistoryCache::new(merged.repo.store(), repository.shallow()), merged.tree)?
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
) -> Result<Vec<LostWork>> {
    let history = &HistoryCache::new(store, &[]);
    let options = &Options { messages: Messages::Ignored, ..Options::default() };
    let commits = &history.fork(target, head)?.theirs;
    let review = Review { history, config: &Config::default(), options, commits };
    let mut report = review.of_tree(&Timeline::new(history, target), 0, merged)?;
    report.unanswered.pop().map_or(Ok(report.findings), |why| Err(Error::Refused(why)))
}
