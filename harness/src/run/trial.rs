//! One direction of one case, and everything that is learned about it.

use std::time::Duration;

use bstr::ByteSlice;
use mergeproof_core::{
    Error, Failure, MergeOptions, ObjectId, Operation, Outcome, Repo, Result, Store, Task,
};
use mergeproof_engines::{Attempt, MergeInput};
use mergeproof_judge::{Ancestry, Class, Merge, Reference, Shape, Verdict};

use crate::case::{Case, Direction, Sides};

/// A case's history, built.
#[derive(Clone)]
pub struct Fixture {
    pub sides: Sides,
    pub ancestry: Ancestry,
    /// Ours and theirs, in one direction.
    pub commits: [ObjectId; 2],
    /// With `ancestry`, the three-way step. For a rebase, it is the merge of the two commits.
    pub trees: [ObjectId; 2],
    pub task: Task,
    labels: [String; 2],
    options: MergeOptions,
    /// No engine can be asked.
    pub needs_filter: bool,
}

/// One direction of one case.
pub struct Trial<'c> {
    pub case: &'c Case,
    pub direction: Direction,
    /// The error says why the history could not be built, and is then Git's too.
    pub fixture: Result<Fixture, Failure>,
    pub git: Result<Reference, Failure>,
    /// One for each engine.
    pub judged: Vec<Judged>,
}

/// One direction of one case, with nothing merged yet.
pub struct Prepared<'c> {
    pub case: &'c Case,
    pub direction: Direction,
    pub fixture: Result<Fixture, Failure>,
}

pub struct Judged {
    pub attempt: Attempt,
    pub verdict: Verdict,
    /// One for each reason of a wrong verdict.
    pub shapes: Vec<Shape>,
}

impl Judged {
    pub fn was_skipped(&self) -> bool {
        self.attempt.result == Err(Failure::Skipped)
    }
}

impl Fixture {
    /// `ancestry` is that of the two commits.
    fn new(
        store: &Store,
        case: &Case,
        sides: Sides,
        mut ancestry: Ancestry,
        direction: Direction,
    ) -> Result<Self, Failure> {
        let commits = sides.toward(direction);
        let task =
            Task::new(store, case.operation.unwrap_or_default(), commits, sides.unsaved.clone());
        let task = task.map_err(|error| match error {
            Error::Refused(_) => Failure::Unsupported("commit_without_one_parent".into()),
            error => fixture_failure(error),
        })?;
        let mut trees = store.trees_of(commits)?;
        if !matches!(task.operation, Operation::Merge | Operation::Rebase) {
            let [base, theirs] = task.step(store, commits[1])?;
            ancestry = Ancestry::from_base(store, base)?;
            trees = [task.ours(store)?, store.commit(theirs)?.tree];
        }
        let (labels, options) = (commits.map(|id| id.to_string()), case.options);
        let fixture =
            Self { sides, ancestry, commits, trees, task, labels, options, needs_filter: false };
        Ok(Self { needs_filter: fixture.merge(store).needs_filter()?, ..fixture })
    }

    /// With `ours` and `theirs` in place of the labels, which are commit ids.
    pub fn relabelled(&self, text: &[u8]) -> Vec<u8> {
        text.replace(&self.labels[0], "ours").replace(&self.labels[1], "theirs")
    }

    pub fn input<'a>(
        &'a self,
        repo: &'a Repo,
        case: &'a Case,
        timeout: Duration,
    ) -> MergeInput<'a> {
        MergeInput {
            repo,
            ours: self.commits[0],
            theirs: self.commits[1],
            bases: &self.ancestry.bases,
            options: case.options,
            script: case.script.as_ref().map(|script| (script, &self.sides.named)),
            timeout,
        }
    }

    /// Fails if a version that a merge may need cannot be read.
    pub fn read_changed_files(&self, store: &Store) -> Result<()> {
        let differences = self.ancestry.tree.differences(store, &self.trees)?.into_iter();
        let versions =
            differences.flat_map(|(_, base, sides)| sides.into_iter().chain([base.entry()]));
        versions.flatten().try_for_each(|entry| store.content(entry).map(drop))
    }

    pub fn merge<'a>(&'a self, store: &'a Store) -> Merge<'a> {
        Merge {
            store,
            ancestry: &self.ancestry,
            trees: self.trees,
            labels: &self.labels,
            options: self.options,
            task: Some(&self.task),
        }
    }
}

impl Trial<'_> {
    pub fn git_outcome(&self) -> Option<&Outcome> {
        self.git.as_ref().ok().map(|reference| &reference.outcome)
    }

    /// Where the inputs cannot be read there are none, and no shape can then excuse the row.
    pub(super) fn find_shapes(&mut self, store: &Store) {
        let Ok(fixture) = &self.fixture else { return };
        for judged in self.judged.iter_mut().filter(|it| it.verdict.class == Class::EngineWrong) {
            let shapes = fixture.merge(store).shapes(&judged.verdict, self.case.operation);
            judged.shapes = shapes.unwrap_or_default();
        }
    }
}

/// Each of the case's directions.
pub(super) fn prepare<'c>(case: &'c Case, store: &Store) -> Vec<Prepared<'c>> {
    let built = case.history.build(store);
    let built = built
        .and_then(|sides| Ok((Ancestry::of(store, sides.a, sides.b)?, sides)))
        .map_err(fixture_failure);
    let prepared = |&direction| {
        let fixture = built
            .clone()
            .and_then(|(ancestry, sides)| Fixture::new(store, case, sides, ancestry, direction));
        Prepared { case, direction, fixture }
    };
    case.directions.iter().map(prepared).collect()
}

fn fixture_failure(error: Error) -> Failure {
    Failure::Harness(format!("fixture: {error}"))
}
