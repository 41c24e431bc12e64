//! The gate against changes that silently undo the target branch.
//!
//! A merge can be correct as a merge and still lose the target's work, because the branch carried
//! stale content. [`guard()`] asks that before a merge and [`audit()`] after it. Both read the
//! target's `history`, find by `detection` what a result takes back of it, and have a `policy`
//! decide whether that is declared, worth a note or likely an accident.
//!
//! The interface that we keep stable is the command line and its JSON, not these functions.

mod audit;
#[cfg(feature = "cli")]
pub mod cli;
mod detection;
mod guard;
mod history;
mod options;
mod output;
mod policy;
#[cfg(feature = "cli")]
mod push;
mod review;
mod signals;

pub use audit::{audit, review_each};
pub use guard::{guard, undone_work};
pub use options::{Messages, Options};
pub use output::format;
pub use output::report::{LostWork, Report};
pub use policy::decision::{BAR, Decision, SIGNS, Sign, decide};
pub use signals::Signals;
