//! Finds out whether a merge loses people's work.
//!
//! Data moves one way: a [`source`] yields cases, the [`oracle`] and an [`engine`] merge them,
//! the [`judge`] compares the two results, and [`run`] writes the rows that [`report`] reads.

pub mod engine;
mod error;
pub mod guard;
pub mod judge;
pub mod model;
pub mod oracle;
pub mod report;
pub mod run;
pub mod scenario;
pub mod search;
pub mod source;
pub mod suite;
pub mod sys;

pub use error::{Error, IoContext, Result};

/// Settings for a property test that tries the same inputs on every run.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        cases,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}
