//! Writing the files that a user names, without losing or exposing what was there.

use std::fs::{self, File, Metadata, Permissions, TryLockError};
use std::io::{self, BufWriter, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Component, Path, PathBuf};

use mergeproof_core::{Error, IoContext, Result};

use crate::interrupt;
use crate::interrupt::Temporary;

/// Linux's own limit.
const MOST_LINKS: usize = 40;

/// Replaces `path` with what `fill` writes, or leaves it as it was. A file that exists keeps its
/// permissions.
pub fn write_atomically(
    path: &Path,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    let write = |file: &File| {
        let mut out = BufWriter::new(file);
        fill(&mut out).and_then(|()| out.flush()).at(path)
    };
    let old = fs::metadata(path).ok();
    // Renaming would replace a device or a pipe, and cut off a file that a shell appends to.
    if let Some(stream) = old.as_ref().and_then(standard_stream) {
        return write(&stream);
    }
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return write(&File::create(path).at(path)?);
    }
    let target = resolved(path).at(path)?;
    let folder = target.parent().unwrap_or(&target);
    fs::create_dir_all(folder).at(folder)?;
    let (file, staged) = stage(folder, old.as_ref()).at(path)?;
    write(&file)?;
    fs::rename(staged.path(), &target).at(path)
}

/// Writes a file that we will read again, unless it is over `limit` bytes or `parse` refuses it.
pub fn write_readable<T>(
    path: &Path,
    text: &str,
    limit: u64,
    parse: impl FnOnce(&str) -> Result<T>,
) -> Result<()> {
    let refuse = |why: String| {
        Error::Refused(format!(
            "{} was not written, since it could not be read again: {why}",
            path.display()
        ))
    };
    if text.len() as u64 > limit {
        return Err(refuse(format!("it is larger than the limit of {} MiB", limit >> 20)));
    }
    parse(text).map_err(|error| refuse(error.to_string()))?;
    write_atomically(path, |out| out.write_all(text.as_bytes()))
}

/// A new file in `folder` that is at no time open to more people than `old`.
fn stage(folder: &Path, old: Option<&Metadata>) -> io::Result<(File, Temporary)> {
    let _running = interrupt::defer();
    let at_first = Permissions::from_mode(if old.is_some() { 0o600 } else { 0o666 });
    let (file, path) =
        tempfile::Builder::new().permissions(at_first).tempfile_in(folder)?.keep()?;
    let staged = Temporary::new(path);
    if let Some(old) = old {
        let _ = std::os::unix::fs::fchown(&file, Some(old.uid()), None);
        let same_group = std::os::unix::fs::fchown(&file, None, Some(old.gid())).is_ok();
        let kept = if same_group { 0o777 } else { 0o707 };
        file.set_permissions(Permissions::from_mode(old.mode() & kept))?;
    }
    Ok((file, staged))
}

fn standard_stream(file: &Metadata) -> Option<File> {
    let mut streams =
        [duplicate(io::stdout().as_fd()), duplicate(io::stderr().as_fd())].into_iter();
    streams.find_map(|stream| stream.ok().filter(|stream| is_open_on(stream, file)))
}

/// Standard output without its buffer.
pub fn stdout() -> io::Result<File> {
    duplicate(io::stdout().as_fd())
}

fn duplicate(stream: BorrowedFd) -> io::Result<File> {
    stream.try_clone_to_owned().map(File::from)
}

fn is_open_on(open: &File, file: &Metadata) -> bool {
    open.metadata().is_ok_and(|open| (open.dev(), open.ino()) == (file.dev(), file.ino()))
}

/// The absolute path without links, which unlike `canonicalize` need not exist yet.
pub(crate) fn resolved(path: &Path) -> io::Result<PathBuf> {
    let (mut done, mut rest, mut links) = (PathBuf::new(), std::path::absolute(path)?, 0);
    loop {
        let mut components = rest.components();
        match components.next() {
            None => return Ok(done),
            Some(Component::ParentDir) => _ = done.pop(),
            Some(Component::CurDir) => {}
            Some(name) => done.push(name),
        }
        rest = components.as_path().to_owned();
        if let Ok(target) = fs::read_link(&done) {
            links += 1;
            if links > MOST_LINKS {
                return Err(rustix::io::Errno::LOOP.into());
            }
            done.pop();
            rest = target.join(rest);
        }
    }
}

/// The sole right to replace a file. The lock is on a file beside it, since each replacement is a
/// new file.
#[derive(Debug)]
pub struct WriteLock {
    // Declared first, so that the name goes while the lock is still held.
    _name: Temporary,
    _locked: File,
}

impl WriteLock {
    /// Waits for whoever has it.
    pub fn wait_for(path: &Path) -> Result<Self> {
        Self::take(path, |file| file.lock().at(path))
    }

    /// Refuses if another process has it.
    pub fn claim(path: &Path) -> Result<Self> {
        Self::take(path, |file| refuse_if_busy(file.try_lock(), path))
    }

    fn take(path: &Path, lock: impl Fn(&File) -> Result<()>) -> Result<Self> {
        let target = resolved(path).at(path)?;
        let (folder, name) = (target.parent().unwrap_or(&target), target.file_name());
        let sidecar = folder.join(format!(".{}.lock", name.unwrap_or_default().display()));
        fs::create_dir_all(folder).at(folder)?;
        loop {
            let file = File::options().append(true).create(true).open(&sidecar).at(&sidecar)?;
            lock(&file)?;
            let _running = interrupt::defer();
            // Its last holder may have removed it while we waited.
            if fs::metadata(&sidecar).is_ok_and(|named| is_open_on(&file, &named)) {
                return Ok(Self { _name: Temporary::new(sidecar), _locked: file });
            }
        }
    }
}

/// Turns a lock that somebody else holds into an error. A file system without locks is no error.
pub fn refuse_if_busy(attempt: Result<(), TryLockError>, path: &Path) -> Result<()> {
    match attempt {
        Err(TryLockError::WouldBlock) => Err(Error::Refused(format!(
            "{}: another process is writing it; wait for that one to end",
            path.display()
        ))),
        Ok(()) | Err(TryLockError::Error(_)) => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn a_rewritten_file_keeps_its_permissions_and_its_link() {
        let folder = tempfile::tempdir().unwrap();
        let (file, link) = (folder.path().join("file"), folder.path().join("link"));
        symlink("file", &link).unwrap();
        for mode in [0o600, 0o640, 0o666] {
            write_atomically(&link, |out| out.write_all(b"old")).unwrap();
            fs::set_permissions(&file, Permissions::from_mode(mode)).unwrap();
            write_atomically(&link, |out| out.write_all(b"new")).unwrap();
            assert_eq!(file.metadata().unwrap().mode() & 0o777, mode);
        }
        assert!(write_atomically(&link, |_| Err(io::Error::other("full"))).is_err());
        assert_eq!(fs::read(&file).unwrap(), b"new");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
    }

    #[test]
    fn a_path_resolves_through_links_to_what_does_not_exist() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        symlink("a/b", root.join("link")).unwrap();
        symlink("loop", root.join("loop")).unwrap();
        assert_eq!(resolved(&root.join("link/../c/./d")).unwrap(), root.join("a/c/d"));
        assert!(resolved(&root.join("loop")).is_err());
    }
}
