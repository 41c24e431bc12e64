//! Whole rows with their diffs, compressed in chunks that the page unpacks one at a time.

use std::io::{self, Write};

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use gix::diff::blob::{Algorithm, InternedInput, diff_with_slider_heuristics};
use gix::zlib::Compression;
use gix::zlib::stream::deflate;
use serde::Serialize;

use crate::report::row::{FileVersion, FileVersions, Row};

pub const ROWS_PER_CHUNK: usize = 256;

#[derive(Default)]
pub struct Details {
    rows: usize,
    /// A line of JSON for each row since the last chunk.
    pending: Vec<u8>,
    chunks: Vec<String>,
}

/// `Detail` in `script/types.d.ts`.
#[derive(Serialize)]
struct Detail<'a> {
    row: &'a Row,
    diffs: Vec<Diffs>,
}

/// Ours and theirs against the base, and the engine's result against Git's.
#[derive(Serialize)]
struct Diffs {
    ours: Vec<Hunk>,
    theirs: Vec<Hunk>,
    engine: Vec<Hunk>,
}

/// The start and end of the lines removed, then of the lines added.
type Hunk = [u32; 4];

impl Details {
    /// Returns the row's number.
    pub fn add(&mut self, row: &Row) -> usize {
        let diffs = row.evidence.iter().flat_map(|it| &it.files).map(Diffs::of).collect();
        serde_json::to_writer(&mut self.pending, &Detail { row, diffs }).expect("rows are JSON");
        self.pending.push(b'\n');
        self.rows += 1;
        if self.rows.is_multiple_of(ROWS_PER_CHUNK) {
            self.close_chunk();
        }
        self.rows - 1
    }

    /// Each chunk, as zlib in Base64.
    pub fn finish(mut self) -> Vec<String> {
        self.close_chunk();
        self.chunks
    }

    fn close_chunk(&mut self) {
        let compressed = compress(&self.pending).expect("writing to memory does not fail");
        self.chunks.push(BASE64_STANDARD.encode(compressed));
        self.pending.clear();
    }
}

fn compress(bytes: &[u8]) -> io::Result<Vec<u8>> {
    let mut compressor = deflate::Write::new(Vec::new(), Compression::default());
    compressor.write_all(bytes)?;
    compressor.flush()?;
    Ok(compressor.into_inner())
}

impl Diffs {
    fn of(file: &FileVersions) -> Self {
        Self {
            ours: hunks(&file.base, &file.ours),
            theirs: hunks(&file.base, &file.theirs),
            engine: hunks(&file.git, &file.engine),
        }
    }
}

fn hunks(before: &Option<FileVersion>, after: &Option<FileVersion>) -> Vec<Hunk> {
    let [before, after] = [before, after].map(|it| it.as_ref().and_then(|it| it.text.as_deref()));
    if before == after {
        return Vec::new();
    }
    let input = InternedInput::new(before.unwrap_or(""), after.unwrap_or(""));
    let diff = diff_with_slider_heuristics(Algorithm::Histogram, &input);
    diff.hunks().map(|it| [it.before.start, it.before.end, it.after.start, it.after.end]).collect()
}
