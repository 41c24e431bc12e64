//! How a client-and-server engine acts out a history that other engines take as a graph.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Side A is the branch and side B is main. Commits are named by their ids in the scenario.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Script<Hosted = String> {
    /// The commit at which the branch starts. Its clone holds only this commit's lineage.
    pub fork: String,
    /// What happens before the measured merge, in order.
    pub steps: Vec<ScriptStep>,
    /// Makes the measured merge a test of the server.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hosted: Option<Hosted>,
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

impl<Hosted> Script<Hosted> {
    /// With the test of the server as its name, which only the engine knows the meaning of.
    pub fn named(&self) -> Script
    where
        Hosted: ToString,
    {
        let hosted = self.hosted.as_ref().map(Hosted::to_string);
        Script { fork: self.fork.clone(), steps: self.steps.clone(), hosted }
    }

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
    /// The id of the commit that it makes.
    pub fn commit(&self) -> &str {
        let (Self::Commit(id) | Self::Sync(id) | Self::Land(id)) = self;
        id
    }
}
