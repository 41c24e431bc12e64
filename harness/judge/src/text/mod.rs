//! Whether a text, with or without conflict markers, is a merge of three others.
//!
//! A result must follow the edits of the usual diff (`walk`). Before it accuses, the judge searches
//! the other alignments that a real diff could choose (`alignment`). Counting lines then names the
//! flaw (`diagnosis`).

mod alignment;
mod bases;
mod chunks;
mod counts;
pub mod diagnosis;
mod edits;
mod law;
pub mod markers;
pub mod markup;
mod pairings;
mod texts;
pub mod union;
mod walk;
pub mod words;

pub use bases::{Style, merge_beyond_doubt, merge_with_markers};
pub use law::{altered_base, check_clean, check_conflicted, confirmed, read_alike};
pub use texts::{Texts, bare_lines, line_set};
