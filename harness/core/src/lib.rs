//! What a merge is made of: objects, paths, trees, histories and outcomes. Nothing here starts a
//! process.
//!
//! This is a part of `mergeproof`, which exports what is meant for users.

pub mod anchors;
pub mod attributes;
mod entry;
mod error;
mod graph;
mod history;
mod id;
mod identity;
mod listing;
mod lowering;
mod operation;
mod options;
mod outcome;
mod pack;
pub mod path;
mod repo;
pub mod similarity;
mod store;
mod tree;

pub use bstr::{BStr, BString};
pub use entry::{Entry, Mode, is_binary};
pub use error::{Error, IoContext, Result};
pub use graph::{CommitGraph, Fork};
pub use history::Commit;
pub use id::{HashKind, NotAnId, ObjectId, ObjectKind};
pub use identity::Identity;
pub use listing::{Listing, Node};
pub use operation::{Aftermath, Ending, Operation, State, Task, Unsaved};
pub use options::{ConflictStyle, DirectoryRenames, Favor, MergeOptions, Whitespace};
pub use outcome::{ConflictView, Conflicts, Failure, FileMerge, Outcome, Stages, Step, Trace};
pub use repo::Repo;
pub use store::{SharedObjects, Store};
pub use tree::{Changes, Difference, Files};

/// Settings for a property test that tries the same inputs on every run.
#[cfg(any(test, feature = "test-support"))]
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        cases,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}
