//! The settings that a case gives every engine.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The settings of one merge.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize,
)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct MergeOptions {
    /// What happens to a new file in a directory that the other side renamed.
    pub directory_renames: DirectoryRenames,
}

/// Git's `merge.directoryRenames`.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize,
)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum DirectoryRenames {
    /// It moves along, and conflicts.
    #[default]
    Conflict,
    /// It moves along.
    True,
    /// It stays.
    False,
}

impl fmt::Display for DirectoryRenames {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(out)
    }
}
