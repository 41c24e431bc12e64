//! The report, and the forms in which it is printed.

pub mod describe;
pub mod format;
mod patching;
pub mod report;
pub mod restore;
