//! Writes objects as one pack, which costs far less than a loose file for each.

use std::io;
use std::path::Path;

use gix_pack::data::entry::Header;
use gix_pack::data::{Version, header};
use zlib_rs::{DeflateConfig, ReturnCode, compress_slice};

use crate::store::Object;
use crate::{Error, HashKind, IoContext, ObjectId, ObjectKind, Result};

/// Adds a pack and its index to the `objects` directory.
pub(crate) fn write(
    objects: &Path,
    hash: HashKind,
    mut all: Vec<(ObjectId, Object)>,
) -> Result<()> {
    if all.is_empty() {
        return Ok(());
    }
    all.sort_unstable_by_key(|(id, _)| *id);
    let (mut pack, offsets) = encode(&all).at(objects)?;
    let name = seal(&mut pack, hash)?;

    // gix only indexes a pack by inflating and hashing it again, and we know every id already.
    let mut index = b"\xfftOc\0\0\0\x02".to_vec();
    for byte in 0..=u8::MAX {
        let count = all.partition_point(|(id, _)| id.0.first_byte() <= byte);
        index.extend((count as u32).to_be_bytes());
    }
    index.extend(all.iter().flat_map(|(id, _)| id.as_bytes()));
    for entry in offsets.windows(2) {
        index.extend(crc32fast::hash(&pack[entry[0]..entry[1]]).to_be_bytes());
    }
    for offset in &offsets[..all.len()] {
        let offset = i32::try_from(*offset).map_err(|_| io::Error::other("pack exceeds 2 GiB"));
        index.extend(offset.at(objects)?.to_be_bytes());
    }
    index.extend(name.as_bytes());
    seal(&mut index, hash)?;

    for (extension, bytes) in [("pack", pack), ("idx", index)] {
        let path = objects.join(format!("pack/pack-{name}.{extension}"));
        std::fs::write(&path, bytes).at(&path)?;
    }
    Ok(())
}

/// The pack without its checksum, and where each entry starts and the last one ends.
fn encode(all: &[(ObjectId, Object)]) -> io::Result<(Vec<u8>, Vec<usize>)> {
    let mut pack = header::encode(Version::V2, all.len() as u32).to_vec();
    // No compression, and the smallest tables: clearing them is most of the cost of a small object.
    let config = DeflateConfig { level: 0, window_bits: 9, mem_level: 1, ..Default::default() };
    let mut offsets = vec![pack.len()];
    for (_, (kind, data)) in all {
        let header = match kind {
            ObjectKind::Commit => Header::Commit,
            ObjectKind::Tree => Header::Tree,
            ObjectKind::Blob => Header::Blob,
            ObjectKind::Tag => Header::Tag,
        };
        header.write_to(data.len() as u64, &mut pack)?;
        let start = pack.len();
        pack.resize(start + data.len() + data.len() / 8 + 64, 0);
        let (stored, ReturnCode::Ok) = compress_slice(&mut pack[start..], data, config) else {
            return Err(io::Error::other("an object did not fit its zlib stream"));
        };
        let end = start + stored.len();
        pack.truncate(end);
        offsets.push(end);
    }
    Ok((pack, offsets))
}

fn seal(bytes: &mut Vec<u8>, hash: HashKind) -> Result<ObjectId> {
    let mut hasher = gix_hash::hasher(hash.plumbing());
    hasher.update(bytes);
    let checksum = ObjectId(hasher.try_finalize().map_err(Error::repository)?);
    bytes.extend(checksum.as_bytes());
    Ok(checksum)
}
