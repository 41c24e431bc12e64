//! The one record of a run: a line of JSON for each directional case and engine.

use std::collections::BTreeMap;

use mergeproof_core::{Identity, Mode, Operation, Step};
use mergeproof_judge::{Class, Laws, Reason, Shape};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::case::{Direction, Upstream};

pub const SCHEMA_VERSION: u32 = 2;
pub const EVIDENCE_CLASS: &str = "diagnostic_merge_correctness";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Row {
    #[schemars(extend("const" = SCHEMA_VERSION))]
    pub merge_suite_schema_version: u32,
    /// Says that the row is evidence of correctness, and not timing data.
    pub evidence_class: String,
    pub scenario: String,
    pub scenario_version: u32,
    pub direction: Direction,
    /// What was done in a checkout. Absent for a plain merge of two commits.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub operation: Option<Operation>,
    pub group: String,
    pub origin: String,
    pub upstream: Option<Upstream>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub intent_note: Option<String>,
    pub engine: Identity,
    pub git: GitIdentity,
    pub harness: Option<HarnessIdentity>,
    /// `K/N`, if the run was one shard of several.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<String>,
    /// Tells a whole run from one that was cut short.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub run_plan: Option<RunPlan>,
    pub class: Class,
    /// Each is a code, then `:` and a path or message if it has one. A wrong row lists only
    /// what makes it wrong.
    #[schemars(with = "Vec<String>")]
    pub reasons: Vec<Reason>,
    /// For each reason of a wrong row, what the case is like there.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub shapes: Vec<Shape>,
    /// The leniencies that a valid result needs, each as `rule:path`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub allowances: Vec<String>,
    pub known_bug: Option<String>,
    /// Git's own result breaks a law, or is not what the scenario recorded.
    pub oracle_suspect: bool,
    pub laws: Laws,
    pub git_result: Option<MergeResult>,
    pub engine_result: Option<MergeResult>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub engine_steps: Vec<Step>,
    /// Left out of rows that equal Git, unless the run kept those too.
    pub evidence: Option<Evidence>,
    /// A shell command that runs this one case again.
    pub repro: String,
    pub case_dir: Option<String>,
    pub elapsed_ms: f64,
}

impl Row {
    /// `scenario/direction`, which `--only`, test names and pinned rows use.
    pub fn id(&self) -> String {
        format!("{}/{}", self.scenario, self.direction)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct GitIdentity {
    pub bin: Option<String>,
    pub sha256: Option<String>,
    pub version: String,
    pub role: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct MergeResult {
    /// `null` if the merge failed.
    pub clean: Option<bool>,
    /// The conflict types at each path.
    pub conflicts: BTreeMap<String, Vec<String>>,
    /// The Git id of the resulting tree.
    pub tree_digest: Option<String>,
    /// Why the operation was declined.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refused: Option<String>,
    pub conflict_messages: Vec<String>,
    /// What is particular to the engine, such as Oak's `pull_receipt` and `prediction`.
    #[serde(flatten)]
    pub details: serde_json::Map<String, serde_json::Value>,
}

/// The rows that were meant to be written together.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct RunPlan {
    /// The same for runs of the same engines and cases.
    pub id: String,
    /// A run is whole once this many different rows carry its id.
    pub rows: usize,
}

/// Enough of a case to understand its verdict without the repository.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Evidence {
    /// In words, which change was lost where.
    pub findings: Vec<String>,
    /// The same for Git's result.
    pub oracle_findings: Vec<String>,
    /// For a valid result, where its first moved files come from.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub reading: Vec<String>,
    /// From the two sides back to the merge bases, children before parents.
    pub commits: Vec<CommitNode>,
    /// The paths that differ anywhere, those with a finding first.
    pub files: Vec<FileVersions>,
    /// Commits or files were left out to keep the row small.
    pub truncated: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CommitNode {
    pub id: String,
    pub subject: String,
    pub parents: Vec<String>,
    /// `ours`, `theirs` or `base`.
    pub roles: Vec<String>,
}

/// One path in the three inputs and the two results; `null` where it is absent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FileVersions {
    pub path: String,
    pub base: Option<FileVersion>,
    pub ours: Option<FileVersion>,
    pub theirs: Option<FileVersion>,
    pub git: Option<FileVersion>,
    pub engine: Option<FileVersion>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FileVersion {
    pub mode: Mode,
    pub id: String,
    pub size: usize,
    /// The content, with `\xNN` for NUL and for bytes that are not UTF-8; `null` if it is large.
    pub text: Option<String>,
}

/// The binary that judged the row, which also holds the embedded engines and the catalog.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct HarnessIdentity {
    pub version: String,
    pub sha256: String,
}
