//! Whether undone work is excused, worth a note, or blocks.

pub mod config;
pub mod declare;
pub mod evidence;
pub mod lock_files;
pub mod messages;
pub mod weigh;
