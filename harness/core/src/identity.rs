//! Which engine a result comes from.

use serde::{Deserialize, Serialize};

/// The row's `engine`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Identity {
    /// Without a version: `gix`, `oak`. Known bugs are filed under it.
    pub name: String,
    /// The bare number: `0.109.0`.
    pub version: String,
    /// The program or command, if the engine is one.
    pub bin: Option<String>,
    /// The checksum of that program.
    pub sha256: Option<String>,
    /// Which of the engine's ways to merge the result comes from.
    pub path_exercised: Option<String>,
}

impl Identity {
    /// With none of the optional fields.
    pub fn new(name: &str, version: &str) -> Self {
        Self { name: name.to_owned(), version: version.to_owned(), ..Self::default() }
    }

    /// `name@version`, which tells the engines of a run apart.
    pub fn label(&self) -> String {
        match self.version.as_str() {
            "" => self.name.clone(),
            version => format!("{}@{version}", self.name),
        }
    }
}
