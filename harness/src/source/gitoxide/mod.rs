//! The groups made from gitoxide's merge fixtures, which [`sync`] installs.
//!
//! A synced folder holds one pack for all groups and a short list of merges for each, so that
//! listing cases reads no archive and builds nothing.

mod archive;
mod fetch;
mod index;
mod pin;
mod sync;

use std::env;
use std::path::{Path, PathBuf};

use gix::ObjectId;
use serde::{Deserialize, Serialize};

pub use self::fetch::Source;
use self::pin::Pin;
pub use self::sync::{Accept, Synced, sync};
use crate::model::{Case, Direction, History, Upstream};
use crate::sys::files;
use crate::{Error, IoContext, Result};

pub const GROUPS: [&str; 3] = [Group::Tree.name(), Group::Cartesian.name(), Group::Text.name()];

#[derive(Clone, Copy)]
enum Group {
    Tree,
    Cartesian,
    Text,
}

impl Group {
    const ALL: [Self; 3] = [Self::Tree, Self::Cartesian, Self::Text];

    const fn name(self) -> &'static str {
        match self {
            Self::Tree => "gix-tree",
            Self::Cartesian => "gix-cartesian",
            Self::Text => "gix-text",
        }
    }

    fn origin(self) -> &'static str {
        match self {
            Self::Tree => "gitoxide-tree-baseline",
            Self::Cartesian => "gitoxide-cartesian",
            Self::Text => "gitoxide-text-baseline",
        }
    }

    /// Named after the pin, so that a group whose pin has moved counts as not synced.
    fn listing_in(self, folder: &Path) -> PathBuf {
        folder.join(format!("{}-{:.12}.json", self.name(), Pin::of(self).sha256))
    }
}

/// What one archive holds.
#[derive(Serialize, Deserialize)]
struct Listing {
    sha256: String,
    merges: Vec<Merge>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Merge {
    /// The scenario id below the group.
    name: String,
    upstream_id: String,
    /// A and B, in hexadecimal.
    sides: [String; 2],
    directions: Vec<Direction>,
}

/// Where the fixtures are kept: `MERGEPROOF_GITOXIDE` if set, else `vendor/gitoxide` of the
/// mergeproof checkout that holds the running program or the current directory, else the
/// per-user cache.
pub fn folder() -> Result<PathBuf> {
    let is_checkout = |folder: &&Path| {
        folder.join("UPSTREAM.json").is_file() && folder.join("harness/src/source").is_dir()
    };
    let in_checkout = || {
        let mut starts = [env::current_exe(), env::current_dir()].into_iter().flatten();
        starts.find_map(|start| Some(start.ancestors().find(is_checkout)?.join("vendor/gitoxide")))
    };
    let folder = match env::var_os("MERGEPROOF_GITOXIDE").map(PathBuf::from).or_else(in_checkout) {
        Some(folder) => folder,
        None => files::cache_dir()?.join("gitoxide"),
    };
    std::path::absolute(&folder).at(&folder)
}

pub fn is_synced() -> bool {
    folder().is_ok_and(|folder| Group::ALL.iter().all(|group| group.listing_in(&folder).is_file()))
}

/// The cases of one of [`GROUPS`].
pub fn cases(group: &str) -> Result<Vec<Case>> {
    cases_in(&folder()?, group)
}

/// The cases of one of [`GROUPS`], as synced to the absolute path `folder`.
pub fn cases_in(folder: &Path, group: &str) -> Result<Vec<Case>> {
    let known = Group::ALL.into_iter().find(|known| known.name() == group);
    let group = known.ok_or_else(|| Error::Refused(format!("{group} is no gitoxide group")))?;
    let path = group.listing_in(folder);
    let sync_it = |state: &str| {
        let (name, folder) = (group.name(), folder.display());
        Error::Refused(format!("{name} is {state} in {folder}; run `mergeproof vendor sync`"))
    };
    if !path.is_file() {
        return Err(sync_it("not synced"));
    }
    let listing = serde_json::from_slice::<Listing>(&std::fs::read(&path).at(&path)?);
    let listing = listing.map_err(|_| sync_it("damaged"))?;
    let upstream = Pin::of(group).upstream(&listing.sha256);
    let objects = folder.join("objects");
    let cases = listing.merges.into_iter().map(|merge| merge.case(group, &objects, &upstream));
    cases.collect::<Option<_>>().ok_or_else(|| sync_it("damaged"))
}

impl Merge {
    fn case(self, group: Group, objects: &Path, upstream: &Upstream) -> Option<Case> {
        let [a, b] = self.sides.map(|id| ObjectId::from_hex(id.as_bytes()).ok());
        let history = History::Stored { objects: objects.to_owned(), a: a?, b: b? };
        let id = format!("{}/{}", group.name(), self.name);
        Some(Case {
            directions: self.directions,
            upstream: Some(Upstream { id: Some(self.upstream_id), ..upstream.clone() }),
            ..Case::new(id, group.name(), group.origin(), history)
        })
    }
}
