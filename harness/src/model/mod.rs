//! What a merge is made of: paths, trees, histories, cases and outcomes.

mod case;
mod entry;
mod expectation;
mod history;
mod outcome;
mod pack;
pub mod path;
mod repo;
mod script;
mod store;
mod tree;
mod verdict;

pub use bstr::{BStr, BString};
pub use case::{Build, Case, Direction, DirectoryRenames, History, MergeOptions, Sides, Upstream};
pub use entry::{Entry, Mode, is_binary};
pub use expectation::{Expectation, GitExpectation, GitVersion};
pub use gix::ObjectId;
pub use gix::hash::Kind as HashKind;
pub use history::Commit;
pub use outcome::{ConflictView, Conflicts, Failure, Outcome, Step, Trace};
pub use repo::Repo;
pub use script::{HostedSpec, Script, ScriptStep};
pub use store::{SharedObjects, Store};
pub use tree::{Changes, Difference, Files};
pub use verdict::{Class, Laws};
