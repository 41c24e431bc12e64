//! Folders that only this user can enter, since they hold copies of a repository's content.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use mergeproof_core::{IoContext, Result};

use crate::interrupt;
use crate::interrupt::Temporary;

const SCRATCH_PREFIX: &str = "mergeproof-scratch-";
/// Locked for as long as the folder's process lives, however that ends.
const CLAIM: &str = ".in-use";

/// A new private folder that is removed when dropped and on an interrupt.
#[derive(Debug)]
pub struct Scratch {
    folder: Temporary,
    _claim: Claim,
}

impl Scratch {
    /// Also removes what killed processes left in `parent`.
    pub fn new_in(parent: &Path) -> Result<Self> {
        abandoned(parent, SCRATCH_PREFIX).iter().for_each(|old| _ = fs::remove_dir_all(old));
        let _running = interrupt::defer();
        let folder = Temporary::new(private_folder(parent, SCRATCH_PREFIX)?);
        Ok(Self { _claim: Claim::on(folder.path())?, folder })
    }

    /// In the system's temporary directory, or in memory where the machine has room for that
    /// and the user named no other: merges write many small files.
    pub fn temporary() -> Result<Self> {
        let memory = Path::new("/dev/shm");
        let roomy = rustix::fs::statvfs(memory).is_ok_and(|fs| fs.f_bavail * fs.f_frsize > 1 << 30);
        if roomy
            && std::env::var_os("TMPDIR").is_none()
            && let Ok(scratch) = Self::new_in(memory)
        {
            return Ok(scratch);
        }
        Self::new_in(&std::env::temp_dir())
    }

    /// It is absolute.
    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

/// Makes a folder with a new name that starts with `prefix`, and returns its absolute path.
pub fn private_folder(parent: &Path, prefix: &str) -> Result<PathBuf> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(prefix).permissions(Permissions::from_mode(0o700));
    Ok(builder.tempdir_in(std::path::absolute(parent).at(parent)?).at(parent)?.keep())
}

/// Marks a folder as in use. Once this drops or the process dies, the folder is [`abandoned`].
#[derive(Debug)]
pub struct Claim {
    _locked: File,
}

impl Claim {
    /// For a folder that this process has just made.
    pub fn on(folder: &Path) -> Result<Self> {
        // It gets its name only once it is locked. Without locks it gets none, and is never swept.
        let file = tempfile::NamedTempFile::new_in(folder).at(folder)?;
        if file.as_file().try_lock().is_err() {
            return Ok(Self { _locked: file.into_file() });
        }
        Ok(Self { _locked: file.persist(folder.join(CLAIM)).map_err(|e| e.error).at(folder)? })
    }

    /// Whether `path` is the file that marks a claim.
    pub fn is_marker(path: &Path) -> bool {
        path.ends_with(CLAIM)
    }
}

/// This user's folders in `parent` that start with `prefix` and whose [`Claim`] has ended.
pub fn abandoned(parent: &Path, prefix: &str) -> Vec<PathBuf> {
    let is_ours = |entry: &fs::DirEntry| {
        let user = rustix::process::geteuid().as_raw();
        entry.file_name().as_encoded_bytes().starts_with(prefix.as_bytes())
            && entry.metadata().is_ok_and(|folder| folder.is_dir() && folder.uid() == user)
    };
    let is_free = |folder: &PathBuf| {
        File::open(folder.join(CLAIM)).is_ok_and(|claim| claim.try_lock_shared().is_ok())
    };
    let entries = fs::read_dir(parent).into_iter().flatten().flatten();
    entries.filter(is_ours).map(|entry| entry.path()).filter(is_free).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_folder_whose_claim_has_ended_is_swept() {
        let parent = tempfile::tempdir().unwrap();
        let [dead, unclaimed] =
            [(); 2].map(|()| private_folder(parent.path(), SCRATCH_PREFIX).unwrap());
        fs::write(dead.join(CLAIM), "").unwrap();
        let live = Scratch::new_in(parent.path()).unwrap();
        drop(Scratch::new_in(parent.path()).unwrap());
        assert_eq!([&dead, &unclaimed, live.path()].map(Path::exists), [false, true, true]);
        assert_eq!(live.path().metadata().unwrap().mode() & 0o777, 0o700);
    }
}
