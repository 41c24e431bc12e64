//! One repository on the server, read through Oak's own wire protocol.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use reqwest::StatusCode;
use reqwest::blocking::RequestBuilder;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::server::{Server, failed};
use crate::Result;
use crate::model::Mode;

pub(super) const MAIN: &str = "main";
pub(super) const REPOSITORY: &str = "repo";
const CHUNKS_PER_REQUEST: usize = 1000;

#[derive(Clone)]
pub(super) struct Remote {
    pub server: Arc<Server>,
    pub owner: String,
}

/// A branch's commits, with all the trees and blobs in them.
#[derive(Deserialize)]
pub(super) struct Listing {
    pub head: Option<String>,
    branch: Option<BranchState>,
    #[serde(deserialize_with = "by_hash")]
    pub commits: HashMap<String, Value>,
    #[serde(default, deserialize_with = "by_hash")]
    trees: HashMap<String, Tree>,
    #[serde(deserialize_with = "by_hash")]
    blobs: HashMap<String, Blob>,
}

#[derive(Deserialize)]
struct BranchState {
    status: String,
}

#[derive(Deserialize)]
struct Tree {
    entries: Vec<TreeEntry>,
}

#[derive(Deserialize)]
struct TreeEntry {
    name: String,
    kind: String,
    hash: String,
    mode: FileMode,
}

#[derive(Clone, Copy, Deserialize)]
pub(super) enum FileMode {
    #[serde(alias = "executable")]
    Executable,
    #[serde(alias = "symlink")]
    Symlink,
    #[serde(alias = "regular", alias = "tree")]
    Regular,
}

/// Small ones come whole, others as chunks to download.
#[derive(Deserialize)]
struct Blob {
    #[serde(default)]
    content: Vec<u8>,
    #[serde(default)]
    chunks: Vec<Chunk>,
}

#[derive(Deserialize)]
struct Chunk {
    hash: String,
    #[serde(default)]
    content: Vec<u8>,
}

pub(super) struct StoredFile<'a> {
    pub path: String,
    pub mode: Mode,
    pub blob: &'a str,
}

impl Remote {
    fn url(&self, route: &str) -> String {
        format!("{}/api/{}/{REPOSITORY}/{route}", self.server.url, self.owner)
    }

    /// The commits made on `branch`.
    pub fn history(&self, branch: &str) -> Result<Listing> {
        read(self.pull(branch))
    }

    pub fn pull(&self, branch: &str) -> RequestBuilder {
        self.server.http.get(self.url(&format!("pull?branch_name={branch}")))
    }

    /// At least the last commit of `branch`.
    pub fn tip(&self, branch: &str) -> Result<Listing> {
        read(self.server.http.get(self.url(&format!("pull?branch_name={branch}&depth=1"))))
    }

    /// The content of each of `blobs`, in order.
    pub fn contents(&self, listing: &Listing, blobs: &[&str]) -> Result<Vec<Vec<u8>>> {
        #[derive(Deserialize)]
        struct Download {
            chunks: Vec<Chunk>,
        }
        let blobs = blobs.iter().map(|hash| find(&listing.blobs, hash));
        let blobs = blobs.collect::<Result<Vec<_>>>()?;
        let wanted = blobs.iter().flat_map(|blob| &blob.chunks).map(|chunk| &chunk.hash);
        let wanted = Vec::from_iter(wanted.collect::<HashSet<_>>());
        let mut chunks = HashMap::new();
        for hashes in wanted.chunks(CHUNKS_PER_REQUEST) {
            let request = self.post("chunks/download", &json!({ "hashes": hashes }));
            chunks
                .extend(read::<Download>(request)?.chunks.into_iter().map(|c| (c.hash, c.content)));
        }
        let assemble = |blob: &&Blob| {
            let parts = blob.chunks.iter().map(|chunk| Ok(&find(&chunks, &chunk.hash)?[..]));
            let parts = parts.collect::<Result<Vec<_>>>()?;
            Ok(if parts.is_empty() { blob.content.clone() } else { parts.concat() })
        };
        blobs.iter().map(assemble).collect()
    }

    pub fn post(&self, route: &str, body: &Value) -> RequestBuilder {
        let request = self.server.http.post(self.url(route));
        request.header("content-type", "application/json").body(body.to_string())
    }
}

impl Listing {
    pub fn is_open(&self) -> bool {
        self.branch.as_ref().is_some_and(|branch| branch.status == "open")
    }

    /// The first and the merge parent of `commit`, if it is listed and has them.
    pub fn parents(&self, commit: &str) -> [Option<&str>; 2] {
        ["parent_hash", "merge_parent_hash"].map(|edge| self.commits.get(commit)?[edge].as_str())
    }

    pub fn files(&self, commit: &str) -> Result<Vec<StoredFile<'_>>> {
        let root = find(&self.commits, commit)?["manifest_hash"].as_str().unwrap_or_default();
        // The empty tree is not sent.
        let mut pending = Vec::from_iter(self.trees.get(root).map(|tree| (String::new(), tree)));
        let mut files = Vec::new();
        while let Some((prefix, tree)) = pending.pop() {
            for entry in &tree.entries {
                let path = format!("{prefix}{}", entry.name);
                if entry.kind == "tree" {
                    pending.push((path + "/", find(&self.trees, &entry.hash)?));
                } else {
                    files.push(StoredFile { path, mode: entry.mode.into(), blob: &entry.hash });
                }
            }
        }
        Ok(files)
    }
}

impl From<FileMode> for Mode {
    fn from(mode: FileMode) -> Self {
        match mode {
            FileMode::Regular => Self::File,
            FileMode::Executable => Self::Executable,
            FileMode::Symlink => Self::Symlink,
        }
    }
}

/// Sends `request` and returns the status and the whole body.
pub(super) fn send(request: RequestBuilder) -> Result<(StatusCode, Vec<u8>)> {
    let reply = request.send().and_then(|reply| Ok((reply.status(), reply.bytes()?.into())));
    reply.map_err(|error| failed(error.without_url()))
}

pub(super) fn read<T: DeserializeOwned>(request: RequestBuilder) -> Result<T> {
    match send(request)? {
        (StatusCode::OK, body) => serde_json::from_slice(&body).map_err(failed),
        (status, body) => Err(failed(format!("{status}: {}", String::from_utf8_lossy(&body)))),
    }
}

fn find<'a, T>(objects: &'a HashMap<String, T>, hash: &str) -> Result<&'a T> {
    objects.get(hash).ok_or_else(|| failed("an object that it refers to is not in its reply"))
}

fn by_hash<'de, D, T>(deserializer: D) -> Result<HashMap<String, T>, D::Error>
where
    D: serde::Deserializer<'de>,
    T: Deserialize<'de>,
{
    #[derive(Deserialize)]
    struct Hashed<T> {
        hash: String,
        #[serde(flatten)]
        object: T,
    }
    let objects = Vec::<Hashed<T>>::deserialize(deserializer)?.into_iter();
    Ok(objects.map(|Hashed { hash, object }| (hash, object)).collect())
}
