//! The names and kinds of objects. They are our own types, so that no release of gix is a part of
//! our interface.

use std::fmt;
use std::str::FromStr;

/// The hash that names a repository's objects.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum HashKind {
    /// 20 bytes.
    #[default]
    Sha1,
    /// 32 bytes.
    Sha256,
}

impl HashKind {
    /// The id of the tree with no entries.
    pub fn empty_tree(self) -> ObjectId {
        ObjectId(self.plumbing().empty_tree())
    }

    /// The id of the file with no content.
    pub fn empty_blob(self) -> ObjectId {
        ObjectId(self.plumbing().empty_blob())
    }

    /// The id of all zeros, which names no object.
    pub fn null(self) -> ObjectId {
        ObjectId(self.plumbing().null())
    }

    pub(crate) fn plumbing(self) -> gix_hash::Kind {
        match self {
            Self::Sha1 => gix_hash::Kind::Sha1,
            Self::Sha256 => gix_hash::Kind::Sha256,
        }
    }
}

/// The hash of an object. It displays and parses as hexadecimal.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ObjectId(pub(crate) gix_hash::ObjectId);

/// Text that is not 40 or 64 hexadecimal digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("not an object id")]
pub struct NotAnId;

impl ObjectId {
    /// From 40 or 64 digits.
    pub fn from_hex(hex: &[u8]) -> Result<Self, NotAnId> {
        gix_hash::ObjectId::from_hex(hex).map(Self).map_err(|_| NotAnId)
    }

    /// From another library's id.
    ///
    /// # Panics
    /// Unless there are 20 or 32 bytes.
    #[inline]
    pub fn from_bytes_or_panic(bytes: &[u8]) -> Self {
        Self(gix_hash::ObjectId::from_bytes_or_panic(bytes))
    }

    /// For another library's id.
    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        self.0.as_bytes()
    }

    /// The hash that made it.
    pub fn kind(&self) -> HashKind {
        if self.0.kind() == gix_hash::Kind::Sha1 { HashKind::Sha1 } else { HashKind::Sha256 }
    }

    /// Whether it is all zeros.
    pub fn is_null(&self) -> bool {
        self.0.is_null()
    }

    /// Whether it names the file with no content.
    pub fn is_empty_blob(&self) -> bool {
        self.0.is_empty_blob()
    }
}

impl fmt::Display for ObjectId {
    /// A precision abbreviates it: `{id:.12}`.
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0
            .to_hex_with_len(out.precision().unwrap_or(usize::MAX).min(2 * self.as_bytes().len()))
            .fmt(out)
    }
}

impl fmt::Debug for ObjectId {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

impl FromStr for ObjectId {
    type Err = NotAnId;

    fn from_str(hex: &str) -> Result<Self, NotAnId> {
        Self::from_hex(hex.as_bytes())
    }
}

/// What an object is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ObjectKind {
    /// A file's content, or a symlink's target.
    Blob,
    /// A directory.
    Tree,
    /// A tree with its parents.
    Commit,
    /// An annotated tag.
    Tag,
}

impl ObjectKind {
    pub(crate) fn plumbing(self) -> gix_object::Kind {
        match self {
            Self::Blob => gix_object::Kind::Blob,
            Self::Tree => gix_object::Kind::Tree,
            Self::Commit => gix_object::Kind::Commit,
            Self::Tag => gix_object::Kind::Tag,
        }
    }

    pub(crate) fn of(kind: gix_object::Kind) -> Self {
        match kind {
            gix_object::Kind::Blob => Self::Blob,
            gix_object::Kind::Tree => Self::Tree,
            gix_object::Kind::Commit => Self::Commit,
            gix_object::Kind::Tag => Self::Tag,
        }
    }
}

impl fmt::Display for ObjectKind {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.plumbing().fmt(out)
    }
}
