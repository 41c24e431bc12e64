//! One directory's entries, without what lies below them.

use std::cmp::Ordering;
use std::rc::Rc;

use bstr::{BString, ByteSlice};
use gix_object::TreeRefIter;
use gix_object::tree::{EntryRef, name_order};

use crate::{Entry, Error, Mode, ObjectId, ObjectKind, Result, Store};

/// What a directory holds under one name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Node {
    /// A tree.
    Directory(ObjectId),
    /// Anything else.
    File(Entry),
}

/// A tree object, read but not parsed.
pub struct Listing {
    id: ObjectId,
    data: Rc<[u8]>,
}

impl Listing {
    /// Reads the tree `id`.
    pub fn read(store: &Store, id: ObjectId) -> Result<Self> {
        Ok(Self { id, data: store.read(id, ObjectKind::Tree)? })
    }

    /// The tree's id.
    pub fn id(&self) -> ObjectId {
        self.id
    }

    /// Calls `visit` with each name at which the two differ, and what each holds there. A
    /// directory's name ends in a slash.
    pub fn compare(
        &self,
        other: &Self,
        mut visit: impl FnMut(BString, [Option<Node>; 2]),
    ) -> Result<()> {
        let (mut old, mut new) = (Cursor(self.id, &self.data), Cursor(other.id, &other.data));
        while old.1 != new.1 {
            old.skip_shared(&mut new);
            let (old_entry, new_entry) = (old.peek()?, new.peek()?);
            let order = match (&old_entry, &new_entry) {
                (Some(a), Some(b)) => order(a, b),
                (Some(_), None) => Ordering::Less,
                (None, _) => Ordering::Greater,
            };
            let before = old_entry.filter(|_| order.is_le()).inspect(|_| old.advance());
            let after = new_entry.filter(|_| order.is_ge()).inspect(|_| new.advance());
            let nodes = [before, after].map(|entry| entry.as_ref().map(node));
            if let Some(entry) = before.or(after)
                && nodes[0] != nodes[1]
            {
                let mut name = entry.filename.to_owned();
                name.extend(entry.mode.is_tree().then_some(b'/'));
                visit(name, nodes);
            }
        }
        Ok(())
    }
}

/// The entries of a tree that are still to be compared. Those that agree are never parsed.
struct Cursor<'a>(ObjectId, &'a [u8]);

impl<'a> Cursor<'a> {
    fn peek(&self) -> Result<Option<EntryRef<'a>>> {
        let entry = TreeRefIter::from_bytes(self.1, self.0.kind().plumbing()).next().transpose();
        entry.map_err(|_| Error::BadObject { id: self.0, expected: ObjectKind::Tree })
    }

    fn first(&self) -> Option<&'a [u8]> {
        self.1.get(..self.1.find_byte(0)? + 1 + self.0.as_bytes().len())
    }

    fn advance(&mut self) {
        self.1 = self.first().map_or(&[], |first| &self.1[first.len()..]);
    }

    fn skip_shared(&mut self, other: &mut Self) {
        while let Some(first) = self.first().filter(|first| other.1.starts_with(first)) {
            (self.1, other.1) = (&self.1[first.len()..], &other.1[first.len()..]);
        }
    }
}

fn node(entry: &EntryRef) -> Node {
    file_entry(entry).map_or_else(|| Node::Directory(id_of(entry)), Node::File)
}

pub(crate) fn order(a: &EntryRef, b: &EntryRef) -> Ordering {
    name_order(a.filename, a.mode.is_tree(), b.filename, b.mode.is_tree())
}

pub(crate) fn id_of(entry: &EntryRef) -> ObjectId {
    ObjectId(entry.oid.to_owned())
}

pub(crate) fn file_entry(entry: &EntryRef) -> Option<Entry> {
    Some(Entry { mode: Mode::from_kind(entry.mode.kind())?, id: id_of(entry) })
}
