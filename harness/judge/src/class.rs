use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The one verdict on a directional case.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Class {
    /// The same conflicts as Git, and the same files outside them.
    EqualToGit,
    /// Not Git's result, but nothing is lost or made up.
    DiffersButValid,
    /// Work is lost or made up, or the engine failed on valid input.
    EngineWrong,
    /// The engine cannot be given this input.
    EngineUnsupported,
    /// Something failed that says nothing about the engine.
    HarnessError,
}

impl Class {
    /// In the order in which reports list them.
    pub const ALL: [Self; 5] = [
        Self::EqualToGit,
        Self::DiffersButValid,
        Self::EngineWrong,
        Self::EngineUnsupported,
        Self::HarnessError,
    ];

    /// Whether the engine's answer was judged.
    pub fn is_verdict(self) -> bool {
        matches!(self, Self::EqualToGit | Self::DiffersButValid | Self::EngineWrong)
    }

    /// The more a class needs a person's attention, the higher.
    pub fn severity(self) -> u8 {
        match self {
            Self::EngineUnsupported => 0,
            Self::EqualToGit => 1,
            Self::DiffersButValid => 2,
            Self::HarnessError => 3,
            Self::EngineWrong => 4,
        }
    }

    /// Whether a row of this class makes a run fail.
    pub fn is_failure(self) -> bool {
        matches!(self, Self::EngineWrong | Self::HarnessError)
    }
}

impl fmt::Display for Class {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(out)
    }
}

/// The merge laws. What was not measured is `null`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Laws {
    /// Every path outside the conflicts is explained.
    pub no_lost_change: Option<bool>,
    /// Both directions give the same conflicts, and the same files outside them.
    pub symmetric: Option<bool>,
    /// After a clean merge, merging theirs again changes nothing.
    pub idempotent: Option<bool>,
    /// The engine conflicts where Git is clean.
    pub false_conflict: Option<bool>,
    /// The engine is clean where Git conflicts.
    pub missed_conflict: Option<bool>,
    /// The engine's dry run foretold the conflicts.
    pub prediction_agrees: Option<bool>,
    /// Conflicted files keep both sides' content, with markers on lines of their own.
    pub conflicts_keep_content: Option<bool>,
    /// Files that neither side changed are as they were.
    pub bystanders_untouched: Option<bool>,
    /// The result does not undo work that theirs had already landed.
    pub no_silent_revert: Option<bool>,
    /// The merged files pass the user's own check, where their inputs do.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub validated: Option<bool>,
    /// Uncommitted work is still somewhere that the user can reach.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unsaved_work_kept: Option<bool>,
    /// The checkout matches what was recorded, and a refusal or an abort changed nothing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checkout_sound: Option<bool>,
}
