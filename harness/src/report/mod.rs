//! Rows, and everything that is computed from rows alone.
//!
//! [`read`] streams run files. A [`summary`] and a [`compare`] need only each row's [`brief`];
//! the pages and [`bless`] are made from a [`digest`] of whole rows.

pub mod bless;
pub mod brief;
pub mod compare;
pub mod completeness;
pub mod coverage;
pub mod digest;
pub mod findings;
pub mod html;
pub mod junit;
pub mod known_bugs;
pub mod markdown;
pub mod read;
pub mod reason;
pub mod results;
pub mod row;
pub mod summary;
mod table;
pub mod tally;
pub mod version1;
pub mod write;

pub use self::table::one_line as printable;
use crate::model::Class;

/// The more a class needs a person's attention, the higher.
fn severity(class: Class) -> u8 {
    match class {
        Class::EngineUnsupported => 0,
        Class::EqualToGit => 1,
        Class::DiffersButValid => 2,
        Class::HarnessError => 3,
        Class::EngineWrong => 4,
    }
}
