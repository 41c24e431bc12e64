//! Our store as the object database of the gix under test. Only bytes cross, so that gix can be
//! upgraded by itself.

use std::cell::Cell;
use std::io::Read;
use std::path::PathBuf;

use gix::objs::{Data, Find, FindHeader, Header, Kind, Write};
use gix::{ObjectId, oid};
use mergeproof_core::{HashKind, ObjectKind, Repo, Store};

const KINDS: [(ObjectKind, Kind); 4] = [
    (ObjectKind::Blob, Kind::Blob),
    (ObjectKind::Tree, Kind::Tree),
    (ObjectKind::Commit, Kind::Commit),
    (ObjectKind::Tag, Kind::Tag),
];

thread_local! {
/// The merges of a batch share a repository.
static LAST_GRAPH: Cell<Option<(PathBuf, Option<gix::commitgraph::Graph>)>> = const { Cell::new(None) };
}

pub fn to_gix(id: mergeproof_core::ObjectId) -> ObjectId {
    ObjectId::from_bytes_or_panic(id.as_bytes())
}

pub fn from_gix(id: &oid) -> mergeproof_core::ObjectId {
    mergeproof_core::ObjectId::from_bytes_or_panic(id.as_bytes())
}

pub fn hash_to_gix(hash: HashKind) -> gix::hash::Kind {
    to_gix(hash.null()).kind()
}

/// Lends `work` Git's index of commits, if the repository or one that it borrows from has one.
pub fn with_commit_graph<T>(
    repo: &Repo,
    work: impl FnOnce(Option<&gix::commitgraph::Graph>) -> T,
) -> T {
    let open = |at: &PathBuf| {
        gix::commitgraph::at(at.join("info"), hash_to_gix(repo.store().hash()), None).ok()
    };
    let (path, graph) = match LAST_GRAPH.take() {
        Some(last) if last.0 == repo.path() => last,
        _ => (repo.path().to_owned(), repo.store().folders().iter().flatten().find_map(open)),
    };
    let result = work(graph.as_ref());
    LAST_GRAPH.set(Some((path, graph)));
    result
}

/// A store as gix's object database.
pub struct Objects<'a>(pub &'a Store);

impl Find for Objects<'_> {
    fn try_find<'a>(&self, id: &oid, buffer: &'a mut Vec<u8>) -> gix::Result<Option<Data<'a>>> {
        let found = self.0.find(from_gix(id)).map_err(gix::Error::from_error)?;
        Ok(found.map(|(kind, data)| {
            buffer.clear();
            buffer.extend_from_slice(&data);
            let kind = KINDS.iter().find(|(ours, _)| *ours == kind).expect("all are listed").1;
            Data::new(buffer, kind, id.kind())
        }))
    }
}

impl FindHeader for Objects<'_> {
    fn try_header(&self, id: &oid) -> gix::Result<Option<Header>> {
        let header = |found: Data| Header { kind: found.kind, size: found.data.len() as u64 };
        Ok(self.try_find(id, &mut Vec::new())?.map(header))
    }
}

impl Write for Objects<'_> {
    fn write_buf(&self, kind: Kind, data: &[u8]) -> gix::Result<ObjectId> {
        let kind = KINDS.iter().find(|(_, theirs)| *theirs == kind).expect("all are listed").0;
        self.0.write(kind, data).map(to_gix).map_err(gix::Error::from_error)
    }

    fn write_stream(&self, kind: Kind, _: u64, from: &mut dyn Read) -> gix::Result<ObjectId> {
        let mut data = Vec::new();
        from.read_to_end(&mut data).map_err(gix::Error::from_error)?;
        self.write_buf(kind, &data)
    }

    fn write_buf_with_known_id(
        &self,
        kind: Kind,
        data: &[u8],
        _: ObjectId,
    ) -> gix::Result<ObjectId> {
        self.write_buf(kind, data)
    }

    fn write_stream_with_known_id(
        &self,
        kind: Kind,
        size: u64,
        from: &mut dyn Read,
        _: ObjectId,
    ) -> gix::Result<ObjectId> {
        self.write_stream(kind, size, from)
    }
}
