use std::io;
use std::path::{Path, PathBuf};

use crate::{ObjectId, ObjectKind};

/// Why mergeproof itself could not go on. What an engine does wrong is a verdict, never this.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The request cannot be met as given; the message says what to do.
    #[error("{0}")]
    Refused(String),
    /// A user's file is malformed.
    #[error("{}:{line}: {cause}", path.display())]
    Input {
        /// The file.
        path: PathBuf,
        /// Counted from one.
        line: usize,
        /// What is wrong there.
        cause: String,
    },
    /// A file could not be read or written.
    #[error("{}: {source}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// What the system said.
        source: io::Error,
    },
    /// The repository lacks this object.
    #[error("object {0} is missing")]
    MissingObject(ObjectId),
    /// An object is malformed, or of another kind.
    #[error("object {id} is not a valid {expected}")]
    BadObject {
        /// The object.
        id: ObjectId,
        /// What it was read as.
        expected: ObjectKind,
    },
    /// A repository's own files are damaged or unreadable.
    #[error("{0}")]
    Repository(String),
    /// A program we depend on did not do its job.
    #[error("{program}: {cause}")]
    Program {
        /// Its name, with the subcommand.
        program: String,
        /// How it failed.
        cause: String,
    },
}

impl Error {
    /// From the error of a library that reads repositories, with its causes.
    pub fn repository(error: impl std::fmt::Display) -> Self {
        Self::Repository(format!("{error:#}"))
    }
}

/// A result whose error is ours unless it says otherwise.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Names the path that an I/O error is about.
pub trait IoContext<T> {
    /// Makes an [`Error::Io`] of the error.
    fn at(self, path: impl AsRef<Path>) -> Result<T>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn at(self, path: impl AsRef<Path>) -> Result<T> {
        self.map_err(|source| Error::Io { path: path.as_ref().to_owned(), source })
    }
}
