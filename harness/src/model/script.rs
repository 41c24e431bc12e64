//! How a client-and-server engine acts out a history that other engines take as a graph.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Side A is the branch and side B is main. Commits are named by their ids in the scenario.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Script {
    /// The commit of main at which the branch starts.
    pub fork: String,
}

impl Script {
    /// Whether no commit graph says the same, so that only an engine with a server can run it.
    pub fn needs_server(&self) -> bool {
        false
    }

    /// Every commit id that the script mentions.
    pub fn commits(&self) -> impl Iterator<Item = &str> {
        std::iter::once(self.fork.as_str())
    }
}
