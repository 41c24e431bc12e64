//! Verifies the archives and installs what the groups need of them.

use std::fs;
use std::path::Path;

use mergeproof_core::{Error, HashKind, IoContext, Repo, Result};
use mergeproof_host::output::write_atomically;
use mergeproof_host::scratch::Scratch;
use sha2::{Digest, Sha256};

use super::archive::Archive;
use super::group::Group;
use super::listing::Listing;
use super::pin::Pin;
use super::{Source, index};

/// Which archives may be installed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Accept {
    Pinned,
    /// Rows record it when an archive is not the pinned one.
    Any,
}

/// One installed group.
pub struct Synced {
    pub group: &'static str,
    pub directional_cases: usize,
    pub unpinned: bool,
}

/// Installs all groups in `folder`, or leaves them as they were if any archive is bad.
pub fn sync(source: &Source, accept: Accept, folder: &Path) -> Result<Vec<Synced>> {
    let archives = Group::ALL.iter().map(|&group| fetch_verified(source, accept, Pin::of(group)));
    let archives = archives.collect::<Result<Vec<_>>>()?;

    fs::create_dir_all(folder).at(folder)?;
    let staging = Scratch::new_in(folder)?;
    let repo = Repo::create(staging.path(), HashKind::Sha1, &[])?;
    let mut listings = Vec::new();
    for (group, (archive, sha256)) in Group::ALL.into_iter().zip(archives) {
        archive.copy_objects(repo.store(), &staging.path().join(group.name()))?;
        let merges = index::merges(group, &archive, repo.store())?;
        listings.push((group, Listing { sha256, merges }));
    }
    repo.flush()?;

    // Objects come first and earlier packs stay, so that every listing a reader can meet is whole.
    move_packs(&staging.path().join("objects/pack"), &folder.join("objects/pack"))?;
    listings.iter().map(|(group, listing)| publish(*group, listing, folder)).collect()
}

fn fetch_verified(source: &Source, accept: Accept, pin: &Pin) -> Result<(Archive, String)> {
    let bytes = source.fetch(pin)?;
    let sha256 = hex::encode(Sha256::digest(&bytes));
    if sha256 != pin.sha256 && accept == Accept::Pinned {
        return Err(Error::Refused(format!(
            "{} has SHA-256 {sha256}, but the pinned archive of gitoxide commit {} has {}.\n\
             Nothing was installed. To take other fixtures on purpose, add --allow-unpinned.",
            pin.file, pin.commit, pin.sha256
        )));
    }
    Ok((Archive::read(pin.file, &bytes)?, sha256))
}

fn move_packs(from: &Path, to: &Path) -> Result<()> {
    fs::create_dir_all(to).at(to)?;
    let names = fs::read_dir(from).at(from)?.map(|entry| Ok(entry.at(from)?.file_name()));
    let mut names = names.collect::<Result<Vec<_>>>()?;
    // Readers find a pack by its index, so that goes last.
    names.sort_by_key(|name| name.as_encoded_bytes().ends_with(b".idx"));
    names.iter().try_for_each(|name| fs::rename(from.join(name), to.join(name)).at(to))
}

fn publish(group: Group, listing: &Listing, folder: &Path) -> Result<Synced> {
    let path = Listing::path_in(folder, group);
    write_atomically(&path, |out| Ok(serde_json::to_writer(out, listing)?))?;
    Ok(Synced {
        group: group.name(),
        directional_cases: listing.merges.iter().map(|merge| merge.directions.len()).sum(),
        unpinned: listing.sha256 != Pin::of(group).sha256,
    })
}
