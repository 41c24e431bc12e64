//! Reads the target's history once, however often it is asked about.

pub mod align;
pub mod cache;
pub mod delta;
pub mod lines;
pub mod merge;
pub mod renames;
mod skim;
pub mod sources;
pub mod target;
pub mod text;
pub mod timeline;

/// The advice for a clone with too little of it.
pub const DEEPEN: &str = "run `git fetch --unshallow`, or check out with `fetch-depth: 0`";
/// The advice for a clone that lacks files.
pub const FETCH: &str = "pass --fetch, or clone without --filter";
