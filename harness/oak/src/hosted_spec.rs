//! The tests of Oak's server that a scenario can ask for.

use schemars::JsonSchema;
use serde::de::IntoDeserializer;
use serde::{Deserialize, Serialize};

/// What goes on around a merge on the server.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum HostedSpec {
    /// Nothing: the server merges the branch.
    Merge,
    /// The client's merge of the same history must give the same result.
    ClientAgrees,
    /// B is a second branch, and both merge requests reach the server at once.
    MergesTogether,
    /// B is a second branch, which lands while A's merge request is on its way.
    MergeOvertaken,
    /// A second clone pushes A while the request to merge A's parent is on its way.
    PushDuringMerge,
    /// A's parent is merged while a second clone's push of A is on its way.
    MergeDuringPush,
    /// A joins its first parent, which is uncommitted work, with its second, which a second clone
    /// pushed and the pull brings.
    DirtyTreeBranchPushed,
    /// A is uncommitted work, and the pull finds that a second clone had the branch merged.
    DirtyTreeBranchMerged,
    /// A is uncommitted work, and the pull merges main into the branch.
    DirtyTreeMainMoved,
    /// The server, not the client, performs the `sync` steps.
    ServerSync,
}

impl std::fmt::Display for HostedSpec {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.serialize(out)
    }
}

impl std::str::FromStr for HostedSpec {
    type Err = serde::de::value::Error;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Self::deserialize(name.into_deserializer())
    }
}
