//! One direction of one case, and everything that is learned about it.

use std::time::Duration;

use bstr::ByteSlice;
use mergeproof_core::{Failure, MergeOptions, ObjectId, Outcome, Repo, Result, Store};
use mergeproof_engines::{Attempt, MergeInput};
use mergeproof_judge::{Ancestry, Merge, Reference, Verdict};

use crate::case::{Case, Direction, Sides};

/// A case's history, built.
#[derive(Clone)]
pub struct Fixture {
    pub sides: Sides,
    pub ancestry: Ancestry,
    /// Ours and theirs, in one direction.
    pub commits: [ObjectId; 2],
    pub trees: [ObjectId; 2],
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
}

impl Judged {
    pub fn was_skipped(&self) -> bool {
        self.attempt.result == Err(Failure::Skipped)
    }
}

impl Fixture {
    fn new(
        store: &Store,
        sides: Sides,
        ancestry: Ancestry,
        direction: Direction,
        options: MergeOptions,
    ) -> Result<Self> {
        let commits = sides.toward(direction);
        let trees = store.trees_of(commits)?;
        let labels = commits.map(|id| id.to_string());
        let fixture =
            Self { sides, ancestry, commits, trees, labels, options, needs_filter: false };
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
        }
    }
}

impl Trial<'_> {
    pub fn git_outcome(&self) -> Option<&Outcome> {
        self.git.as_ref().ok().map(|reference| &reference.outcome)
    }
}

/// Each of the case's directions.
pub(super) fn prepare<'c>(case: &'c Case, store: &Store) -> Vec<Prepared<'c>> {
    let fixtures = case.history.build(store).and_then(|sides| {
        let ancestry = Ancestry::of(store, sides.a, sides.b)?;
        let toward = |direction: &Direction| {
            Fixture::new(store, sides.clone(), ancestry.clone(), *direction, case.options)
        };
        case.directions.iter().map(toward).collect::<Result<Vec<_>>>()
    });
    let fixtures = match fixtures {
        Ok(fixtures) => fixtures.into_iter().map(Ok).collect(),
        Err(error) => {
            vec![Err(Failure::Harness(format!("fixture: {error}"))); case.directions.len()]
        }
    };
    let prepared = |(&direction, fixture)| Prepared { case, direction, fixture };
    case.directions.iter().zip(fixtures).map(prepared).collect()
}
