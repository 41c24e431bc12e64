use std::collections::BTreeMap;

use bstr::BString;
use serde::{Deserialize, Serialize};

use crate::{Aftermath, Ending, Entry, ObjectId};

/// Each conflicted path, with the engine's names for what conflicts there.
pub type Conflicts = BTreeMap<BString, Vec<String>>;

/// The result of a merge that ran to its end.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outcome {
    /// The merged files.
    pub tree: ObjectId,
    /// Empty if the merge is clean.
    pub conflicts: Conflicts,
    /// Where to find the conflicted files.
    pub view: ConflictView,
    /// For the conflicts that the engine keeps as data, the versions that it keeps.
    pub stages: BTreeMap<BString, Stages>,
    /// What the engine said about the conflicts. They are copied to the row.
    pub messages: Vec<String>,
    /// For a merge driver, each file that it was given. It then answers for nothing else.
    pub file_merges: Vec<FileMerge>,
    /// For an operation in a checkout, all that came of it.
    pub aftermath: Option<Box<Aftermath>>,
}

/// The merge of one file's content.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileMerge {
    /// The file's name.
    pub path: BString,
    /// What the sides are measured from, unless both added the file.
    pub base: Option<Entry>,
    /// Ours and theirs.
    pub sides: [Entry; 2],
    /// What came of them.
    pub result: Entry,
    /// Whether that is reported as merged.
    pub is_clean: bool,
}

/// The versions that a conflict keeps at one path, like the stages 1, 2 and 3 of Git's index.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stages {
    /// What the sides are measured from.
    pub base: Option<Entry>,
    /// Our version.
    pub ours: Option<Entry>,
    /// Their version.
    pub theirs: Option<Entry>,
}

impl Stages {
    /// Sets Git's stage 1, 2 or 3.
    pub fn set(&mut self, stage: u32, entry: Entry) {
        match stage {
            1 => self.base = Some(entry),
            2 => self.ours = Some(entry),
            _ => self.theirs = Some(entry),
        }
    }

    /// The base, ours and theirs.
    pub fn versions(&self) -> [Option<Entry>; 3] {
        [self.base, self.ours, self.theirs]
    }
}

/// Where the conflicted files are, as a person would be shown them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConflictView {
    /// In the outcome's own tree.
    InResult,
    /// In this tree, because the result holds resolutions.
    Separate(ObjectId),
    /// The engine keeps conflicts as data and writes no files for them.
    Unavailable,
    /// The engine stopped at its conflicts and merged nothing, so the tree is still ours.
    NothingMerged,
}

impl Outcome {
    /// A merge without conflicts.
    pub fn clean(tree: ObjectId) -> Self {
        Self::new(tree, Conflicts::new())
    }

    /// `tree` holds the conflicted files too, with their markers.
    pub fn new(tree: ObjectId, conflicts: Conflicts) -> Self {
        Self {
            tree,
            conflicts,
            view: ConflictView::InResult,
            stages: BTreeMap::new(),
            messages: Vec::new(),
            file_merges: Vec::new(),
            aftermath: None,
        }
    }

    /// The tree, unless the engine merged nothing.
    pub fn merged_tree(&self) -> Option<ObjectId> {
        (self.view != ConflictView::NothingMerged).then_some(self.tree)
    }

    /// Whether no path conflicts, and an operation ran to its end.
    pub fn is_clean(&self) -> bool {
        let is_done = self.aftermath.as_ref().is_none_or(|it| it.ending == Ok(Ending::Done));
        self.conflicts.is_empty() && is_done
    }

    /// The message with which the engine failed in a checkout.
    pub fn failure(&self) -> Option<&str> {
        self.aftermath.as_ref()?.ending.as_ref().err().map(String::as_str)
    }

    /// The message with which the engine declined an operation.
    pub fn refusal(&self) -> Option<&str> {
        match &self.aftermath.as_ref()?.ending {
            Ok(Ending::Refused(message)) => Some(message),
            _ => None,
        }
    }
}

/// Why a merge has no outcome.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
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
    /// mergeproof itself failed.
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

/// What an engine's adapter saw on the way. It is kept whether or not the merge succeeds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Trace {
    /// The commands that the engine ran.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<Step>,
    /// Further fields for the row's `engine_result`.
    #[serde(skip_serializing_if = "serde_json::Map::is_empty")]
    pub details: serde_json::Map<String, serde_json::Value>,
    /// Invariants of the engine's own that it broke. Each is a reason that makes the row wrong.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub violations: Vec<String>,
    /// Whether the engine's dry run foretold the conflicts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prediction_agrees: Option<bool>,
    /// Whether merging again changed nothing, for an engine that checks that itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub idempotent: Option<bool>,
}

/// One command that an engine ran.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Step {
    /// The program and its arguments.
    pub argv: Vec<String>,
    /// Its exit code, unless a signal ended it.
    pub returncode: Option<i32>,
    /// How long it took, in milliseconds.
    pub ms: f64,
    /// The end of what it wrote to stderr.
    pub stderr_tail: String,
}
