//! Folders that set-up commands made, kept so that later cases copy them and skip the commands.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::{fs, io};

use mergeproof_core::{Failure, IoContext, ObjectId, Step};
use mergeproof_host::interrupt::lock;
use tempfile::TempDir;

use super::cli::Log;

const MOST_ITEMS: usize = 128;
const MOST_BYTES: u64 = 192 << 20;

/// Everything that a prepared folder depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Key {
    /// A clone of this commit.
    Fork(ObjectId),
    /// A clone of `fork` with `tree` checked in.
    Branch { fork: ObjectId, tree: ObjectId },
}

pub(super) struct CloneCache {
    parent: PathBuf,
    /// The most recently used comes first.
    items: Mutex<VecDeque<Arc<Item>>>,
}

struct Item {
    key: Key,
    prepared: Prepared,
    note: String,
}

/// A folder to copy, and the commands that made it.
pub(super) struct Prepared {
    folder: TempDir,
    bytes: u64,
    steps: Vec<Step>,
}

impl Prepared {
    /// Keeps a copy of `folder` below `parent`.
    pub fn keep(folder: &Path, parent: &Path, steps: Vec<Step>) -> mergeproof_core::Result<Self> {
        let copy = TempDir::with_prefix_in("prepared-", parent).at(parent)?;
        let bytes = copy_folder(folder, copy.path()).at(folder)?;
        Ok(Self { folder: copy, bytes, steps })
    }

    /// The commands that this skips are logged as having taken no time.
    pub fn copy_to(&self, folder: &Path, log: &Log) -> mergeproof_core::Result<()> {
        self.steps.iter().for_each(|step| log.record(Step { ms: 0.0, ..step.clone() }));
        copy_folder(self.folder.path(), folder).map(drop).at(folder)
    }
}

impl CloneCache {
    pub fn new(parent: &Path) -> Self {
        Self { parent: parent.to_owned(), items: Mutex::default() }
    }

    /// Creates `folder` as a copy, or else through `make`, and returns the note that `make` gave.
    pub fn provide(
        &self,
        key: Key,
        folder: &Path,
        log: &Log,
        make: impl FnOnce() -> Result<String, Failure>,
    ) -> Result<String, Failure> {
        if let Some(item) = self.take(key) {
            item.prepared.copy_to(folder, log)?;
            return Ok(item.note.clone());
        }
        let earlier = log.steps().len();
        let note = make()?;
        let prepared = Prepared::keep(folder, &self.parent, log.steps().split_off(earlier))?;
        self.put(Item { key, prepared, note: note.clone() });
        Ok(note)
    }

    fn take(&self, key: Key) -> Option<Arc<Item>> {
        let mut items = lock(&self.items);
        let at = items.iter().position(|item| item.key == key)?;
        let item = items.remove(at)?;
        items.push_front(item.clone());
        Some(item)
    }

    fn put(&self, item: Item) {
        let mut items = lock(&self.items);
        items.push_front(Arc::new(item));
        let mut total = 0;
        let fitting = items.iter().take(MOST_ITEMS).take_while(|item| {
            total += item.prepared.bytes;
            total <= MOST_BYTES
        });
        let kept = fitting.count();
        items.truncate(kept);
    }
}

/// Copies what is in `from` into `to` without following a link, and returns the space it takes.
pub(super) fn copy_folder(from: &Path, to: &Path) -> io::Result<u64> {
    const PAGE: u64 = 4096;
    fs::create_dir_all(to)?;
    let mut bytes = 0;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let (source, target, kind) = (entry.path(), to.join(entry.file_name()), entry.file_type()?);
        bytes += PAGE;
        if kind.is_dir() {
            bytes += copy_folder(&source, &target)?;
        } else if kind.is_symlink() {
            std::os::unix::fs::symlink(fs::read_link(source)?, target)?;
        } else {
            bytes += fs::copy(source, target)?;
        }
    }
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Asks for folder number `number`, and says whether it had to be made.
    fn was_made(clones: &CloneCache, number: usize) -> bool {
        let case = tempfile::tempdir().unwrap();
        let (folder, mut made) = (case.path().join("clone"), false);
        let key = Key::Fork(ObjectId::from_bytes_or_panic(&[number as u8; 20]));
        let note = clones.provide(key, &folder, &Log::default(), || {
            made = true;
            fs::create_dir(&folder).unwrap();
            std::os::unix::fs::symlink("nowhere", folder.join("link")).unwrap();
            Ok(number.to_string())
        });
        assert_eq!(note.unwrap(), number.to_string());
        assert_eq!(fs::read_link(folder.join("link")).unwrap(), Path::new("nowhere"));
        made
    }

    #[test]
    fn what_was_used_longest_ago_leaves_the_disk() {
        let parent = tempfile::tempdir().unwrap();
        let clones = CloneCache::new(parent.path());
        assert!((0..MOST_ITEMS).all(|number| was_made(&clones, number)));
        assert!(!was_made(&clones, 0));
        assert!(was_made(&clones, MOST_ITEMS));
        assert!(!was_made(&clones, 0));
        assert!(was_made(&clones, 1));
        assert_eq!(fs::read_dir(parent.path()).unwrap().count(), MOST_ITEMS);
    }
}
