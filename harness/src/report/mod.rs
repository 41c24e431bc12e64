//! Rows, and everything that is computed from rows alone.

pub mod row;
