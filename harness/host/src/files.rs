//! Reading files.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use mergeproof_core::{Error, IoContext, Result};
use sha2::{Digest, Sha256};

/// Reads a text file of at most `limit` bytes, without its byte order mark.
pub fn read_text(path: &Path, limit: u64) -> Result<String> {
    let mut bytes = Vec::new();
    let file = File::open(path).at(path)?;
    file.take(limit + 1).read_to_end(&mut bytes).at(path)?;
    if bytes.len() as u64 > limit {
        return Err(Error::Refused(format!(
            "{}: larger than the limit of {} MiB",
            path.display(),
            limit >> 20
        )));
    }
    let text = str::from_utf8(&bytes).map_err(|error| Error::Input {
        path: path.to_owned(),
        line: line_at(&bytes, error.valid_up_to()),
        cause: "not UTF-8; save the file as UTF-8".into(),
    })?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}

/// The one-based line that holds the byte at `offset`.
pub fn line_at(text: &[u8], offset: usize) -> usize {
    memchr::memchr_iter(b'\n', &text[..offset.min(text.len())]).count() + 1
}

/// In hexadecimal.
pub fn sha256_of_file(path: &Path) -> Result<String> {
    let mut file = File::open(path).at(path)?;
    let mut hasher = Sha256::new();
    let mut buffer = vec![0; 1 << 16];
    loop {
        match file.read(&mut buffer).at(path)? {
            0 => return Ok(hex::encode(hasher.finalize())),
            length => hasher.update(&buffer[..length]),
        }
    }
}

/// The per-user directory for installed engines and synced fixtures.
pub fn cache_dir() -> Result<PathBuf> {
    std::env::var_os("MERGEPROOF_CACHE")
        .map(PathBuf::from)
        .or_else(|| Some(dirs::cache_dir()?.join("mergeproof")))
        .ok_or_else(|| Error::Refused("no home directory; set MERGEPROOF_CACHE".into()))
}
