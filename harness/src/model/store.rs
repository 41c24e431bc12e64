use std::cell::{OnceCell, RefCell};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use gix::hashtable::HashMap;
use gix::objs::{Find, Kind};
use gix::odb::pack::cache::{lru, object};
use gix::{ObjectId, oid};

use super::{Entry, HashKind, Mode};
use crate::{Error, IoContext, Result};

const DELTA_CACHE_BYTES: usize = 64 << 20;
/// Neighbouring merges of a real history walk the same commits and trees.
const OBJECT_CACHE_BYTES: usize = 64 << 20;

pub(super) type Object = (Kind, Rc<[u8]>);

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
    handle: OnceCell<gix::odb::Handle>,
    commit_graph: OnceCell<Option<gix::commitgraph::Graph>>,
}

/// A directory of objects that several threads read, with each pack mapped only once.
pub struct SharedObjects {
    objects: PathBuf,
    database: Arc<gix::odb::Store>,
}

impl SharedObjects {
    pub fn open(objects: &Path, hash: HashKind) -> Result<Self> {
        let database = gix::odb::at(objects, hash).at(objects)?.store();
        Ok(Self { objects: objects.to_owned(), database })
    }

    /// A store for one of `threads`, which together cache as much as a single store.
    pub fn store(&self, threads: usize) -> Store {
        let handle = OnceCell::from(cached(self.database.to_cache(), threads));
        let disk = Disk { objects: self.objects.clone(), handle, commit_graph: OnceCell::new() };
        Store { disk: Some(disk), ..Store::in_memory(self.database.object_hash()) }
    }
}

impl Store {
    pub fn in_memory(hash: HashKind) -> Self {
        Self { hash, written: RefCell::default(), disk: None }
    }

    /// Reads a repository's `objects` directory and its alternates.
    pub fn reading(objects: &Path, hash: HashKind) -> Self {
        let (handle, commit_graph) = Default::default();
        let disk = Disk { objects: objects.to_owned(), handle, commit_graph };
        Self { disk: Some(disk), ..Self::in_memory(hash) }
    }

    pub fn hash(&self) -> HashKind {
        self.hash
    }

    pub fn empty_tree(&self) -> ObjectId {
        self.hash.empty_tree()
    }

    pub fn write(&self, kind: Kind, data: &[u8]) -> Result<ObjectId> {
        let id = gix::objs::compute_hash(self.hash, kind, data)?;
        let mut written = self.written.borrow_mut();
        written.entry(id).or_insert_with(|| (kind, data.into()));
        Ok(id)
    }

    pub fn write_entry(&self, mode: Mode, content: &[u8]) -> Result<Entry> {
        let id = self.write(Kind::Blob, content)?;
        Ok(Entry { mode, id })
    }

    pub fn read(&self, id: ObjectId, expected: Kind) -> Result<Rc<[u8]>> {
        match self.find(&id)? {
            Some((kind, data)) if kind == expected => Ok(data),
            Some(_) => Err(Error::BadObject { id, expected }),
            None => Err(Error::MissingObject(id)),
        }
    }

    /// A file's bytes, a symlink's target, or the commit id of a gitlink in hexadecimal.
    pub fn content(&self, entry: Entry) -> Result<Rc<[u8]>> {
        match entry.mode {
            Mode::Gitlink => Ok(entry.id.to_string().into_bytes().into()),
            _ => self.read(entry.id, Kind::Blob),
        }
    }

    /// Every object written to this store.
    pub fn written(&self) -> Vec<(ObjectId, Kind, Rc<[u8]>)> {
        let written = self.written.borrow();
        let objects = written.iter();
        objects.map(|(id, (kind, data))| (*id, *kind, data.clone())).collect()
    }

    /// Hands over the objects written to this store, which forgets them.
    pub fn take_written(&self) -> impl Iterator<Item = (Kind, Rc<[u8]>)> {
        self.written.take().into_iter().map(|(_, object)| object)
    }

    /// Git's index of commits, if the directory or one of its alternates has a readable one.
    pub fn commit_graph(&self) -> Option<&gix::commitgraph::Graph> {
        let disk = self.disk.as_ref()?;
        let find = || {
            let alternates = disk.open(self.hash).ok()?.store_ref().alternate_db_paths().ok()?;
            let mut folders = std::iter::once(&disk.objects).chain(&alternates);
            folders.find_map(|at| gix::commitgraph::at(at.join("info"), self.hash, None).ok())
        };
        disk.commit_graph.get_or_init(find).as_ref()
    }

    pub(super) fn find_written(&self, id: &oid) -> Option<Object> {
        self.written.borrow().get(id).cloned()
    }

    pub(super) fn find(&self, id: &oid) -> Result<Option<Object>> {
        if let Some(object) = self.find_written(id) {
            return Ok(Some(object));
        }
        // Git knows the empty tree without storing it.
        if *id == *self.empty_tree() {
            return Ok(Some((Kind::Tree, Rc::default())));
        }
        let Some(disk) = &self.disk else {
            return Ok(None);
        };
        let mut buffer = Vec::new();
        let found = disk.open(self.hash)?.try_find(id, &mut buffer)?;
        Ok(found.map(|object| (object.kind, object.data.into())))
    }
}

impl Disk {
    fn open(&self, hash: HashKind) -> Result<&gix::odb::Handle> {
        if let Some(handle) = self.handle.get() {
            return Ok(handle);
        }
        let handle = gix::odb::at(&self.objects, hash).at(&self.objects)?;
        Ok(self.handle.get_or_init(|| cached(handle, 1)))
    }
}

fn cached(handle: gix::odb::Handle, threads: usize) -> gix::odb::Handle {
    let (deltas, objects) = (DELTA_CACHE_BYTES / threads, OBJECT_CACHE_BYTES / threads);
    handle
        .with_pack_cache(move || Box::new(lru::MemoryCappedHashmap::new(deltas)))
        .with_object_cache(move || Box::new(object::MemoryCappedHashmap::new(objects)))
}

impl Find for Store {
    fn try_find<'a>(
        &self,
        id: &oid,
        buffer: &'a mut Vec<u8>,
    ) -> gix::Result<Option<gix::objs::Data<'a>>> {
        let found = self.find(id).map_err(gix::Error::from_error)?;
        Ok(found.map(|(kind, data)| {
            buffer.clear();
            buffer.extend_from_slice(&data);
            gix::objs::Data::new(buffer, kind, self.hash)
        }))
    }
}
