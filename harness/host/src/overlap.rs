//! Refuses a command whose output would replace one of its inputs or another output.

use std::collections::HashMap;
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use mergeproof_core::{Error, Result};

use crate::output::{resolved, stdout};

/// The parts of a Git directory that hold its history. A hook may well write a report beside them.
const GIT_DATA: [&str; 9] =
    ["HEAD", "config", "index", "logs", "objects", "packed-refs", "refs", "reftable", "shallow"];

/// One file, by whichever name.
#[derive(PartialEq, Eq, Hash)]
enum DiskFile {
    Existing { device: u64, inode: u64 },
    Planned(PathBuf),
}

impl DiskFile {
    /// `None` for a device or a pipe, which keeps nothing that could be lost.
    fn of(path: &Path) -> Option<Self> {
        let planned = || {
            let path = resolved(path).ok()?;
            fs::metadata(&path).map_or(Some(Self::Planned(path)), |file| Self::of_existing(&file))
        };
        fs::metadata(path).map_or_else(|_| planned(), |file| Self::of_existing(&file))
    }

    fn of_existing(file: &Metadata) -> Option<Self> {
        let keeps = file.is_file() || file.is_dir();
        keeps.then(|| Self::Existing { device: file.dev(), inode: file.ino() })
    }
}

/// The files that one command uses. Name all inputs before any output.
#[derive(Default)]
pub struct FilesInUse {
    /// What each is to the command, in words.
    roles: HashMap<DiskFile, &'static str>,
    /// Nothing at or below these may be written.
    repositories: Vec<PathBuf>,
}

impl FilesInUse {
    /// Notes inputs.
    pub fn reads(&mut self, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> &mut Self {
        let files = paths.into_iter().filter_map(|path| DiskFile::of(path.as_ref()));
        self.roles.extend(files.map(|file| (file, "an input")));
        self
    }

    /// Notes a repository as an input.
    pub fn reads_repository(&mut self, git_dir: &Path) -> &mut Self {
        self.repositories.extend(GIT_DATA.iter().flat_map(|part| resolved(&git_dir.join(part))));
        self
    }

    /// Notes outputs, unless one is in use already.
    pub fn writes(
        &mut self,
        paths: impl IntoIterator<Item = impl AsRef<Path>>,
    ) -> Result<&mut Self> {
        for path in paths {
            let path = path.as_ref();
            let is_below = |part| resolved(path).is_ok_and(|path| path.starts_with(part));
            if self.repositories.iter().any(is_below) {
                return Err(refusal(path, "a part of the repository"));
            }
            self.add_output(DiskFile::of(path), path, "another output too")?;
        }
        Ok(self)
    }

    /// For a file that is read and then written.
    pub fn updates(&mut self, path: &Path) -> Result<&mut Self> {
        Ok(self.writes([path])?.reads([path]))
    }

    /// Standard output may have been redirected to a file.
    pub fn prints(&mut self) -> Result<&mut Self> {
        let file = stdout().and_then(|stdout| stdout.metadata()).ok();
        let file = file.and_then(|file| DiskFile::of_existing(&file));
        self.add_output(file, Path::new("standard output"), "standard output too")?;
        Ok(self)
    }

    fn add_output(
        &mut self,
        file: Option<DiskFile>,
        name: &Path,
        role: &'static str,
    ) -> Result<()> {
        let earlier = file.and_then(|file| self.roles.insert(file, role));
        earlier.map_or(Ok(()), |earlier| Err(refusal(name, earlier)))
    }
}

fn refusal(path: &Path, role: &str) -> Error {
    Error::Refused(format!("{} is {role}; name another file to write", path.display()))
}
