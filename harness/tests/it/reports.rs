//! Everything that is computed from rows.

mod bless;
mod compare;
mod formats;
mod known_bugs;
mod pages;
mod reading;
mod runs;
