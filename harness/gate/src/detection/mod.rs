//! What a change undoes, with no word on whether that was meant.

pub mod change;
pub mod detector;
pub mod hunks;
pub mod merge_losses;
pub mod origin;
mod overwrites;
pub mod repair;
pub mod search;
pub mod side;
pub mod trace;
pub mod undo;
pub mod work;
