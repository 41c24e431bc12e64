//! Gets an archive's bytes from a folder or a server.

use std::fs::File;
use std::io::Read;
use std::path::PathBuf;

use mergeproof_core::{Error, IoContext, Result};

use super::pin::Pin;

/// Where a gitoxide checkout keeps the archives.
pub(super) const IN_CHECKOUT: &str = "gix-merge/tests/fixtures/generated-archives";

/// The largest pinned archive has 4 MiB.
const ARCHIVE_LIMIT: u64 = 64 << 20;

/// Where to take the archives from.
pub enum Source {
    /// The addresses in `UPSTREAM.json`.
    Upstream,
    /// A server that has the archives below this URL.
    Mirror(String),
    /// A folder that holds the archives, or a gitoxide checkout.
    Folder(PathBuf),
}

impl Source {
    pub(super) fn fetch(&self, pin: &Pin) -> Result<Vec<u8>> {
        match self {
            Self::Upstream => download(pin.url),
            Self::Mirror(url) => download(&format!("{}/{}", url.trim_end_matches('/'), pin.file)),
            Self::Folder(folder) => {
                let places = [folder.join(pin.file), folder.join(IN_CHECKOUT).join(pin.file)];
                let path = places.iter().find(|path| path.is_file()).ok_or_else(|| {
                    let (file, folder) = (pin.file, folder.display());
                    Error::Refused(format!(
                        "{file} is neither in {folder} nor in its {IN_CHECKOUT}"
                    ))
                })?;
                read_limited(File::open(path).at(path)?, &path.to_string_lossy())
            }
        }
    }
}

fn read_limited(reader: impl Read, place: &str) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(ARCHIVE_LIMIT + 1).read_to_end(&mut bytes).at(place)?;
    if bytes.len() as u64 > ARCHIVE_LIMIT {
        let limit = ARCHIVE_LIMIT >> 20;
        return Err(Error::Refused(format!("{place}: larger than the limit of {limit} MiB")));
    }
    Ok(bytes)
}

fn download(url: &str) -> Result<Vec<u8>> {
    mergeproof_host::http::install_tls_provider();
    let response = reqwest::blocking::get(url).and_then(|response| response.error_for_status());
    let response = response.map_err(|error| {
        let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |e| e.source());
        let cause = causes.last().unwrap_or(&error);
        Error::Refused(format!(
            "cannot download {url}: {cause}\nWithout a network, use `vendor sync --from DIR`."
        ))
    })?;
    read_limited(response, url)
}
