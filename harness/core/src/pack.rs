//! Writes objects as one pack, which costs far less than a loose file for each.

use std::io;
use std::path::Path;

use gix_pack::data::entry::Header;
use gix_pack::data::{Version, header};
use zlib_rs::adler32::adler32;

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
    let mut offsets = vec![pack.len()];
    for (_, (kind, data)) in all {
        let header = match kind {
            ObjectKind::Commit => Header::Commit,
            ObjectKind::Tree => Header::Tree,
            ObjectKind::Blob => Header::Blob,
            ObjectKind::Tag => Header::Tag,
        };
        header.write_to(data.len() as u64, &mut pack)?;
        append_stored(&mut pack, data);
        offsets.push(pack.len());
    }
    Ok((pack, offsets))
}

/// A zlib stream without compression (RFC 1950 and 1951). A compressor would spend longer on
/// clearing its tables than on a small object.
fn append_stored(pack: &mut Vec<u8>, data: &[u8]) {
    pack.extend([0x78, 0x01]);
    for block in data.chunks(u16::MAX.into()) {
        let length = block.len() as u16;
        pack.push(0);
        pack.extend([length, !length].into_iter().flat_map(u16::to_le_bytes));
        pack.extend(block);
    }
    // The last block is an empty one.
    pack.extend([1, 0, 0, 0xff, 0xff]);
    pack.extend(adler32(1, data).to_be_bytes());
}

fn seal(bytes: &mut Vec<u8>, hash: HashKind) -> Result<ObjectId> {
    let mut hasher = gix_hash::hasher(hash.plumbing());
    hasher.update(bytes);
    let checksum = ObjectId(hasher.try_finalize().map_err(Error::repository)?);
    bytes.extend(checksum.as_bytes());
    Ok(checksum)
}
