use std::io;
use std::path::{Path, PathBuf};

use gix::ObjectId;

/// Why mergeproof itself could not go on. What an engine does wrong is a verdict, never this.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The request cannot be met as given; the message says what to do.
    #[error("{0}")]
    Refused(String),
    /// A user's file is malformed.
    #[error("{}:{line}: {cause}", path.display())]
    Input { path: PathBuf, line: usize, cause: String },
    #[error("{}: {source}", path.display())]
    Io { path: PathBuf, source: io::Error },
    #[error("object {0} is missing")]
    MissingObject(ObjectId),
    #[error("object {id} is not a valid {expected}")]
    BadObject { id: ObjectId, expected: gix::objs::Kind },
    #[error("{0:#}")]
    Gix(#[from] gix::Error),
    /// A program we depend on did not do its job.
    #[error("{program}: {cause}")]
    Program { program: String, cause: String },
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Names the path that an I/O error is about.
pub trait IoContext<T> {
    fn at(self, path: impl AsRef<Path>) -> Result<T>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn at(self, path: impl AsRef<Path>) -> Result<T> {
        self.map_err(|source| Error::Io { path: path.as_ref().to_owned(), source })
    }
}
