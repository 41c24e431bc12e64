//! How a client-and-server engine acts out a history that other engines take as a graph.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Side A is the branch and side B is main. Commits are named by their ids in the scenario.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Script {
    /// The commit at which the branch starts. Its clone holds only this commit's lineage.
    pub fork: String,
    /// What happens before the measured merge, in order.
    pub steps: Vec<ScriptStep>,
    /// Makes the measured merge a test of the server.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hosted: Option<HostedSpec>,
}

/// Each step makes the commit that it names.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ScriptStep {
    /// The branch checks this commit's tree in.
    Commit(String),
    /// The branch pulls while main stands at this merge's second parent, and resolves each
    /// conflict as this merge does.
    Sync(String),
    /// Somebody else has the server merge this commit onto main.
    Land(String),
}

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

impl Script {
    /// Whether no commit graph says the same, so that only an engine with a server can run it.
    pub fn needs_server(&self) -> bool {
        self.hosted.is_some()
    }

    /// Every commit id that the script mentions.
    pub fn commits(&self) -> impl Iterator<Item = &str> {
        std::iter::once(self.fork.as_str()).chain(self.steps.iter().map(ScriptStep::commit))
    }
}

impl ScriptStep {
    pub fn commit(&self) -> &str {
        let (Self::Commit(id) | Self::Sync(id) | Self::Land(id)) = self;
        id
    }
}
