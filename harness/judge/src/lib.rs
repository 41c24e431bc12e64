//! Decides whether a merge lost anybody's work.
//!
//! A result is valid only if the judge can show why: one `reading` of which file became which, in
//! which each `file` obeys its law, with no leniency but a named [`Allowance`].
//!
//! The judge is a function of trees. It starts no process and knows no engine's name. This is a
//! part of `mergeproof`, and promises nothing to other users.

mod allowance;
mod ancestry;
mod attributes;
mod class;
mod compare;
mod driven;
mod expectation;
mod file;
mod finding;
mod flaw_kind;
mod judgement;
mod merge;
mod operation;
mod reading;
mod reason;
mod remarks;
mod ruling;
mod shape;
mod similarity;
mod statements;
mod syntax;
mod table;
mod text;
mod three_way;
mod verdict;
mod virtual_tree;

pub use allowance::{Allowance, Rule};
pub use ancestry::Ancestry;
pub use class::{Class, Laws};
pub use expectation::Expectation;
pub use finding::Finding;
pub use flaw_kind::{FlawCode, FlawKind};
pub use judgement::{Judgement, Move};
pub use merge::{Merge, Subject, Unit};
pub use operation::{Pick, Work};
pub use reason::{Reason, SecondMerge};
pub use shape::Shape;
pub use syntax::has_syntax_error;
pub use verdict::{Reference, Verdict};
pub use virtual_tree::{BaseVersion, VirtualTree};
