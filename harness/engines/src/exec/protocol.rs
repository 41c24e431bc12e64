//! The lines that mergeproof and an `exec:` engine exchange. See `docs/exec-protocol.md`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use mergeproof_core::{
    BString, ConflictView, DirectoryRenames, Failure, ObjectId, ObjectKind, Outcome, Store, Trace,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::stages::StagedPath;
use crate::{Attempt, Capabilities, MergeInput, Script};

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
    /// The engine is killed if it has not replied by then.
    pub timeout_ms: u64,
    /// For an engine with the `scripts` capability: the script, and the commits that it names.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<(serde_json::Value, BTreeMap<String, Id>)>")]
    pub script: Option<(Script, BTreeMap<String, Id>)>,
}

/// Answers a request with a result, which is a `tree`, `conflicts` or both, or else with one of
/// `error`, `unsupported` and `setup_failed`.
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
    pub(super) fn new(id: u64, input: &MergeInput) -> Self {
        let script = input.script.map(|(script, commits)| {
            (script.clone(), commits.iter().map(|(name, id)| (name.clone(), Id(*id))).collect())
        });
        Self {
            id,
            repo: input.repo.path().to_owned(),
            reopen: true,
            ours: Id(input.ours),
            theirs: Id(input.theirs),
            bases: input.bases.iter().copied().map(Id).collect(),
            labels: input.labels(),
            directory_renames: input.options.directory_renames,
            config: input.options.config(),
            timeout_ms: input.timeout.as_millis().try_into().unwrap_or(u64::MAX),
            script,
        }
    }
}

impl Reply {
    /// Takes the objects that the merge wrote out of `store`.
    pub(crate) fn new(id: u64, attempt: Attempt, store: &Store) -> Self {
        let objects = store.take_written().filter_map(|(kind, data)| match kind {
            ObjectKind::Blob => Some(Object::Blob(BASE64_STANDARD.encode(data))),
            ObjectKind::Tree => Some(Object::Tree(BASE64_STANDARD.encode(data))),
            ObjectKind::Commit | ObjectKind::Tag => None,
        });
        let reply =
            Self { id, objects: objects.collect(), trace: attempt.trace, ..Self::default() };
        let outcome = match attempt.result {
            Ok(outcome) => outcome,
            Err(Failure::Engine(why)) => return Self { error: Some(why), ..reply },
            Err(Failure::Unsupported(why)) => return Self { unsupported: Some(why), ..reply },
            Err(skipped @ Failure::Skipped) => {
                return Self { setup_failed: Some(skipped.to_string()), ..reply };
            }
            Err(Failure::Setup(why) | Failure::Harness(why)) => {
                return Self { setup_failed: Some(why), ..reply };
            }
        };
        let conflict =
            |(path, kinds): (BString, _)| Conflict { path: TreePath::Bytes(path.into()), kinds };
        Self {
            tree: outcome.merged_tree().map(Id),
            stages: outcome.stages.into_iter().map(StagedPath::from).collect(),
            conflicts: outcome.conflicts.into_iter().map(conflict).collect(),
            conflicted_files: match outcome.view {
                ConflictView::InResult | ConflictView::NothingMerged => ConflictedFiles::InResult,
                ConflictView::Separate(tree) => ConflictedFiles::Separate(Id(tree)),
                ConflictView::Unavailable => ConflictedFiles::Unavailable,
            },
            messages: outcome.messages,
            ..reply
        }
    }

    /// Moves the objects into `store`, which has the commit `ours`. The outer error says how the
    /// reply is malformed.
    pub(super) fn accept(
        self,
        store: &Store,
        ours: ObjectId,
        trace: &mut Trace,
    ) -> Result<Result<Outcome, Failure>, String> {
        *trace = self.trace;
        let tree = match (self.tree, self.error, self.unsupported, self.setup_failed) {
            (Some(tree), None, None, None) => tree.0,
            (None, None, None, None) if !self.conflicts.is_empty() => {
                store.commit(ours).map_err(|error| error.to_string())?.tree
            }
            (None, Some(why), None, None) => return Ok(Err(Failure::Engine(why))),
            (None, None, Some(why), None) => return Ok(Err(Failure::Unsupported(why))),
            (None, None, None, Some(why)) => return Ok(Err(Failure::Setup(why))),
            _ => {
                return Err("needs a tree or conflicts, or else exactly one of error, unsupported and setup_failed".into());
            }
        };
        for object in self.objects {
            let (kind, text) = match object {
                Object::Blob(text) => (ObjectKind::Blob, text),
                Object::Tree(text) => (ObjectKind::Tree, text),
            };
            let data = BASE64_STANDARD.decode(text).map_err(|_| "an object is not Base64")?;
            store.write(kind, &data).map_err(|error| error.to_string())?;
        }
        let mut outcome = Outcome { messages: self.messages, ..Outcome::clean(tree) };
        for Conflict { path, kinds } in self.conflicts {
            outcome.conflicts.entry(path.into()).or_default().extend(kinds);
        }
        if outcome.is_clean() && !self.stages.is_empty() {
            return Err("has stages and no conflicts".into());
        }
        for staged in self.stages {
            staged
                .add_to(&mut outcome.stages, store)
                .map_err(|error| format!("in its stages, {error}"))?;
        }
        outcome.view = match self.conflicted_files {
            _ if self.tree.is_none() => ConflictView::NothingMerged,
            ConflictedFiles::InResult => ConflictView::InResult,
            ConflictedFiles::Separate(tree) => ConflictView::Separate(tree.0),
            ConflictedFiles::Unavailable => ConflictView::Unavailable,
        };
        Ok(Ok(outcome))
    }
}

#[cfg(test)]
mod tests {
    use mergeproof_core::{Conflicts, HashKind, Mode, Stages};
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(mergeproof_core::seeded(64))]

        #[test]
        fn an_outcome_crosses_the_pipe_whole(path: Vec<u8>, content: Vec<u8>, kinds: Vec<String>) {
            let [theirs, ours] = [(); 2].map(|()| Store::in_memory(HashKind::Sha256));
            let entry = theirs.write_entry(Mode::File, &content).unwrap();
            let tree = theirs.write_tree(&[("f".into(), entry)].into()).unwrap();
            let stages = [("g".into(), Stages { theirs: Some(entry), ..Stages::default() })].into();
            let outcome = Outcome { stages, ..Outcome::new(tree, Conflicts::from([(path.into(), kinds)])) };
            let line = encode(&Reply::new(1, Ok(outcome.clone()).into(), &theirs)).unwrap();

            let reply: Reply = serde_json::from_slice(&line).unwrap();
            prop_assert_eq!(reply.accept(&ours, tree, &mut Trace::default()), Ok(Ok(outcome)));
            prop_assert_eq!(ours.entry(tree, b"f").unwrap(), Some(entry));
            prop_assert_eq!(&*ours.content(entry).unwrap(), &content[..]);
        }
    }
}
