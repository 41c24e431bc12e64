//! What a scenario file holds.

use std::collections::BTreeMap;

use mergeproof_core::{DirectoryRenames, MergeOptions, Operation};
use mergeproof_engines::Script;
use mergeproof_oak::HostedSpec;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, de};

use super::{Bytes, Edit};
use crate::case::Upstream;

/// The newest value of `format` that this release reads.
pub const FORMAT: u32 = 1;

/// One history and the merges to try on it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Scenario {
    pub format: u32,
    /// By default the file's folder and name.
    pub id: Option<String>,
    /// Raised when the meaning changes and the id stays. By default 1.
    pub version: Option<u32>,
    /// What it tests and why the outcome is right.
    pub about: String,
    /// What the people in the story wanted, where no merge can know it.
    pub intent_note: Option<String>,
    #[serde(default, deserialize_with = "strict_upstream")]
    pub upstream: Option<Upstream>,
    #[serde(rename = "commit")]
    pub commits: Vec<CommitSpec>,
    #[serde(rename = "merge")]
    pub merges: Vec<MergeSpec>,
}

/// Rows may gain fields, so [`Upstream`] itself would pass over a misspelt key.
fn strict_upstream<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Upstream>, D::Error> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Keys {
        id: Option<String>,
        version: Option<String>,
        commit: Option<String>,
        license: Option<String>,
        url: Option<String>,
    }
    let Keys { id, version, commit, license, url } = Keys::deserialize(input)?;
    Ok(Some(Upstream { id, version, commit, license, url, unpinned: false }))
}

/// A commit starts from its first parent's tree.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CommitSpec {
    pub id: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parents: Vec<String>,
    /// Seconds on the scenario's clock. By default 60 times the commit's place in the file.
    pub time: Option<i32>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub edits: Vec<Edit>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MergeSpec {
    /// Appended to the id; needed when a file has several merges.
    pub name: Option<String>,
    #[serde(deserialize_with = "exactly_two")]
    pub sides: [String; 2],
    /// What is done with the second side while the first is checked out. By default a merge.
    pub operation: Option<Operation>,
    /// Only merge the second side into the first.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub one_way: bool,
    pub directory_renames: Option<DirectoryRenames>,
    /// Settings from a fixed list, such as `"merge.renormalize" = "true"`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub config: BTreeMap<String, String>,
    /// Uncommitted work on top of the first side.
    pub worktree: Option<WorktreeSpec>,
    /// Binding on every engine.
    pub expect: Option<ResultSpec>,
    /// What Git gives. Other engines may validly differ.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub git: Vec<ResultSpec>,
    pub script: Option<Script<HostedSpec>>,
}

/// Edits that are applied in the order of these keys.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct WorktreeSpec {
    /// In the index and on disk.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub staged: Vec<Edit>,
    /// Only on disk.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unstaged: Vec<Edit>,
    /// New files, only on disk.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub untracked: Vec<Edit>,
    /// The same, and the checkout ignores them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ignored: Vec<Edit>,
}

impl MergeSpec {
    /// `None` for a plain merge, which needs no checkout.
    pub fn in_checkout(&self) -> Option<Operation> {
        let operation = self.operation.unwrap_or_default();
        (operation != Operation::Merge || self.worktree.is_some()).then_some(operation)
    }

    pub fn options(&self) -> Result<MergeOptions, String> {
        let directory_renames = self.directory_renames.unwrap_or_default();
        let mut options = MergeOptions { directory_renames, ..MergeOptions::default() };
        self.config.iter().try_for_each(|(key, value)| options.set(key, value))?;
        match self.directory_renames.is_none_or(|own| own == options.directory_renames) {
            true => Ok(options),
            false => Err("`merge.directoryRenames` contradicts `directory_renames`".into()),
        }
    }
}

/// The TOML reader would fill an array and ignore the rest of the list.
fn exactly_two<'de, D: Deserializer<'de>>(deserializer: D) -> Result<[String; 2], D::Error> {
    let sides = Vec::deserialize(deserializer)?;
    sides.try_into().map_err(|_| de::Error::custom("`sides` must name exactly two commits"))
}

/// Statements about a result, in either direction. Whatever is left out is free.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct ResultSpec {
    /// Shown in the reason, so that a known bug can match this expectation alone.
    pub label: Option<String>,
    /// For `git` only: the first release that this holds for, such as `2.52`.
    pub since: Option<String>,
    /// For `git` only: the first release that this no longer holds for.
    pub before: Option<String>,
    /// For `git` only: these releases may die on the merge.
    pub may_abort: Option<bool>,
    pub clean: Option<bool>,
    /// For `git` only: it declines the operation.
    pub refused: Option<bool>,
    /// Exactly the conflicted paths.
    pub conflicts: Option<Vec<Bytes>>,
    /// Exactly the paths of the result.
    pub paths: Option<Vec<Bytes>>,
    pub present: Option<Vec<Bytes>>,
    pub absent: Option<Vec<Bytes>>,
    pub executable: Option<Vec<Bytes>>,
    /// The whole content of each path.
    pub content: Option<BTreeMap<String, Bytes>>,
    /// Pieces that each path must hold.
    pub contains: Option<BTreeMap<String, Vec<Bytes>>>,
    /// Pieces that each path must not hold.
    pub lacks: Option<BTreeMap<String, Vec<Bytes>>>,
}

impl Scenario {
    /// A history with one merge, of the commits `A` and `B`.
    pub fn new(about: String, commits: Vec<CommitSpec>) -> Self {
        let merge = MergeSpec { sides: ["A", "B"].map(String::from), ..MergeSpec::default() };
        Self {
            format: FORMAT,
            id: None,
            version: None,
            about,
            intent_note: None,
            upstream: None,
            commits,
            merges: vec![merge],
        }
    }
}

/// What is wrong with a scenario, and the table that it is in.
#[derive(Debug)]
pub(super) struct Problem {
    /// Keys, outermost first, each with an index that counts if its value is an array.
    pub place: Vec<(&'static str, usize)>,
    pub cause: String,
}

impl Problem {
    pub fn at(key: &'static str, cause: String) -> Self {
        Self { place: vec![(key, 0)], cause }
    }

    pub fn inside(mut self, key: &'static str, index: usize) -> Self {
        self.place.insert(0, (key, index));
        self
    }
}

impl From<Problem> for mergeproof_core::Error {
    fn from(problem: Problem) -> Self {
        Self::Refused(problem.cause)
    }
}
