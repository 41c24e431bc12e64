use std::collections::BTreeMap;

use bstr::BString;
use gix::ObjectId;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::sys::process::Stopped;

/// Each conflicted path, with the engine's names for what conflicts there.
pub type Conflicts = BTreeMap<BString, Vec<String>>;

/// The result of a merge that ran to its end.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outcome {
    pub tree: ObjectId,
    /// Empty exactly when the merge is clean.
    pub conflicts: Conflicts,
    pub view: ConflictView,
    pub messages: Vec<String>,
}

/// Where the conflicted files are, as a person would be shown them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConflictView {
    InResult,
    /// In this tree, because the result holds resolutions.
    Separate(ObjectId),
    /// The engine keeps conflicts as data and writes no files for them.
    Unavailable,
}

impl Outcome {
    pub fn clean(tree: ObjectId) -> Self {
        Self::new(tree, Conflicts::new())
    }

    /// `tree` holds the conflicted files too, with their markers.
    pub fn new(tree: ObjectId, conflicts: Conflicts) -> Self {
        Self { tree, conflicts, view: ConflictView::InResult, messages: Vec::new() }
    }

    pub fn is_clean(&self) -> bool {
        self.conflicts.is_empty()
    }
}

/// Why a merge has no outcome.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Failure {
    /// The engine refused, crashed or hung on valid input. This is a verdict.
    #[error("engine_error:{0}")]
    Engine(String),
    /// The input cannot be put to this engine.
    #[error("{0}")]
    Unsupported(String),
    /// A step before the measured merge failed.
    #[error("setup_failed:{0}")]
    Setup(String),
    #[error("harness_failed:{0}")]
    Harness(String),
    /// The merge was not wanted, or was called off. It never reaches a row.
    #[error("skipped")]
    Skipped,
}

impl From<crate::Error> for Failure {
    fn from(error: crate::Error) -> Self {
        Self::Harness(error.to_string())
    }
}

impl From<Stopped> for Failure {
    fn from(stopped: Stopped) -> Self {
        match stopped {
            Stopped::Io(error) => Self::Harness(error.to_string()),
            Stopped::CalledOff => Self::Skipped,
            Stopped::TimedOut(_) | Stopped::Flooded => Self::Engine(stopped.to_string()),
        }
    }
}

/// What an engine's adapter saw on the way. It is kept whether or not the merge succeeds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Trace {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<Step>,
    /// Further fields for the row's `engine_result`.
    #[serde(skip_serializing_if = "serde_json::Map::is_empty")]
    pub details: serde_json::Map<String, serde_json::Value>,
    /// Invariants of the engine's own that it broke. Each is a reason that makes the row wrong.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub violations: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prediction_agrees: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub idempotent: Option<bool>,
}

/// One command that an engine ran.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Step {
    pub argv: Vec<String>,
    pub returncode: Option<i32>,
    pub ms: f64,
    pub stderr_tail: String,
}
