//! Finds one reading of which file became which, in which every input is used once.

pub mod blame;
pub mod directories;
pub mod hidden_base;
mod moves;
mod renames;
mod search;
mod stages;
mod steps;

pub use moves::Moves;
pub use search::{Search, Unexplained};
pub use stages::foreign_stages;
pub use steps::Step;
