//! Whether undone work is excused, worth a note, or blocks.

pub mod config;
pub mod decision;
pub mod declare;
mod markdown;
pub mod messages;
