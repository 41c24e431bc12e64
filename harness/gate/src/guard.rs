//! What merging a branch would undo.

use mergeproof_core::{Error, ObjectId, Result, Store, path};
use mergeproof_host::repository::UserRepository;

use crate::detection::change::File;
use crate::history::cache::HistoryCache;
use crate::history::timeline::Timeline;
use crate::history::{DEEPEN, FETCH, merge};
use crate::options::{Messages, Options};
use crate::output::describe::aim_at;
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
        let Some(before) = options.before.filter(|before| *before != head) else {
            return Ok(Report { nothing_to_do: true, ..Report::default() });
        };
        // The target itself was rewritten, or the branch was emptied.
        let commits = if base == head { &history.fork(before, head)?.theirs[..] } else { &[] };
        return review(&history, [base, head], commits, history.tree(base)?, options);
    }
    if fork.bases == [base] {
        return review(&history, [base, head], &fork.theirs, history.tree(head)?, options);
    }
    let merged = match merge::merge(repository, base, head) {
        Ok(merged) => merged,
        Err(error) => return lacking_for_merge(&history, [base, head], &fork.bases)?.ok_or(error),
    };
    let history = HistoryCache::new(merged.repo.store(), repository.shallow());
    let mut report = review(&history, [base, head], &fork.theirs, merged.tree, options)?;
    // A conflict hides nothing in the other files.
    let is_open = |File { path, target_path, .. }: &File| {
        [path, target_path].iter().any(|it| merged.conflicts.contains(*it))
    };
    report.findings.retain(|finding| !is_open(&finding.loss.file));
    if !merged.conflicts.is_empty() {
        let paths =
            Vec::from_iter(merged.conflicts.iter().take(10).map(|name| path::display(name)));
        report.unanswered.push(format!(
            "the merge conflicts in {}, so there is no result to measure there; resolve that first",
            paths.join(", ")
        ));
    }
    Ok(report)
}

fn review(
    history: &HistoryCache,
    [base, head]: [ObjectId; 2],
    commits: &[ObjectId],
    merged: ObjectId,
    options: &Options,
) -> Result<Report> {
    let answer = || {
        let config = match Config::of(history.store, history.tree(base)?) {
            // A change that mends the file is held to no exceptions, its own least of all.
            Err(Error::Input { .. }) if Config::of(history.store, merged).is_ok() => {
                Config::default()
            }
            config => config?,
        };
        let review = Review::new(history, &config, options, commits);
        let mut report = review.of_change(&Timeline::new(history, base), 0, merged)?;
        if let Some(before) = options.before {
            report.absorb_new(review.of_rewrite([base, head, before], merged)?);
        }
        for finding in report.findings.iter_mut().chain(&mut report.excused) {
            aim_at(history, finding, history.tree(head)?)?;
        }
        report.findings.sort_by_key(|finding| !finding.blocking);
        Ok(report)
    };
    Report::or_unanswered(answer(), history)
}

/// A report of the files that Git's merge may need and a partial clone lacks, if there are any.
fn lacking_for_merge(
    history: &HistoryCache,
    sides: [ObjectId; 2],
    bases: &[ObjectId],
) -> Result<Option<Report>> {
    for (base, side) in bases.iter().flat_map(|base| sides.map(|side| (*base, side))) {
        let deltas = history.deltas(history.tree(base)?, history.tree(side)?)?;
        history.want(deltas.iter().flat_map(|delta| [delta.before, delta.after]).flatten());
    }
    for side in sides {
        let files = history.store.files(history.tree(side)?)?.into_iter();
        history.want(
            files.filter(|(at, _)| path::file_name(at) == ".gitattributes").map(|(_, entry)| entry),
        );
    }
    let missing = history.missing()?;
    let why = missing.first().map(|id| format!("{}; {FETCH}", Error::MissingObject(*id)));
    Ok(why.map(|why| Report { unanswered: vec![why], missing, ..Report::default() }))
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
    let mut report = Review::new(history, &Config::default(), options, commits).of_change(
        &Timeline::new(history, target),
        0,
        merged,
    )?;
    report.unanswered.pop().map_or(Ok(report.findings), |why| Err(Error::Refused(why)))
}
