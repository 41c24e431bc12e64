//! Finding new bugs: generate histories, shrink those that fail, and group what is left.

mod fuzz;
pub mod generate;
mod groups;
mod out_folder;
mod saved;
mod script;
mod shrink;
mod sketch;
mod symptom;

pub use fuzz::{Fuzzer, Limit, Progress};
pub use groups::{Group, Groups, Specimen};
pub use out_folder::OutFolder;
pub use saved::Saved;
pub use shrink::shrink;
pub use sketch::Sketch;
pub use symptom::{Category, Symptom, Triage};
