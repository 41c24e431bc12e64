use gix_object::tree::EntryKind;
use serde::{Deserialize, Serialize};

use crate::ObjectId;

/// What a path holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Entry {
    /// What kind of file it is.
    pub mode: Mode,
    /// Its content, or for a gitlink the commit.
    pub id: ObjectId,
}

/// The kinds of entry that a tree may hold, besides directories.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum Mode {
    /// A plain file.
    #[serde(rename = "100644")]
    File,
    /// A file with the executable bit.
    #[serde(rename = "100755")]
    Executable,
    /// A symbolic link, whose content is its target.
    #[serde(rename = "120000")]
    Symlink,
    /// A submodule's commit.
    #[serde(rename = "160000")]
    Gitlink,
}

impl Mode {
    /// Whether it is a file with content that may be merged line by line.
    pub fn is_regular(self) -> bool {
        matches!(self, Self::File | Self::Executable)
    }

    /// As Git writes it: `100644`.
    pub fn octal(self) -> &'static str {
        match self {
            Self::File => "100644",
            Self::Executable => "100755",
            Self::Symlink => "120000",
            Self::Gitlink => "160000",
        }
    }

    /// From the number in a tree or an index. `None` for a directory, and for what Git never
    /// writes.
    pub fn from_bits(bits: u32) -> Option<Self> {
        Self::from_kind(gix_object::tree::EntryMode::try_from(bits).ok()?.kind())
    }

    /// `None` for a directory.
    pub(crate) fn from_kind(kind: EntryKind) -> Option<Self> {
        match kind {
            EntryKind::Tree => None,
            EntryKind::Blob => Some(Self::File),
            EntryKind::BlobExecutable => Some(Self::Executable),
            EntryKind::Link => Some(Self::Symlink),
            EntryKind::Commit => Some(Self::Gitlink),
        }
    }
}

/// Git's rule: a NUL among the first 8,000 bytes.
pub fn is_binary(content: &[u8]) -> bool {
    memchr::memchr(0, &content[..content.len().min(8000)]).is_some()
}
