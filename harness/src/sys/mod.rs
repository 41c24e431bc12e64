//! Files, child processes and signals: what every other module needs from the machine.

pub mod files;
#[cfg(feature = "http")]
pub mod http;
pub mod interrupt;
pub mod process;
