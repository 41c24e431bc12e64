//! The groups made from gitoxide's merge fixtures, which [`sync`] installs.
//!
//! A synced folder holds one pack for all groups and a short list of merges for each, so that
//! listing cases reads no archive and builds nothing.

#[cfg(feature = "cli")]
mod archive;
#[cfg(feature = "cli")]
mod fetch;
mod group;
#[cfg(feature = "cli")]
mod index;
mod listing;
mod pin;
#[cfg(feature = "cli")]
mod sync;

use std::env;
use std::path::{Path, PathBuf};

use mergeproof_core::{Error, IoContext, Result};
use mergeproof_host::files;

#[cfg(feature = "cli")]
pub use self::fetch::Source;
pub use self::group::GROUPS;
use self::group::Group;
use self::listing::Listing;
use self::pin::Pin;
#[cfg(feature = "cli")]
pub use self::sync::Accept;
#[cfg(feature = "cli")]
pub use self::sync::sync;
use crate::case::Case;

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

#[cfg(feature = "internals")]
pub fn is_synced() -> bool {
    folder().is_ok_and(|folder| {
        Group::ALL.iter().all(|group| Listing::path_in(&folder, *group).is_file())
    })
}

/// The cases of one of [`GROUPS`].
pub fn cases(group: &str) -> Result<Vec<Case>> {
    cases_in(&folder()?, group)
}

/// The cases of one of [`GROUPS`], as synced to the absolute path `folder`.
pub fn cases_in(folder: &Path, group: &str) -> Result<Vec<Case>> {
    let known = Group::ALL.into_iter().find(|known| known.name() == group);
    let group = known.ok_or_else(|| Error::Refused(format!("{group} is no gitoxide group")))?;
    let path = Listing::path_in(folder, group);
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
