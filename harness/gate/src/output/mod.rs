//! The report, and the forms in which it is printed.

pub mod describe;
pub mod format;
pub mod report;
pub mod restore;
