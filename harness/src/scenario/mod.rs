//! The TOML scenario format and its compiler to Git objects.

mod builder;
mod bytes;
mod cases;
mod check;
mod compile;
mod edit;
mod format;
mod parse;
mod print;

pub use bytes::Bytes;
pub use cases::Provenance;
pub use edit::{Action, Edit};
pub use format::{CommitSpec, FORMAT, MergeSpec, ResultSpec, Scenario, WorktreeSpec};
