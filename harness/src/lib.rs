//! Finds out whether a merge loses people's work.
//!
//! Implement [`engine::Engine`] for your merge engine, and call [`suite::Suite`] from a test with
//! `harness = false`. Each case of the catalog becomes a test: it is merged by Git and by your
//! engine, and fails if your result loses a change or makes one up.
//!
//! ```no_run
//! use mergeproof::engine::{Engine, Identity, MergeInput};
//! use mergeproof::model::{Failure, Outcome, Trace};
//! use mergeproof::suite::Suite;
//!
//! /// Calls our side the merge, so it fails wherever theirs did any work.
//! struct KeepsOurs;
//!
//! impl Engine for KeepsOurs {
//!     fn identity(&self) -> Identity {
//!         Identity::new("keeps-ours", "0.1.0")
//!     }
//!
//!     fn merge(&self, input: &MergeInput, _: &mut Trace) -> Result<Outcome, Failure> {
//!         let ours = input.repo.store().commit(input.ours)?;
//!         Ok(Outcome::clean(ours.tree))
//!     }
//! }
//!
//! fn main() -> std::process::ExitCode {
//!     Suite::new().engine(KeepsOurs).groups(&["text"]).main()
//! }
//! ```
//!
//! With `default-features = false` you get this library without the command line, libgit2 and Oak.
//! No type here is gix's or git2's, so your engine may use any release of those: ids cross by
//! [`ObjectId::as_bytes`](model::ObjectId::as_bytes) and
//! [`from_bytes_or_panic`](model::ObjectId::from_bytes_or_panic).

#![cfg_attr(
    not(feature = "cli"),
    allow(
        dead_code,
        unused_imports,
        reason = "only the command line uses all of the private modules"
    )
)]
#![cfg_attr(feature = "internals", allow(missing_docs, reason = "the private modules are open"))]

mod case;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod report;
mod run;
mod scenario;
#[cfg(feature = "cli")]
mod search;
mod shipped;
mod source;
pub mod suite;

pub use mergeproof_core::{Error, Result};

/// What a merge engine implements, and what it is asked.
pub mod engine {
    #[doc(inline)]
    pub use mergeproof_core::Identity;
    #[doc(inline)]
    pub use mergeproof_engines::{Attempt, Capabilities, Engine, MergeInput, OperationInput};
}

/// What a merge is made of: objects, trees, commits and outcomes.
pub mod model {
    #[doc(inline)]
    pub use mergeproof_core::{
        Aftermath, Changes, Commit, ConflictStyle, ConflictView, Conflicts, Difference,
        DirectoryRenames, Ending, Entry, Failure, Favor, FileMerge, Files, HashKind, MergeOptions,
        Mode, NotAnId, ObjectId, ObjectKind, Operation, Outcome, Repo, Stages, State, Step, Store,
        Trace, Whitespace, is_binary,
    };
    #[doc(no_inline)]
    pub use mergeproof_core::{BStr, BString};
    #[doc(inline)]
    pub use mergeproof_engines::{Script, ScriptStep};
}

#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod internals {
    pub mod case {
        pub use crate::case::*;
    }
    pub mod report {
        pub use crate::report::*;
    }
    pub mod run {
        pub use crate::run::*;
    }
    pub mod scenario {
        pub use crate::scenario::*;
    }
    #[cfg(feature = "cli")]
    pub mod search {
        pub use crate::search::*;
    }
    pub mod shipped {
        pub use crate::shipped::*;
    }
    pub mod source {
        pub use crate::source::*;
    }
}
