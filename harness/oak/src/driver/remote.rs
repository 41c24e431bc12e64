//! One repository on the server, read through Oak's own wire protocol.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use mergeproof_core::{Mode, Result};
use reqwest::StatusCode;
use reqwest::blocking::RequestBuilder;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::server::{Server, failed};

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
    #[serde(default)]
    branch: Value,
    #[serde(deserialize_with = "by_hash")]
    pub commits: HashMap<String, Value>,
    #[serde(default, deserialize_with = "by_hash")]
    trees: HashMap<String, Tree>,
    #[serde(deserialize_with = "by_hash")]
    blobs: HashMap<String, Blob>,
}

#[derive(Deserialize)]
struct Tree {
    entries: Vec<TreeEntry>,
}

#[derive(Serialize, Deserialize)]
struct TreeEntry {
    name: String,
    kind: String,
    hash: String,
    mode: String,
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

    /// Where the server keeps it.
    pub fn folder(&self) -> PathBuf {
        self.server.data.join(&self.owner)
    }

    pub fn remove(&self) {
        // Where the route exists, it also closes the database, which would otherwise stay open.
        if send(self.server.http.delete(self.url("").trim_end_matches('/'))).is_err() {
            self.server.give_up();
        }
        let _ = std::fs::remove_dir_all(self.folder());
    }

    pub fn push(&self, body: &Value) -> Result<()> {
        let reply: Value = read(self.post("push", body))?;
        (reply["success"] == true).then_some(()).ok_or_else(|| failed(&reply["message"]))
    }

    /// The commits made on `branch`.
    pub fn history(&self, branch: &str) -> Result<Listing> {
        read(self.server.http.get(self.url(&format!("pull?branch_name={branch}"))))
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
        self.branch["status"] == "open"
    }

    /// One of the listed commits, as the server sent it.
    pub fn commit(&self, hash: &str) -> Option<Value> {
        let mut commit = self.commits.get(hash)?.clone();
        commit["hash"] = hash.into();
        Some(commit)
    }

    /// The body of a push that moves the branch to one of its commits.
    pub fn forced_push(&self, hash: &str) -> Value {
        json!({ "force": true, "branch": self.branch, "commits": [self.commit(hash)], "blobs": [] })
    }

    /// The first and the merge parent of `commit`, if it is listed and has them.
    pub fn parents(&self, commit: &str) -> [Option<&str>; 2] {
        ["parent_hash", "merge_parent_hash"].map(|edge| self.commits.get(commit)?[edge].as_str())
    }

    pub fn files(&self, commit: &str) -> Result<Vec<StoredFile<'_>>> {
        let mut files = Vec::new();
        for (prefix, _, tree) in self.walk(commit)? {
            files.extend(tree.entries.iter().filter(|entry| !entry.is_tree()).map(|entry| {
                let path = format!("{prefix}{}", entry.name);
                StoredFile { path, mode: mode_named(&entry.mode), blob: &entry.hash }
            }));
        }
        Ok(files)
    }

    /// The trees of `commit`, as the server sent them.
    pub fn trees(&self, commit: &str) -> Result<Vec<Value>> {
        let trees = self.walk(commit)?.into_iter();
        Ok(trees.map(|(_, hash, tree)| json!({ "hash": hash, "entries": tree.entries })).collect())
    }

    /// Each tree of `commit`, after its path and its hash.
    fn walk(&self, commit: &str) -> Result<Vec<(String, &str, &Tree)>> {
        let root = find(&self.commits, commit)?["manifest_hash"].as_str().unwrap_or_default();
        // The empty tree is not sent.
        let mut found =
            Vec::from_iter(self.trees.get(root).map(|tree| (String::new(), root, tree)));
        let mut next = 0;
        while let Some((prefix, _, tree)) = found.get(next).cloned() {
            for entry in tree.entries.iter().filter(|entry| entry.is_tree()) {
                let path = format!("{prefix}{}/", entry.name);
                found.push((path, &entry.hash, find(&self.trees, &entry.hash)?));
            }
            next += 1;
        }
        Ok(found)
    }
}

impl TreeEntry {
    fn is_tree(&self) -> bool {
        self.kind == "tree"
    }
}

/// The wire has these names in lower case, and `oak tree inspect` with a capital.
pub(super) fn mode_named(name: &str) -> Mode {
    match name {
        "executable" | "Executable" => Mode::Executable,
        "symlink" | "Symlink" => Mode::Symlink,
        _ => Mode::File,
    }
}

/// Sends `request` and returns the status and the whole body.
pub(super) fn send(request: RequestBuilder) -> Result<(StatusCode, Vec<u8>)> {
    let reply = request.send().and_then(|reply| Ok((reply.status(), reply.bytes()?.into())));
    reply.map_err(|error| failed(error.without_url()))
}

fn read<T: DeserializeOwned>(request: RequestBuilder) -> Result<T> {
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
