//! How a command talks and ends.

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

use mergeproof_core::{IoContext, Result};

use crate::interrupt;

/// How a command that could run ended. One that could not exits with 2.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    /// Exits with 0.
    NothingWrong,
    /// Exits with 1.
    SomethingWrong,
    /// A signal ended the work early, and this is its code.
    Terminated(u8),
}

impl Exit {
    /// One of the first two.
    pub fn wrong_if(wrong: bool) -> Self {
        if wrong { Self::SomethingWrong } else { Self::NothingWrong }
    }
}

/// Runs `command` as the whole of the process, with its signals handled and its error told.
pub fn main(command: impl FnOnce() -> Result<Exit>) -> ExitCode {
    interrupt::install_handler();
    ExitCode::from(match command() {
        Ok(Exit::NothingWrong) => 0,
        Ok(Exit::SomethingWrong) => 1,
        Ok(Exit::Terminated(code)) => code,
        Err(error) => {
            tell(format_args!("error: {error}"));
            2
        }
    })
}

/// Writes to stdout. Unlike `print!`, a closed pipe or a full disk is an error and not a panic.
pub fn print(bytes: impl AsRef<[u8]>) -> Result<()> {
    let mut out = io::stdout().lock();
    out.write_all(bytes.as_ref()).and_then(|()| out.flush()).at("standard output")
}

/// Writes a line for people to stderr, if anyone is listening.
pub fn tell(message: impl Display) {
    let _ = writeln!(io::stderr(), "{message}");
}
