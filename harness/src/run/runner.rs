//! Which rows to make, and how.

use std::path::PathBuf;

use mergeproof_host::schedule::default_jobs;

use super::Executor;
use crate::case::{Case, Direction};
use crate::report::known_bugs::KnownBugs;

/// One row of a run, before it exists.
#[derive(Clone, Copy)]
pub struct Slot<'a> {
    pub case: &'a Case,
    pub direction: Direction,
    /// An index into the executor's engines.
    pub engine: usize,
}

impl Slot<'_> {
    /// The same as `Row::id`.
    pub fn id(&self) -> String {
        self.case.directional_id(self.direction)
    }
}

/// The command line, `cargo test` and a user's own harness all run cases through this.
#[derive(Clone)]
pub struct Runner<'a> {
    pub executor: &'a Executor,
    pub known_bugs: &'a KnownBugs,
    pub jobs: usize,
    /// Where to keep a repository for each row with evidence.
    pub evidence_dir: Option<PathBuf>,
    pub keep_equal: bool,
    pub shard: Option<String>,
    /// Which rows to make. A case runs in all its directions if any of its rows is wanted, so
    /// that a row is the same however it was selected.
    pub wanted: &'a (dyn Fn(Slot) -> bool + Sync),
    pub repro: &'a (dyn Fn(Slot) -> String + Sync),
}

impl<'a> Runner<'a> {
    /// Makes every row, and keeps nothing on disk.
    pub fn new(
        executor: &'a Executor,
        known_bugs: &'a KnownBugs,
        repro: &'a (dyn Fn(Slot) -> String + Sync),
    ) -> Self {
        Self {
            executor,
            known_bugs,
            jobs: default_jobs(),
            evidence_dir: None,
            keep_equal: false,
            shard: None,
            wanted: &|_| true,
            repro,
        }
    }

    pub fn wanted_slots<'c>(&self, case: &'c Case) -> impl Iterator<Item = Slot<'c>> {
        let engines = 0..self.executor.engines().len();
        let slots = case.directions.iter().flat_map(move |&direction| {
            engines.clone().map(move |engine| Slot { case, direction, engine })
        });
        slots.filter(|slot| (self.wanted)(*slot))
    }
}
