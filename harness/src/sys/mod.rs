//! Files, child processes and signals: what every other module needs from the machine.

pub mod cutoff;
pub mod files;
#[cfg(feature = "http")]
pub mod http;
pub mod interrupt;
pub mod output;
pub mod overlap;
pub mod process;
pub mod scratch;

/// `word` as one word of a POSIX shell command.
pub fn shell_word(word: &str) -> String {
    let quoter = shlex::Quoter::new().allow_nul(true);
    quoter.quote(word).expect("NUL is the only error, and it is allowed").into_owned()
}
