//! Reading and writing a work tree's files. No link is ever followed.

use std::ffi::OsStr;
use std::io::Write;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::{fs, io};

use mergeproof_core::{Changes, Entry, Error, Files, IoContext, Mode, Result, Store, path};

/// Every file below `root`, but for those in the folder `own`.
pub fn read(store: &Store, root: &Path, own: &Path) -> Result<Files> {
    let mut files = Files::new();
    let mut pending = vec![PathBuf::new()];
    while let Some(folder) = pending.pop() {
        for child in fs::read_dir(root.join(&folder)).at(root)? {
            let child = child.at(root)?;
            let (name, full) = (folder.join(child.file_name()), child.path());
            let metadata = child.metadata().at(&full)?;
            if metadata.is_dir() {
                pending.extend((name != own).then_some(name));
            } else if metadata.is_file() || metadata.is_symlink() {
                let (mode, content) = read_file(&full, &metadata).at(&full)?;
                files.insert(
                    name.into_os_string().into_vec().into(),
                    store.write_entry(mode, &content)?,
                );
            }
        }
    }
    Ok(files)
}

fn read_file(file: &Path, metadata: &fs::Metadata) -> io::Result<(Mode, Vec<u8>)> {
    if metadata.is_symlink() {
        return Ok((Mode::Symlink, fs::read_link(file)?.into_os_string().into_vec()));
    }
    let executable = metadata.permissions().mode() & 0o100 != 0;
    Ok((if executable { Mode::Executable } else { Mode::File }, fs::read(file)?))
}

/// Removes whatever is at each changed path, then writes the new files. One that would lie
/// below a file or a link is left out.
pub fn apply(store: &Store, root: &Path, changes: &Changes) -> Result<()> {
    if let Some(name) = changes.keys().find(|name| !path::is_legal(name)) {
        return Err(Error::Refused(format!("{} is no path of a work tree", path::display(name))));
    }
    for name in changes.keys().filter(|name| is_reachable(root, name)) {
        remove(root, name).at(join(root, name))?;
    }
    for (name, entry) in changes {
        if let Some(entry) = entry.filter(|_| is_reachable(root, name)) {
            create(store, &join(root, name), entry)?;
        }
    }
    Ok(())
}

fn is_reachable(root: &Path, name: &[u8]) -> bool {
    let mut above = path::ancestors(name).map(|folder| fs::symlink_metadata(join(root, folder)));
    !above.any(|found| found.is_ok_and(|metadata| !metadata.is_dir()))
}

/// A file or a whole folder, and the folders above that this empties.
pub fn remove(root: &Path, name: &[u8]) -> io::Result<()> {
    let full = join(root, name);
    match fs::symlink_metadata(&full) {
        Ok(metadata) if metadata.is_dir() => fs::remove_dir_all(full)?,
        Ok(_) => fs::remove_file(full)?,
        Err(_) => return Ok(()),
    }
    // Stops at the first folder that is not empty.
    let _ = path::ancestors(name).try_for_each(|folder| fs::remove_dir(join(root, folder)));
    Ok(())
}

fn create(store: &Store, full: &Path, entry: Entry) -> Result<()> {
    if entry.mode == Mode::Gitlink {
        return fs::create_dir_all(full).at(full);
    }
    let content = store.content(entry)?;
    fs::create_dir_all(full.parent().expect("it lies below the root")).at(full)?;
    if entry.mode == Mode::Symlink {
        return symlink(OsStr::from_bytes(&content), full).at(full);
    }
    let permissions = if entry.mode == Mode::Executable { 0o755 } else { 0o644 };
    let file = fs::OpenOptions::new().write(true).create_new(true).mode(permissions).open(full);
    file.and_then(|mut file| file.write_all(&content)).at(full)
}

pub(super) fn join(root: &Path, name: &[u8]) -> PathBuf {
    root.join(OsStr::from_bytes(name))
}

#[cfg(test)]
mod tests {
    use mergeproof_core::HashKind;

    use super::*;

    #[test]
    fn nothing_is_written_or_removed_through_a_link() {
        let store = Store::in_memory(HashKind::Sha1);
        let [root, outside] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        fs::write(outside.path().join("kept"), "kept").unwrap();
        let link = store.write_entry(Mode::Symlink, outside.path().as_os_str().as_bytes()).unwrap();
        let file = store.write_entry(Mode::Executable, b"new").unwrap();
        let change = |name: &str, entry| apply(&store, root.path(), &[(name.into(), entry)].into());

        let read = |store, root| read(store, root, Path::new(".git"));

        change("link", Some(link)).unwrap();
        change("link/new", Some(file)).unwrap();
        change("link/kept", None).unwrap();
        assert_eq!(read(&store, root.path()).unwrap(), [("link".into(), link)].into());
        change("link", Some(file)).unwrap();
        assert_eq!(read(&store, root.path()).unwrap(), [("link".into(), file)].into());
        assert!(change("../escape", Some(file)).is_err());
        assert_eq!(Vec::from_iter(read(&store, outside.path()).unwrap().into_keys()), ["kept"]);
    }
}
