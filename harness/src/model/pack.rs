//! Writes objects as one pack, which costs far less than a loose file for each.

use std::io::{self, Write};
use std::path::Path;

use gix::ObjectId;
use gix::objs::Kind;
use gix::odb::pack::data::{Version, entry::Header, header};
use gix::zlib::{Compression, stream::deflate};

use super::HashKind;
use super::store::Object;
use crate::{IoContext, Result};

/// Adds a pack and its index to the `objects` directory.
pub(super) fn write(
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
        let count = all.partition_point(|(id, _)| id.first_byte() <= byte);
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
    let pack = std::cell::RefCell::new(header::encode(Version::V2, all.len() as u32).to_vec());
    let mut compressor = deflate::Write::new(Append(&pack), Compression::NONE);
    let mut offsets = vec![pack.borrow().len()];
    for (_, (kind, data)) in all {
        let header = match kind {
            Kind::Commit => Header::Commit,
            Kind::Tree => Header::Tree,
            Kind::Blob => Header::Blob,
            Kind::Tag => Header::Tag,
        };
        header.write_to(data.len() as u64, &mut Append(&pack))?;
        compressor.write_all(data)?;
        compressor.flush()?;
        compressor.reset();
        offsets.push(pack.borrow().len());
    }
    Ok((pack.take(), offsets))
}

/// Lets entry headers and the one reused compressor write to the same buffer.
struct Append<'a>(&'a std::cell::RefCell<Vec<u8>>);

impl Write for Append<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.borrow_mut().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn seal(bytes: &mut Vec<u8>, hash: HashKind) -> Result<ObjectId> {
    let mut hasher = gix::hash::hasher(hash);
    hasher.update(bytes);
    let checksum = hasher.try_finalize()?;
    bytes.extend(checksum.as_bytes());
    Ok(checksum)
}
