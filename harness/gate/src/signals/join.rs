//! How the two lines of history that a merge or a rebase joins are related.

use bstr::ByteSlice;
use foldhash::HashSet;
use mergeproof_core::{ObjectId, Result};

use crate::detection::work::Work;
use crate::history::cache::HistoryCache;
use crate::history::target::DAY;
use crate::policy::declare::{subject, without_number};
use crate::policy::messages::ChangeMessages;

/// Lines that are further apart count as that far.
const FARTHEST: usize = 2000;

#[derive(Default)]
pub struct Join {
    pub days_apart: usize,
    pub earlier_merges: usize,
    /// The commits that only the other line has, with their subjects.
    others: Vec<ObjectId>,
    subjects: HashSet<String>,
}

impl Join {
    /// `head` is a merge of `tip` with the other line, or that line's own tip.
    pub fn of(history: &HistoryCache, tip: ObjectId, head: ObjectId, now: i64) -> Result<Self> {
        let parents = &history.commit(head)?.parents;
        let other = parents
            .iter()
            .find(|it| **it != tip && parents.contains(&tip))
            .copied()
            .unwrap_or(head);
        let others = history.fork(tip, other)?.theirs.clone();
        let subject_of =
            |id: &ObjectId| Ok(subject(&history.commit(*id)?.message.to_str_lossy()).to_owned());
        let subjects = others.iter().map(subject_of).collect::<Result<_>>()?;

        let mut ends = [tip, other];
        let (mut lines, mut merged) = <([HashSet<ObjectId>; 2], [Vec<ObjectId>; 2])>::default();
        for _ in 0..FARTHEST {
            let at = usize::from(history.commit(ends[0])?.time < history.commit(ends[1])?.time);
            let commit = history.commit(ends[at])?;
            let has_met = ends[0] == ends[1] || lines[1 - at].contains(&ends[at]);
            if has_met || commit.parents.is_empty() || history.is_cut(ends[at])? {
                break;
            }
            lines[at].insert(ends[at]);
            merged[at].extend(&commit.parents[1..]);
            ends[at] = commit.parents[0];
        }
        let of_the_other =
            |at: usize| merged[at].iter().filter(|id| lines[1 - at].contains(*id)).count();
        Ok(Self {
            days_apart: (now.saturating_sub(history.commit(ends[0])?.time).max(0) / DAY) as usize,
            earlier_merges: of_the_other(0).max(of_the_other(1)),
            others,
            subjects,
        })
    }

    pub fn has_twin_of(&self, work: &Work) -> bool {
        self.subjects.contains(subject(&work.message))
    }

    /// Whether a commit that a rebase brought in quotes the work's subject, as a squash of it does.
    pub fn has_landed(
        &self,
        history: &HistoryCache,
        messages: &ChangeMessages,
        work: &Work,
    ) -> Result<bool> {
        let own = subject(&work.message);
        for id in self.brought_in(messages) {
            let message = &history.commit(id)?.message;
            if message
                .to_str_lossy()
                .lines()
                .any(|line| without_number(line.trim_start_matches(['*', ' '])) == own)
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether a rewrite brought nothing in, and has a new form of each work. A commit keeps its
    /// subject or its author's date through an amend.
    pub fn amends(
        &self,
        history: &HistoryCache,
        messages: &ChangeMessages,
        works: &[Work],
    ) -> Result<bool> {
        if self.brought_in(messages).next().is_some() {
            return Ok(false);
        }
        let authors = self.others.iter().map(|id| history.store.author(*id));
        let (authors, mut is_amended) = (authors.collect::<Result<HashSet<_>>>()?, true);
        for work in works {
            is_amended &=
                self.has_twin_of(work) || authors.contains(&history.store.author(work.id)?);
        }
        Ok(is_amended)
    }

    /// The other line's commits that are not the branch's own.
    fn brought_in(&self, messages: &ChangeMessages) -> impl Iterator<Item = ObjectId> {
        let own = HashSet::from_iter(messages.commits());
        self.others.iter().copied().filter(move |id| !own.contains(id))
    }
}
