//! Rows, and everything that is computed from rows alone.

pub mod brief;
pub mod known_bugs;
pub mod read;
pub mod row;
pub mod summary;
mod table;
pub mod tally;
pub mod version1;
