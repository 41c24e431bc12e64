//! Tests of the command line and the library, as users call them.

mod catalog;
mod engines;
mod gate;
mod gitoxide;
mod judge;
mod oak;
mod replay;
mod reports;
mod run;
mod safety;
mod search;
mod support;
