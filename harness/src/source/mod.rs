//! Where cases come from: one module for each group.

pub mod gitoxide;
pub mod replay;
