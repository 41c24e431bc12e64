//! Files, child processes and signals: what every other module needs from the machine.

pub mod files;
pub mod interrupt;
pub mod process;
