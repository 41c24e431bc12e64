//! What mergeproof needs from the machine: files, threads, child processes, signals and Git.
//!
//! This is a part of `mergeproof`, and promises nothing to other users.

pub mod command;
pub mod cutoff;
pub mod files;
#[cfg(feature = "tls")]
pub mod http;
pub mod interrupt;
pub mod oracle;
pub mod output;
pub mod overlap;
pub mod process;
pub mod releases;
pub mod repository;
pub mod schedule;
pub mod scratch;

/// `word` as one word of a POSIX shell command.
pub fn shell_word(word: &str) -> String {
    let quoter = shlex::Quoter::new().allow_nul(true);
    quoter.quote(word).expect("NUL is the only error, and it is allowed").into_owned()
}
