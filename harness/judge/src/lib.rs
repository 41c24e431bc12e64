//! Decides whether a merge lost anybody's work.
//!
//! The judge is a function of trees. It starts no process and knows no engine's name. This is a
//! part of `mergeproof`, and promises nothing to other users.

mod ancestry;
mod attributes;
mod audit;
mod class;
mod compare;
mod conflicts;
mod entry;
mod expectation;
mod finding;
mod merge;
mod moves;
mod reason;
mod similarity;
mod statements;
mod survival;
mod table;
mod text;
mod three_way;
mod verdict;
mod virtual_tree;

pub use ancestry::Ancestry;
pub use class::{Class, Laws};
pub use expectation::Expectation;
pub use finding::Finding;
pub use merge::Merge;
pub use reason::{FlawCode, FlawKind, Reason, SecondMerge};
pub use text::Unit;
pub use verdict::{Reference, Verdict};
pub use virtual_tree::{BaseVersion, VirtualTree};
