//! The engines under test: the trait, the exec protocol, and a table of those that are built in.
//!
//! This is a part of `mergeproof`, which exports what is meant for users.

pub mod checkout;
mod driver;
mod embedded;
mod engine;
mod exec;
mod git;
mod gitoxide;
mod integrity;
pub mod isolation;
mod jj;
#[cfg(feature = "libgit2")]
mod libgit2;
mod recipe;
mod script;
mod table;

pub use driver::with_absolute_files;
pub use engine::{Attempt, Capabilities, Engine, MergeInput, OperationInput};
pub use exec::Exec;
pub use exec::protocol::schema as protocol_schema;
pub use git::porcelain::{arguments as git_arguments, consult};
pub use script::{Script, ScriptStep};
pub use table::{Context, EngineTable};
