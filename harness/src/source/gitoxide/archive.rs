//! A fixture archive, read in memory.
//!
//! Its repositories carry configuration, hooks and symlinks. None of that reaches the disk.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use mergeproof_core::{Error, IoContext, Result, Store};
use regex::Regex;

pub(super) struct Archive {
    name: PathBuf,
    /// Regular files only.
    files: BTreeMap<String, Vec<u8>>,
}

impl Archive {
    pub fn read(name: &str, tar: &[u8]) -> Result<Self> {
        Ok(Self { name: name.into(), files: regular_files(tar).at(name)? })
    }

    /// Names a file of the archive in a message.
    pub fn locate(&self, path: &str) -> PathBuf {
        self.name.join(path)
    }

    pub fn file(&self, path: &str) -> Result<&[u8]> {
        let found = self.files.get(path).ok_or(io::Error::from(io::ErrorKind::NotFound));
        Ok(found.at(self.locate(path))?)
    }

    /// Copies the objects of all its repositories to `store`, by way of the new folder `scratch`.
    pub fn copy_objects(&self, store: &Store, scratch: &Path) -> Result<()> {
        let object_file =
            r"\.git/objects/([0-9a-f]{2}|pack)/([0-9a-f]+|pack-[0-9a-f]+\.(?:pack|idx))$";
        let object_file = Regex::new(object_file).expect("the pattern is valid");
        fs::create_dir(scratch).at(scratch)?;
        for (path, bytes) in &self.files {
            if let Some((_, [folder, name])) = object_file.captures(path).map(|c| c.extract()) {
                let folder = scratch.join(folder);
                fs::create_dir_all(&folder).at(&folder)?;
                fs::write(folder.join(name), bytes).at(&folder)?;
            }
        }
        let objects = Store::reading(scratch, store.hash());
        for id in objects.stored_ids()? {
            let (kind, data) = objects.find(id)?.ok_or(Error::MissingObject(id))?;
            if store.write(kind, &data)? != id {
                return Err(Error::BadObject { id, expected: kind });
            }
        }
        Ok(())
    }
}

fn regular_files(tar: &[u8]) -> io::Result<BTreeMap<String, Vec<u8>>> {
    let mut files = BTreeMap::new();
    for entry in tar::Archive::new(tar).entries()? {
        let mut entry = entry?;
        if entry.header().entry_type().is_file() {
            let path = entry.path()?.to_string_lossy().trim_start_matches("./").to_owned();
            entry.read_to_end(files.entry(path).insert_entry(Vec::new()).get_mut())?;
        }
    }
    Ok(files)
}
