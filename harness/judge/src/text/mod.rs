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
mod tokens;
pub mod union;
mod walk;

pub use bases::{Style, merge_beyond_doubt, merge_with_markers};
pub use chunks::Collide;
pub use counts::is_subsequence;
pub use law::{altered_base, check_clean, check_conflicted, confirmed, is_won_by, read_alike};
pub use texts::{Texts, bare_lines, line_set};
pub use tokens::{exceeds_tokens_of, lacks_tokens_of, merges_tokens};
