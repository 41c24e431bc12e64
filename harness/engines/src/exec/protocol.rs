//! The lines that mergeproof and an `exec:` engine exchange. See `docs/exec-protocol.md`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use mergeproof_core::{BString, DirectoryRenames, ObjectId, Operation, Trace};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::stages::StagedPath;
use crate::{Capabilities, MergeInput, Script};

pub const VERSION: u32 = 1;

/// One line of the exec protocol.
#[derive(JsonSchema)]
#[serde(untagged)]
#[schemars(title = "mergeproof exec protocol, version 1")]
#[expect(dead_code, reason = "it only describes the lines")]
enum Line {
    Hello(Hello),
    Welcome(Welcome),
    Request(Request),
    Reply(Reply),
}

/// The JSON Schema of a line of the exec protocol.
pub fn schema() -> serde_json::Value {
    schemars::schema_for!(Line).to_value()
}

/// mergeproof's first line.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Hello {
    pub protocol: u32,
}

/// The engine's first line.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Welcome {
    pub protocol: u32,
    /// Without a version. Known bugs are filed under it.
    pub name: String,
    pub version: String,
    #[serde(default)]
    pub capabilities: Capabilities,
}

/// Asks for `theirs` to be merged into `ours`.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Request {
    pub id: u64,
    /// A bare repository that holds the commits. The engine may add objects to it.
    pub repo: PathBuf,
    /// False if `repo` is as it was at the previous request, and may be kept open.
    pub reopen: bool,
    pub ours: Id,
    pub theirs: Id,
    /// The best common ancestors; none for unrelated histories.
    pub bases: Vec<Id>,
    /// What to call ours and theirs in conflict markers and displaced names (`path~LABEL`).
    pub labels: [String; 2],
    pub directory_renames: DirectoryRenames,
    /// The scenario's other settings. Each needs its capability.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub config: BTreeMap<String, String>,
    /// What to do in `checkout`. Each needs its capability.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub operation: Option<Operation>,
    /// A work tree, with the branch `ours` checked out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub checkout: Option<PathBuf>,
    /// The operation has stopped in this checkout, and is to be taken back.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub abort: bool,
    /// The engine is killed if it has not replied by then.
    pub timeout_ms: u64,
    /// For an engine with the `scripts` capability: the script, and the commits that it names.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<(serde_json::Value, BTreeMap<String, Id>)>")]
    pub script: Option<(Script, BTreeMap<String, Id>)>,
}

/// Answers a request with a result, which is a `tree`, `conflicts` or both, or else with one of
/// `error`, `unsupported` and `setup_failed`. In a checkout, the result is one of `done`, `refused`
/// and `stopped` or `conflicts`.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Reply {
    /// The request's.
    pub id: u64,
    /// The result, conflicted files included. An engine that stops at its conflicts has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tree: Option<Id>,
    /// The engine failed on valid input, which makes the row wrong.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// Why this input cannot be put to the engine.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unsupported: Option<String>,
    /// The adapter failed, and the engine is not to blame.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub setup_failed: Option<String>,
    /// In a checkout: the operation or its abort is complete.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub done: bool,
    /// In a checkout: the operation waits for the user. `conflicts` says so too.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub stopped: bool,
    /// In a checkout: why the engine declined.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refused: Option<String>,
    /// Empty exactly when the merge is clean.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub conflicts: Vec<Conflict>,
    #[serde(default)]
    pub conflicted_files: ConflictedFiles,
    /// The versions that the engine keeps for its conflicts, if it keeps them as data.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stages: Vec<StagedPath>,
    /// Objects of the result that were not written to the repository.
    #[serde(default)]
    pub objects: Vec<Object>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub messages: Vec<String>,
    #[serde(default)]
    pub trace: Trace,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Conflict {
    pub path: TreePath,
    /// The engine's own names for what conflicts there.
    #[serde(default)]
    pub kinds: Vec<String>,
}

/// Text, or the bytes as numbers, which any path can be given as.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum TreePath {
    Text(String),
    Bytes(Vec<u8>),
}

impl From<TreePath> for BString {
    fn from(path: TreePath) -> Self {
        match path {
            TreePath::Text(text) => text.into(),
            TreePath::Bytes(bytes) => bytes.into(),
        }
    }
}

/// Where the conflicted files are, as a person would be shown them.
#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ConflictedFiles {
    #[default]
    InResult,
    /// In this tree, because the result holds resolutions.
    Separate(Id),
    /// The engine keeps conflicts as data and writes no files for them.
    Unavailable,
}

/// A Git object's content, without its header, in Base64.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Object {
    Blob(String),
    Tree(String),
}

/// An object id in hexadecimal: 40 digits for SHA-1, 64 for SHA-256.
#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
pub struct Id(#[schemars(with = "String")] pub ObjectId);

impl TryFrom<String> for Id {
    type Error = String;

    fn try_from(hex: String) -> Result<Self, String> {
        ObjectId::from_hex(hex.as_bytes()).map(Self).map_err(|_| "not an object id".into())
    }
}

impl From<Id> for String {
    fn from(id: Id) -> Self {
        id.0.to_string()
    }
}

pub fn encode(message: &impl Serialize) -> serde_json::Result<Vec<u8>> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    Ok(line)
}

impl Request {
    pub(super) fn new(input: &MergeInput) -> Self {
        let script = input.script.map(|(script, commits)| {
            (script.clone(), commits.iter().map(|(name, id)| (name.clone(), Id(*id))).collect())
        });
        Self {
            id: 0,
            repo: input.repo.path().to_owned(),
            reopen: true,
            ours: Id(input.ours),
            theirs: Id(input.theirs),
            bases: input.bases.iter().copied().map(Id).collect(),
            labels: input.labels(),
            directory_renames: input.options.directory_renames,
            config: input.options.config(),
            operation: None,
            checkout: None,
            abort: false,
            timeout_ms: input.timeout.as_millis().try_into().unwrap_or(u64::MAX),
            script,
        }
    }
}
