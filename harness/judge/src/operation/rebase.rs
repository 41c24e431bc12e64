//! A rebase, commit by commit: each is picked once, unless its change is there already.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use bstr::{BString, ByteSlice};
use mergeproof_core::{
    Aftermath, CommitGraph, ConflictView, Mode, ObjectId, Outcome, Result, Store, Task,
};

use super::history::{altered, keeps_message, subject};
use super::{Breach, of_findings};
use crate::allowance::{Allowance, Rule};
use crate::finding::Finding;
use crate::judgement::{Audit, Judgement, audit};
use crate::{Ancestry, Laws, Merge, Subject};

/// One step of a rebase.
#[derive(Clone, Copy, Debug)]
pub struct Pick {
    /// The parent of the picked commit.
    pub base: ObjectId,
    /// The tree that it is picked onto, and its own.
    pub trees: [ObjectId; 2],
    /// What came of them.
    pub result: ObjectId,
}

struct Rebase<'a> {
    merge: &'a Merge<'a>,
    task: &'a Task,
    subject: Subject,
    git: Option<&'a Outcome>,
    /// By the tree that Git picked onto, the commits that it made. `None` is where it ended.
    steps_of_git: BTreeMap<ObjectId, Vec<Option<ObjectId>>>,
    /// Read when the first commit is missing.
    changes: OnceCell<Changes>,
}

/// The commits that make each change.
#[derive(Default)]
struct Changes {
    first_pick: BTreeMap<Change, ObjectId>,
    upstream: BTreeMap<Change, Vec<ObjectId>>,
}

pub fn audit_picks(
    merge: &Merge,
    (task, after): (&Task, &Aftermath),
    outcome: &Outcome,
    git: Option<&Outcome>,
    subject: Subject,
) -> Result<Audit> {
    let store = merge.store;
    let Some(made) = made_in(store, task, after)? else {
        return Ok(breach(Breach::ParentsWrong.at(b"theirs")));
    };
    let by_git = git.and_then(|git| git.aftermath.as_ref()).map(|it| made_in(store, task, it));
    let (mut steps_of_git, mut onto) = (BTreeMap::<_, Vec<_>>::new(), task.ours(store)?);
    if let Some(copies) = by_git.transpose()?.flatten() {
        for copy in copies {
            steps_of_git.entry(onto).or_default().push(Some(copy));
            onto = store.commit(copy)?.tree;
        }
        steps_of_git.entry(onto).or_default().push(None);
    }
    let rebase = Rebase { merge, task, subject, git, steps_of_git, changes: OnceCell::new() };
    let open = Some(outcome).filter(|_| after.committed(task).is_none());
    rebase.follow(&made, open)
}

/// The commits on top of ours, oldest first. `None` if they are no line that starts there.
fn made_in(store: &Store, task: &Task, after: &Aftermath) -> Result<Option<Vec<ObjectId>>> {
    let (mut made, mut tip) = (Vec::new(), after.committed(task).unwrap_or(after.state.head));
    // A branch that has nothing of its own may stay where it is.
    while tip != task.start.head && !(task.picks.is_empty() && tip == task.start.theirs) {
        made.push(tip);
        match store.commit(tip)?.parents[..] {
            [parent] if made.len() <= 2 * task.picks.len() + 1 => tip = parent,
            _ => return Ok(None),
        }
    }
    made.reverse();
    Ok(Some(made))
}

impl Rebase<'_> {
    /// `open` is the result of the pick at which it stopped.
    fn follow(&self, mut made: &[ObjectId], open: Option<&Outcome>) -> Result<Audit> {
        let store = self.merge.store;
        let (mut all, mut onto) = (Audit::empty(), self.task.ours(store)?);
        let mut stops = Vec::new();
        for (at, &pick) in self.task.picks.iter().enumerate() {
            let skipped = || self.skipped(pick, onto);
            let Some((&copy, rest)) = made.split_first() else {
                let may_be_open = open.map(|it| self.stopped_at(pick, onto, it)).transpose()?;
                match (may_be_open, skipped()?) {
                    (Some(open), Some(_)) if is_wrong(&open) && at + 1 < self.task.picks.len() => {
                        stops.push(open)
                    }
                    // It stopped at one of these picks, likeliest at the one that explains most.
                    (Some(open), _) => {
                        let stop = stops
                            .into_iter()
                            .chain([open])
                            .min_by_key(|it| it.judgement.findings().len());
                        return Ok(all.and(stop.expect("there is one")));
                    }
                    (None, Some(skipped)) => all = all.and(skipped),
                    (None, None) => {
                        all = all.and(breach(Breach::CommitLost.at(&subject(store, pick)?)))
                    }
                }
                continue;
            };
            let tree = store.commit(copy)?.tree;
            let picked = self.picked(pick, onto, &Outcome::clean(tree))?;
            let is_named = keeps_message(store, pick, copy)?;
            // Messages may repeat, so a later commit can be the one that was copied.
            let may_be_later = made.len() < self.task.picks.len() - at;
            if (!is_named || is_wrong(&picked)) && may_be_later {
                match skipped()? {
                    Some(skipped) => {
                        all = all.and(skipped);
                        continue;
                    }
                    None if !is_named && is_wrong(&picked) => {
                        all = all.and(breach(Breach::CommitLost.at(&subject(store, pick)?)));
                        continue;
                    }
                    None => {}
                }
            }
            all = all.and(picked).and(of_findings(altered(store, pick, copy)?, Laws::default()));
            (made, onto) = (rest, tree);
        }
        let extra = made.iter().map(|it| Ok(Breach::CommitDoubled.at(&subject(store, *it)?)));
        Ok(all.and(of_findings(extra.collect::<Result<_>>()?, Laws::default())))
    }

    /// An engine may also stop before a pick, as when an untracked file is in its way.
    fn stopped_at(&self, pick: ObjectId, onto: ObjectId, open: &Outcome) -> Result<Audit> {
        let is_before = open.view == ConflictView::NothingMerged
            || open.conflicts.is_empty() && open.tree == onto;
        if is_before { Ok(Audit::empty()) } else { self.picked(pick, onto, open) }
    }

    fn picked(&self, pick: ObjectId, onto: ObjectId, result: &Outcome) -> Result<Audit> {
        let store = self.merge.store;
        let [base, _] = self.task.step(store, pick)?;
        let trees = [onto, store.commit(pick)?.tree];
        let step = Merge {
            ancestry: &Ancestry::from_base(store, base)?,
            trees,
            task: None,
            ..*self.merge
        };
        let audit = audit(&step, result, self.by_git(pick, onto)?.as_ref(), self.subject)?;
        let at_fault = is_wrong(&audit).then_some(Pick { base, trees, result: result.tree });
        Ok(Audit { at_fault, ..audit })
    }

    /// Git's result for the same step, if it took that one.
    fn by_git(&self, pick: ObjectId, onto: ObjectId) -> Result<Option<Outcome>> {
        let store = self.merge.store;
        for step in self.steps_of_git.get(&onto).into_iter().flatten() {
            let Some(copy) = *step else {
                return Ok(self.git.filter(|it| !it.is_clean()).cloned());
            };
            if keeps_message(store, pick, copy)? {
                return Ok(Some(Outcome::clean(store.commit(copy)?.tree)));
            }
        }
        Ok(None)
    }

    fn changes(&self) -> Result<&Changes> {
        if let Some(changes) = self.changes.get() {
            return Ok(changes);
        }
        let (store, start, mut all) = (self.merge.store, &self.task.start, Changes::default());
        for &pick in &self.task.picks {
            all.first_pick.entry(change_of(store, pick)?).or_insert(pick);
        }
        for commit in CommitGraph::default().fork(store, start.theirs, start.head)?.theirs {
            let change = change_of(store, commit)?;
            if all.first_pick.contains_key(&change) {
                all.upstream.entry(change).or_default().push(commit);
            }
        }
        Ok(self.changes.get_or_init(|| all))
    }

    /// `None` if the commit may not be left out.
    fn skipped(&self, pick: ObjectId, onto: ObjectId) -> Result<Option<Audit>> {
        let store = self.merge.store;
        let as_empty = self.picked(pick, onto, &Outcome::clean(onto))?;
        if !is_wrong(&as_empty) {
            return Ok(Some(as_empty));
        }
        let (change, changes) = (change_of(store, pick)?, self.changes()?);
        // What the branch makes a second time, it had taken back in between.
        if changes.first_pick[&change] != pick {
            return Ok(None);
        }
        for upstream in changes.upstream.get(&change).into_iter().flatten() {
            let then = store.commit(*upstream)?.tree;
            // The same lines in another place are another change.
            if !is_wrong(&self.picked(pick, then, &Outcome::clean(then))?) {
                let allowances =
                    vec![Allowance { path: subject(store, pick)?, rule: Rule::AlreadyUpstream }];
                let judgement = Judgement::Explained { reading: Vec::new(), allowances };
                return Ok(Some(Audit::of(judgement, Laws::default())));
            }
        }
        Ok(None)
    }
}

/// At each path, a new mode, and how many more there are of each line.
type Change = BTreeMap<BString, (Option<[Option<Mode>; 2]>, BTreeMap<BString, isize>)>;

fn change_of(store: &Store, commit: ObjectId) -> Result<Change> {
    let [parent] = store.commit(commit)?.parents[..] else { return Ok(Change::new()) };
    let mut change = Change::new();
    for at in store.differences(&store.trees_of([parent, commit])?)? {
        let mut lines = BTreeMap::new();
        for (entry, sign) in at.entries.iter().zip([-1, 1]) {
            let text = entry.map_or(Ok(Default::default()), |it| store.content(it))?;
            text.lines_with_terminator()
                .for_each(|it| *lines.entry(it.into()).or_default() += sign);
        }
        lines.retain(|_, more| *more != 0);
        let modes = [0, 1].map(|side| at.entries[side].map(|it| it.mode));
        change.insert(at.path, ((modes[0] != modes[1]).then_some(modes), lines));
    }
    Ok(change)
}

fn is_wrong(audit: &Audit) -> bool {
    matches!(audit.judgement, Judgement::Violated(_))
}

fn breach(finding: Finding) -> Audit {
    of_findings(vec![finding], Laws::default())
}
