//! Turns a scenario's commits and work trees into Git objects.

use std::collections::BTreeSet;

use mergeproof_core::{Error, Mode, ObjectId, Result, Store, Task, Unsaved, path};

use super::builder::Builder;
use super::format::{Problem, WorktreeSpec};
use super::{CommitSpec, Edit, MergeSpec, Scenario};
use crate::case::Sides;

/// Second zero of every scenario's clock.
const EPOCH: i64 = 1_700_000_000;

impl Scenario {
    /// Writes every commit to `store`, and the unsaved work of `merge`.
    pub fn build(&self, store: &Store, merge: &MergeSpec) -> Result<Sides> {
        let mut builder = self.commits_in(store)?;
        let sides = builder.sides(merge)?;
        Ok(Sides { named: builder.named, ..sides })
    }

    /// Builds every merge, to find what is wrong with any.
    pub(super) fn try_out(&self, store: &Store) -> Result<(), Problem> {
        let mut builder = self.commits_in(store)?;
        for (index, merge) in self.merges.iter().enumerate() {
            let Some(operation) = merge.in_checkout() else { continue };
            let task = builder.sides(merge).and_then(|Sides { a, b, unsaved, .. }| {
                Task::new(store, operation, [a, b], unsaved).map_err(at("operation"))
            });
            task.map_err(|problem| problem.inside("merge", index))?;
        }
        Ok(())
    }

    fn commits_in<'a>(&self, store: &'a Store) -> Result<Builder<'a>, Problem> {
        let mut builder = Builder::new(store);
        for (index, commit) in self.commits.iter().enumerate() {
            let problem = |edit: Option<usize>, error: Error| Problem {
                place: [("commit", index)].into_iter().chain(edit.map(|n| ("edits", n))).collect(),
                cause: format!("commit `{}`: {error}", commit.id),
            };
            let parents = builder.begin(commit).map_err(|error| problem(None, error))?;
            for (n, edit) in commit.edits.iter().enumerate() {
                builder.apply(edit).map_err(|error| problem(Some(n), error))?;
            }
            let time = commit.timestamp(index);
            builder.finish(commit, parents, time).map_err(|error| problem(None, error))?;
        }
        Ok(builder)
    }
}

impl CommitSpec {
    /// In seconds since 1970, for the commit at this place in its scenario.
    pub fn timestamp(&self, index: usize) -> i64 {
        EPOCH + self.time.map_or(60 * index as i64, i64::from)
    }
}

impl Builder<'_> {
    fn sides(&mut self, merge: &MergeSpec) -> Result<Sides, Problem> {
        let [a, b] = merge.sides.each_ref().map(|side| self.earlier(side).map_err(at("sides")));
        let sides = Sides::new(a?, b?);
        let unsaved = merge.worktree.as_ref().map(|spec| self.unsaved(sides.a, spec)).transpose();
        Ok(Sides { unsaved: unsaved.map_err(|it| it.inside("worktree", 0))?, ..sides })
    }

    fn unsaved(&mut self, ours: ObjectId, spec: &WorktreeSpec) -> Result<Unsaved, Problem> {
        let store = self.store;
        store.commit(ours).and_then(|it| self.start_from(it.tree)).map_err(at("staged"))?;
        let mut layer = |key: &'static str, edits: &[Edit]| {
            for (n, edit) in edits.iter().enumerate() {
                self.apply(edit)
                    .map_err(|error| Problem { place: vec![(key, n)], cause: error.to_string() })?;
            }
            self.written().map_err(at(key))
        };
        let index = layer("staged", &spec.staged)?;
        let (mut files, mut excluded) = (index, BTreeSet::new());
        let on_disk = [
            ("unstaged", &spec.unstaged),
            ("untracked", &spec.untracked),
            ("ignored", &spec.ignored),
        ];
        for (key, edits) in on_disk {
            let before = std::mem::replace(&mut files, layer(key, edits)?);
            for (name, entry) in store.changes(before, files).map_err(at(key))? {
                let tracked = store.entry(index, &name).map_err(at(key))?;
                let refuse =
                    |why| Err(Problem::at(key, format!("`{}` {why}", path::display(&name))));
                if tracked.into_iter().chain(entry).any(|it| it.mode == Mode::Gitlink) {
                    return refuse("is a gitlink, which only `staged` can change");
                } else if key != "unstaged" && tracked.is_some() {
                    return refuse("is tracked; change it under `unstaged`");
                }
                excluded.extend((key == "ignored").then_some(name));
            }
        }
        Ok(Unsaved { index, files, excluded })
    }
}

fn at(key: &'static str) -> impl Fn(Error) -> Problem {
    move |error| Problem::at(key, error.to_string())
}
