//! What is kept of an archive beside its objects.

use std::path::{Path, PathBuf};

use mergeproof_core::ObjectId;
use serde::{Deserialize, Serialize};

use super::group::Group;
use super::pin::Pin;
use crate::case::{Case, Direction, History, Upstream};

/// What one archive holds.
#[derive(Serialize, Deserialize)]
pub struct Listing {
    pub sha256: String,
    pub merges: Vec<Merge>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Merge {
    /// The scenario id below the group.
    pub name: String,
    pub upstream_id: String,
    /// A and B, in hexadecimal.
    pub sides: [String; 2],
    pub directions: Vec<Direction>,
}

impl Listing {
    /// Named after the pin, so that a group whose pin has moved counts as not synced.
    pub fn path_in(folder: &Path, group: Group) -> PathBuf {
        folder.join(format!("{}-{:.12}.json", group.name(), Pin::of(group).sha256))
    }
}

impl Merge {
    pub fn case(self, group: Group, objects: &Path, upstream: &Upstream) -> Option<Case> {
        let [a, b] = self.sides.map(|id| ObjectId::from_hex(id.as_bytes()).ok());
        let history = History::Stored { objects: objects.to_owned(), a: a?, b: b?, unsaved: None };
        let id = format!("{}/{}", group.name(), self.name);
        Some(Case {
            directions: self.directions,
            upstream: Some(Upstream { id: Some(self.upstream_id), ..upstream.clone() }),
            ..Case::new(id, group.name(), group.origin(), history)
        })
    }
}
