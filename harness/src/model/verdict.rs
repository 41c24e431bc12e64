use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The one verdict on a directional case.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Class {
    EqualToGit,
    DiffersButValid,
    EngineWrong,
    EngineUnsupported,
    HarnessError,
}

impl Class {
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
    pub no_lost_change: Option<bool>,
    pub symmetric: Option<bool>,
    pub idempotent: Option<bool>,
    /// The engine conflicts where Git is clean.
    pub false_conflict: Option<bool>,
    /// The engine is clean where Git conflicts.
    pub missed_conflict: Option<bool>,
    pub prediction_agrees: Option<bool>,
    /// Conflicted files keep both sides' content, with markers on lines of their own.
    pub conflicts_keep_content: Option<bool>,
    /// Files that neither side changed are as they were.
    pub bystanders_untouched: Option<bool>,
    /// The result does not undo work that theirs had already landed.
    pub no_silent_revert: Option<bool>,
}
