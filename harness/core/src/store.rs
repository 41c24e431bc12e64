use std::cell::{OnceCell, RefCell};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashMap;
use gix_object::Find;
use gix_pack::cache::{lru, object};

use crate::{Entry, Error, HashKind, IoContext, Mode, ObjectId, ObjectKind, Result};

const DELTA_CACHE_BYTES: usize = 64 << 20;
/// Neighbouring merges of a real history walk the same commits and trees.
const OBJECT_CACHE_BYTES: usize = 64 << 20;

pub(crate) type Object = (ObjectKind, Rc<[u8]>);

/// Git objects. New ones stay in memory, so a store never changes the directory it reads.
///
/// A store belongs to one thread.
pub struct Store {
    hash: HashKind,
    written: RefCell<HashMap<ObjectId, Object>>,
    disk: Option<Disk>,
}

struct Disk {
    objects: PathBuf,
    // Opened on the first read, when everything that other programs wrote is there.
    handle: OnceCell<gix_odb::Handle>,
    commit_graph: OnceCell<Option<gix_commitgraph::Graph>>,
}

/// A directory of objects that several threads read, with each pack mapped only once.
pub struct SharedObjects {
    objects: PathBuf,
    hash: HashKind,
    database: Arc<gix_odb::Store>,
}

impl SharedObjects {
    /// Opens an `objects` directory and its alternates.
    pub fn open(objects: &Path, hash: HashKind) -> Result<Self> {
        let database = gix_odb::at(objects, hash.plumbing()).at(objects)?.store();
        Ok(Self { objects: objects.to_owned(), hash, database })
    }

    /// A store for one of `threads`, which together cache as much as a single store.
    pub fn store(&self, threads: usize) -> Store {
        let handle = OnceCell::from(cached(self.database.to_cache(), threads));
        let disk = Disk { objects: self.objects.clone(), handle, commit_graph: OnceCell::new() };
        Store { disk: Some(disk), ..Store::in_memory(self.hash) }
    }
}

impl Store {
    /// A store that holds only what is written to it.
    pub fn in_memory(hash: HashKind) -> Self {
        Self { hash, written: RefCell::default(), disk: None }
    }

    /// Reads a repository's `objects` directory and its alternates.
    pub fn reading(objects: &Path, hash: HashKind) -> Self {
        let (handle, commit_graph) = Default::default();
        let disk = Disk { objects: objects.to_owned(), handle, commit_graph };
        Self { disk: Some(disk), ..Self::in_memory(hash) }
    }

    /// The hash that names its objects.
    pub fn hash(&self) -> HashKind {
        self.hash
    }

    /// The id of the tree with no entries, which every store can read.
    pub fn empty_tree(&self) -> ObjectId {
        self.hash.empty_tree()
    }

    /// Adds an object, given without Git's header.
    pub fn write(&self, kind: ObjectKind, data: &[u8]) -> Result<ObjectId> {
        let id = ObjectId(
            gix_object::compute_hash(self.hash.plumbing(), kind.plumbing(), data)
                .map_err(Error::repository)?,
        );
        let mut written = self.written.borrow_mut();
        written.entry(id).or_insert_with(|| (kind, data.into()));
        Ok(id)
    }

    /// Adds a file's content.
    pub fn write_entry(&self, mode: Mode, content: &[u8]) -> Result<Entry> {
        let id = self.write(ObjectKind::Blob, content)?;
        Ok(Entry { mode, id })
    }

    /// An object without Git's header. It is an error if it is missing or of another kind.
    pub fn read(&self, id: ObjectId, expected: ObjectKind) -> Result<Rc<[u8]>> {
        match self.find(id)? {
            Some((kind, data)) if kind == expected => Ok(data),
            Some(_) => Err(Error::BadObject { id, expected }),
            None => Err(Error::MissingObject(id)),
        }
    }

    /// A file's bytes, a symlink's target, or the commit id of a gitlink in hexadecimal.
    pub fn content(&self, entry: Entry) -> Result<Rc<[u8]>> {
        match entry.mode {
            Mode::Gitlink => Ok(entry.id.to_string().into_bytes().into()),
            _ => self.read(entry.id, ObjectKind::Blob),
        }
    }

    /// Every object written to this store.
    pub(crate) fn written(&self) -> Vec<(ObjectId, ObjectKind, Rc<[u8]>)> {
        let written = self.written.borrow();
        let objects = written.iter();
        objects.map(|(id, (kind, data))| (*id, *kind, data.clone())).collect()
    }

    /// Hands over the objects written to this store, which forgets them.
    #[doc(hidden)]
    pub fn take_written(&self) -> impl Iterator<Item = (ObjectKind, Rc<[u8]>)> {
        self.written.take().into_values()
    }

    /// The directory that it reads, then those that this borrows from.
    #[doc(hidden)]
    pub fn folders(&self) -> Result<Vec<PathBuf>> {
        let Some(disk) = &self.disk else { return Ok(Vec::new()) };
        let alternates =
            disk.open(self.hash)?.store_ref().alternate_db_paths().map_err(Error::repository)?;
        Ok(std::iter::once(disk.objects.clone()).chain(alternates).collect())
    }

    /// The id of every object on disk.
    #[doc(hidden)]
    pub fn stored_ids(&self) -> Result<Vec<ObjectId>> {
        let Some(disk) = &self.disk else { return Ok(Vec::new()) };
        let ids = disk.open(self.hash)?.iter().map_err(Error::repository)?;
        ids.map(|id| id.map(ObjectId).map_err(Error::repository)).collect()
    }

    /// Git's index of commits, if the directory or one of its alternates has a readable one.
    pub(crate) fn commit_index(&self) -> Option<&gix_commitgraph::Graph> {
        let open =
            |at: &PathBuf| gix_commitgraph::at(at.join("info"), self.hash.plumbing(), None).ok();
        let find = || self.folders().ok()?.iter().find_map(open);
        self.disk.as_ref()?.commit_graph.get_or_init(find).as_ref()
    }

    pub(crate) fn find_written(&self, id: ObjectId) -> Option<Object> {
        self.written.borrow().get(&id).cloned()
    }

    /// An object of whichever kind, if there is one.
    pub fn find(&self, id: ObjectId) -> Result<Option<(ObjectKind, Rc<[u8]>)>> {
        if let Some(object) = self.find_written(id) {
            return Ok(Some(object));
        }
        // Git knows the empty tree without storing it.
        if id == self.empty_tree() {
            return Ok(Some((ObjectKind::Tree, Rc::default())));
        }
        let Some(disk) = &self.disk else {
            return Ok(None);
        };
        let mut buffer = Vec::new();
        let found =
            disk.open(self.hash)?.try_find(&id.0, &mut buffer).map_err(Error::repository)?;
        Ok(found.map(|object| (ObjectKind::of(object.kind), object.data.into())))
    }
}

impl Disk {
    fn open(&self, hash: HashKind) -> Result<&gix_odb::Handle> {
        if let Some(handle) = self.handle.get() {
            return Ok(handle);
        }
        let handle = gix_odb::at(&self.objects, hash.plumbing()).at(&self.objects)?;
        Ok(self.handle.get_or_init(|| cached(handle, 1)))
    }
}

fn cached(handle: gix_odb::Handle, threads: usize) -> gix_odb::Handle {
    let (deltas, objects) = (DELTA_CACHE_BYTES / threads, OBJECT_CACHE_BYTES / threads);
    handle
        .with_pack_cache(move || Box::new(lru::MemoryCappedHashmap::new(deltas)))
        .with_object_cache(move || Box::new(object::MemoryCappedHashmap::new(objects)))
}
