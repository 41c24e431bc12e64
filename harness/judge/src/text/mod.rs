//! Whether a text is a merge of three others.
//!
//! Counting lines finds and names a flaw, but only for the diff alignments that we compute. So
//! before it accuses, the judge searches other alignments for one that gives the result.

mod alignment;
mod counts;
mod edits;
mod law;
pub mod markers;
mod pairings;
mod texts;
pub mod union;
mod words;

pub use edits::merge_beyond_doubt;
pub use law::{Unit, check};
pub use texts::{Texts, bare_lines, line_set};
