//! A real, bare Git repository of our own, which engines may read and write.

use std::cell::RefCell;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use foldhash::HashSet;
use gix_object::TreeRefIter;

use crate::{HashKind, IoContext, ObjectId, ObjectKind, Result, Store, pack, path};

/// It has no hooks and none of a user's or a fixture's configuration. Objects that exist
/// elsewhere are borrowed through Git's alternates, so their repository is only read.
pub struct Repo {
    path: PathBuf,
    borrowed: Vec<PathBuf>,
    store: Store,
    flushed: RefCell<HashSet<ObjectId>>,
}

impl Repo {
    /// Creates it at `path`, borrowing from the given `objects` directories.
    pub fn create(path: &Path, hash: HashKind, borrowed: &[PathBuf]) -> Result<Self> {
        for folder in ["objects/pack", "objects/info", "refs"] {
            fs::create_dir_all(path.join(folder)).at(path)?;
        }
        let format = match hash {
            HashKind::Sha256 => "1\n[extensions]\nobjectformat = sha256",
            HashKind::Sha1 => "0",
        };
        let config = format!(
            "[core]\nbare = true\ncompression = 0\ncreateObject = rename\nrepositoryformatversion = {format}\n"
        );
        fs::write(path.join("config"), config).at(path)?;
        fs::write(path.join("HEAD"), "ref: refs/heads/main\n").at(path)?;
        if !borrowed.is_empty() {
            let lines = borrowed.iter();
            let lines = lines.map(|objects| path::display(objects.as_os_str().as_bytes()) + "\n");
            let alternates = path.join("objects/info/alternates");
            fs::write(alternates, lines.collect::<String>()).at(path)?;
        }
        Ok(Self { borrowed: borrowed.to_vec(), ..Self::open(path, hash) })
    }

    /// Opens one that [`Repo::create`] made.
    #[doc(hidden)]
    pub fn open(path: &Path, hash: HashKind) -> Self {
        Self {
            path: path.to_owned(),
            borrowed: Vec::new(),
            store: Store::reading(&path.join("objects"), hash),
            flushed: RefCell::default(),
        }
    }

    /// The Git directory.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Its objects.
    pub fn store(&self) -> &Store {
        &self.store
    }

    /// Makes what was written to the store visible to other programs.
    pub fn flush(&self) -> Result<()> {
        let mut flushed = self.flushed.borrow_mut();
        let written = self.store.written().into_iter();
        let fresh = written.filter(|(id, ..)| flushed.insert(*id));
        let fresh = fresh.map(|(id, kind, data)| (id, (kind, data))).collect();
        pack::write(&self.path.join("objects"), self.store.hash(), fresh)
    }

    /// Copies the named commits and trees, with all they reach, to a new repository at `path`.
    /// Borrowed objects stay borrowed. Commits become branches, and trees tags.
    #[doc(hidden)]
    pub fn export(&self, path: &Path, named: &[(&str, ObjectId)]) -> Result<()> {
        let hash = self.store.hash();
        Self::create(path, hash, &self.borrowed)?;
        let mut seen = HashSet::default();
        let mut pending: Vec<ObjectId> = named.iter().map(|(_, id)| *id).collect();
        let mut objects = Vec::new();
        while let Some(id) = pending.pop() {
            if !seen.insert(id) || !self.owns(id) {
                continue;
            }
            let Some((kind, data)) = self.store.find(id)? else {
                continue;
            };
            match kind {
                ObjectKind::Commit => {
                    let commit = self.store.commit(id)?;
                    pending.extend([commit.tree].into_iter().chain(commit.parents));
                }
                ObjectKind::Tree => {
                    let entries =
                        TreeRefIter::from_bytes(&data, hash.plumbing()).map_while(Result::ok);
                    pending.extend(entries.map(|entry| ObjectId(entry.oid.to_owned())));
                }
                ObjectKind::Blob | ObjectKind::Tag => {}
            }
            objects.push((id, (kind, data)));
        }
        pack::write(&path.join("objects"), hash, objects)?;
        let refs = named.iter().map(|(name, id)| {
            let is_commit = self.store.read(*id, ObjectKind::Commit).is_ok();
            format!("{id} refs/{}/{name}\n", if is_commit { "heads" } else { "tags" })
        });
        fs::write(path.join("packed-refs"), refs.collect::<String>()).at(path)
    }

    /// Whether the object would vanish with this repository.
    fn owns(&self, id: ObjectId) -> bool {
        let loose = || {
            let hex = id.to_string();
            self.path.join("objects").join(&hex[..2]).join(&hex[2..])
        };
        self.borrowed.is_empty() || self.store.find_written(id).is_some() || loose().exists()
    }
}
