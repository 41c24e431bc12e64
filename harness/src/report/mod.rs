//! Rows, and everything that is computed from rows alone.
//!
//! `read` streams run files. A `summary` and a `compare` need only each row's `brief`;
//! the pages and `bless` are made from a `digest` of whole rows.

#[cfg(feature = "cli")]
pub mod bless;
pub mod brief;
pub mod bug;
#[cfg(feature = "cli")]
pub mod cause;
#[cfg(feature = "cli")]
pub mod compare;
pub mod completeness;
#[cfg(feature = "cli")]
pub mod coverage;
#[cfg(feature = "cli")]
pub mod digest;
#[cfg(feature = "cli")]
pub mod distinct_bugs;
#[cfg(feature = "cli")]
pub mod html;
#[cfg(feature = "cli")]
pub mod junit;
pub mod known_bugs;
#[cfg(feature = "cli")]
pub mod markdown;
pub mod read;
pub mod release;
#[cfg(feature = "cli")]
pub mod results;
pub mod row;
pub mod signature;
pub mod summary;
pub mod table;
pub mod tally;
pub mod text;
pub mod version1;
pub mod write;
