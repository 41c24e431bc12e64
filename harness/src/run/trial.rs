//! One direction of one case, and everything that is learned about it.

use bstr::ByteSlice;

use crate::Result;
use crate::engine::Attempt;
use crate::judge::{Ancestry, Merge, Reference, Verdict};
use crate::model::{Case, Direction, Failure, ObjectId, Outcome, Sides, Store};

/// A case's history, built.
#[derive(Clone)]
pub struct Fixture {
    pub sides: Sides,
    pub ancestry: Ancestry,
    /// Ours and theirs, in one direction.
    pub commits: [ObjectId; 2],
    pub trees: [ObjectId; 2],
    labels: [String; 2],
}

/// One direction of one case.
pub struct Trial<'c> {
    pub case: &'c Case,
    pub direction: Direction,
    /// `None` if the history could not be built, and then `git` says why.
    pub fixture: Option<Fixture>,
    pub git: Result<Reference, Failure>,
    /// One for each engine.
    pub judged: Vec<Judged>,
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
    fn new(store: &Store, sides: Sides, ancestry: Ancestry, direction: Direction) -> Result<Self> {
        let commits = sides.toward(direction);
        let trees = [store.commit(commits[0])?.tree, store.commit(commits[1])?.tree];
        Ok(Self { sides, ancestry, commits, trees, labels: commits.map(|id| id.to_string()) })
    }

    /// With `ours` and `theirs` in place of the labels, which are commit ids.
    pub fn relabelled(&self, text: &[u8]) -> Vec<u8> {
        text.replace(&self.labels[0], "ours").replace(&self.labels[1], "theirs")
    }

    pub fn merge<'a>(&'a self, store: &'a Store) -> Merge<'a> {
        Merge { store, ancestry: &self.ancestry, trees: self.trees, labels: &self.labels }
    }
}

impl Trial<'_> {
    pub(super) fn built(&self) -> Result<&Fixture, Failure> {
        self.fixture.as_ref().ok_or_else(|| self.git.as_ref().err().cloned().expect("says why"))
    }

    pub fn git_outcome(&self) -> Option<&Outcome> {
        self.git.as_ref().ok().map(|reference| &reference.outcome)
    }
}

/// A trial for each of the case's directions, with nothing merged yet.
pub(super) fn build<'c>(case: &'c Case, store: &Store) -> Vec<Trial<'c>> {
    let fixtures = case.history.build(store).and_then(|sides| {
        let ancestry = Ancestry::of(store, sides.a, sides.b)?;
        let toward = |direction: &Direction| {
            Fixture::new(store, sides.clone(), ancestry.clone(), *direction)
        };
        case.directions.iter().map(toward).collect::<Result<Vec<_>>>()
    });
    let (mut fixtures, pending) = match fixtures {
        Ok(fixtures) => (fixtures.into_iter(), String::new()),
        Err(error) => (Vec::new().into_iter(), format!("fixture: {error}")),
    };
    let trial = |&direction| Trial {
        case,
        direction,
        fixture: fixtures.next(),
        git: Err(Failure::Harness(pending.clone())),
        judged: Vec::new(),
    };
    case.directions.iter().map(trial).collect()
}
