//! Which of a change's commits undo the work, and who wrote them when.

use bstr::BString;
use mergeproof_core::Result;

use super::{Cause, Signals};
use crate::detection::change::LineChanges;
use crate::detection::undo::Undone;
use crate::detection::work::Work;
use crate::history::cache::HistoryCache;
use crate::history::delta::delta_at;
use crate::policy::messages::{ChangeMessages, Message};

pub struct Culprits<'a> {
    /// None if a merge did it.
    pub commits: Vec<&'a Message>,
    /// Those, and the texts that speak for the whole change or for the merge.
    pub speakers: Vec<&'a Message>,
    /// The name and the time of each.
    pub authors: Vec<(BString, i64)>,
}

impl<'a> Culprits<'a> {
    pub fn of(
        history: &HistoryCache,
        messages: &'a ChangeMessages,
        cause: Cause,
        undone: &'a Undone,
        works: &[Work],
    ) -> Result<Self> {
        let (file, [lost, returned]) = (&undone.file, undone.keys(works));
        let touching =
            messages.about(file).filter(|it| it.scope.is_some() && cause == Cause::Change);
        let (touching, mut commits) = (Vec::from_iter(touching), Vec::new());
        for &message in &touching {
            let deltas = [&file.path, &file.target_path]
                .map(|path| delta_at(message.scope.as_deref()?, path));
            let lines = LineChanges::of(history, deltas.into_iter().flatten())?;
            if !lines.removed.is_disjoint(&lost) || !lines.added.is_disjoint(&returned) {
                commits.push(message);
            }
        }
        if commits.is_empty() && !undone.of(works).any(|undo| undo.detector.blames_merge()) {
            commits = touching;
        }
        let speakers = match cause {
            Cause::Merge(id) => Vec::from_iter(messages.of_commit(id)),
            _ => Vec::from_iter(messages.for_the_whole().chain(commits.iter().copied())),
        };
        let doers = if commits.is_empty() { &speakers } else { &commits };
        let authors = doers.iter().filter_map(|it| it.commit).map(|id| history.store.author(id));
        Ok(Self { authors: authors.collect::<Result<_>>()?, commits, speakers })
    }

    pub fn include(&self, author: &BString) -> bool {
        self.authors.iter().any(|(name, _)| name == author)
    }

    pub fn measure(
        &self,
        history: &HistoryCache,
        works: &[Work],
        signals: &mut Signals,
    ) -> Result<()> {
        // A merge is always younger than what it merges.
        let written =
            self.authors.iter().map(|(_, time)| *time).min().filter(|_| !self.commits.is_empty());
        signals.same_author = true;
        for work in works {
            let (name, time) = history.store.author(work.id)?;
            signals.same_author &= self.include(&name);
            signals.authored_before |= written.is_some_and(|written| written < time);
        }
        Ok(())
    }
}
