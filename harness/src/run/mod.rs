//! Runs cases through the oracle, the engines and the judge, and makes rows of them.

mod bench;
mod evidence;
mod laws;
mod rows;
mod schedule;
mod support;
mod trial;

use std::path::PathBuf;

pub use bench::{Batch, Bench};
pub use evidence::evidence;
pub use rows::harness_identity;
pub use schedule::{each_in_parallel, in_batches};
pub use trial::{Fixture, Judged, Trial};

use crate::Result;
use crate::model::{Case, Direction};
use crate::report::known_bugs::KnownBugs;
use crate::report::row::Row;

/// One row of a run, before it exists.
#[derive(Clone, Copy)]
pub struct Slot<'a> {
    pub case: &'a Case,
    pub direction: Direction,
    /// An index into the bench's engines.
    pub engine: usize,
}

impl Slot<'_> {
    /// The same as [`Row::id`].
    pub fn id(&self) -> String {
        self.case.directional_id(self.direction)
    }
}

/// The command line, `cargo test` and a user's own harness all run cases through this.
#[derive(Clone)]
pub struct Runner<'a> {
    pub bench: &'a Bench,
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
        bench: &'a Bench,
        known_bugs: &'a KnownBugs,
        repro: &'a (dyn Fn(Slot) -> String + Sync),
    ) -> Self {
        Self {
            bench,
            known_bugs,
            jobs: default_jobs(),
            evidence_dir: None,
            keep_equal: false,
            shard: None,
            wanted: &|_| true,
            repro,
        }
    }

    pub fn rows(&self, cases: &[Case]) -> Result<Vec<Row>> {
        let mut rows = Vec::new();
        self.run(cases, |row| {
            rows.push(row);
            Ok(())
        })?;
        Ok(rows)
    }

    pub fn wanted_slots<'c>(&self, case: &'c Case) -> impl Iterator<Item = Slot<'c>> {
        let engines = 0..self.bench.engines().len();
        let slots = case.directions.iter().flat_map(move |&direction| {
            engines.clone().map(move |engine| Slot { case, direction, engine })
        });
        slots.filter(|slot| (self.wanted)(*slot))
    }

    /// Gives `sink` the rows in the order of the cases, whatever the number of jobs.
    pub fn run(&self, cases: &[Case], mut sink: impl FnMut(Row) -> Result<()>) -> Result<()> {
        let cases: Vec<&Case> =
            cases.iter().filter(|case| self.wanted_slots(case).next().is_some()).collect();
        let writer = rows::RowWriter::new(self);
        let wanted = |engine, case: &Case| {
            case.directions.iter().any(|&direction| (self.wanted)(Slot { case, direction, engine }))
        };
        let rows_of = |range: std::ops::Range<usize>| {
            let mut rows = Vec::new();
            for alike in cases[range].chunk_by(|a, b| a.history.hash() == b.history.hash()) {
                rows.extend(writer.rows(&self.bench.examine_where(alike, &wanted)?)?);
            }
            Ok(rows)
        };
        in_batches(cases.len(), self.jobs, rows_of, |rows| {
            rows.into_iter().try_for_each(&mut sink).map(std::ops::ControlFlow::Continue)
        })
    }
}

/// One job for each core.
pub fn default_jobs() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}
