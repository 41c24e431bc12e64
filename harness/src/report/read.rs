//! Streams the rows of a run file, of either format version.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;

use mergeproof_core::{Error, IoContext, Result};
use mergeproof_host::output::refuse_if_busy;

use super::brief::Brief;
use super::row::Row;
use super::version1;

/// The most bytes in one row.
pub const ROW_LIMIT: u64 = 64 << 20;

/// A line of a run file that holds a row.
pub struct Record<'a> {
    pub brief: Brief<'a>,
    version: u32,
    text: &'a str,
    place: Place<'a>,
}

impl Record<'_> {
    /// Every field, which costs several times as much as the brief.
    pub fn row(&self) -> Result<Row> {
        let row = match self.version {
            version1::VERSION => version1::read::row(self.text, &self.brief),
            _ => serde_json::from_str(self.text),
        };
        row.map_err(|error| self.place.bad_json(&error))
    }

    /// An error that names this row's file and line.
    pub fn refuse(&self, cause: impl Into<String>) -> Error {
        self.place.error(cause.into())
    }
}

/// Calls `visit` for each row of the files, in order. Files with no row at all are refused.
pub fn each_record(
    runs: &[impl AsRef<Path>],
    mut visit: impl FnMut(&Record) -> Result<()>,
) -> Result<()> {
    let mut rows = 0_u64;
    for run in runs {
        let run = run.as_ref();
        each_line(run, File::open(run).at(run)?, |line, place| {
            place.parse(line)?.map_or(Ok(()), |record| {
                rows += 1;
                visit(&record)
            })
        })?;
    }
    if rows == 0 {
        let names: Vec<_> = runs.iter().map(|run| run.as_ref().display().to_string()).collect();
        let names = names.join(", ");
        return Err(Error::Refused(format!("{names}: no rows; give what `mergeproof run` wrote")));
    }
    Ok(())
}

/// Calls `visit` for each whole row of a run that may have been killed, and returns the file
/// ready for the next row to be appended. A torn last line is cut off, but only after `visit`
/// has accepted every row. The file is locked against other runs for as long as it is open.
pub fn reopen(run: &Path, mut visit: impl FnMut(&Record) -> Result<()>) -> Result<File> {
    let mut file = File::options().read(true).append(true).create(true).open(run).at(run)?;
    refuse_if_busy(file.try_lock(), run)?;
    let (mut whole, mut ended) = (0, true);
    each_line(run, &file, |line, place| {
        if !is_torn(line) {
            (whole, ended) = (whole + line.len() as u64, line.ends_with(b"\n"));
            place.parse(line)?.map_or(Ok(()), |record| visit(&record))?;
        }
        Ok(())
    })?;
    file.set_len(whole).at(run)?;
    if !ended {
        file.write_all(b"\n").at(run)?;
    }
    Ok(file)
}

/// Whether `line` is a last line that holds only the start of a row.
fn is_torn(line: &[u8]) -> bool {
    let parse = || serde_json::from_slice::<serde::de::IgnoredAny>(line);
    !line.ends_with(b"\n") && line.starts_with(b"{") && parse().is_err()
}

fn each_line(
    path: &Path,
    source: impl Read,
    mut visit: impl FnMut(&[u8], Place) -> Result<()>,
) -> Result<()> {
    let mut source = BufReader::with_capacity(1 << 18, source);
    let mut text = Vec::new();
    for line in 1.. {
        let place = Place { path, line };
        text.clear();
        match source.by_ref().take(ROW_LIMIT + 1).read_until(b'\n', &mut text).at(path)? as u64 {
            0 => break,
            1..=ROW_LIMIT => visit(&text, place)?,
            _ => return Err(place.error(format!("a row is at most {} MiB", ROW_LIMIT >> 20))),
        }
    }
    Ok(())
}

#[derive(Clone, Copy)]
struct Place<'a> {
    path: &'a Path,
    line: usize,
}

impl<'a> Place<'a> {
    /// `None` for a blank line.
    fn parse(self, line: &'a [u8]) -> Result<Option<Record<'a>>> {
        let text = str::from_utf8(line).map_err(|_| self.error("not UTF-8".into()))?;
        // Files joined with `cat` may have a byte order mark on any line.
        let text = text.trim_start_matches('\u{feff}').trim_ascii();
        if text.is_empty() {
            return Ok(None);
        }
        if text == "{" || !text.starts_with('{') {
            return Err(
                self.error("not a row; a run has one whole JSON object on each line".into())
            );
        }
        let (version, brief) = Brief::parse(text).map_err(|error| self.bad_json(&error))?;
        Ok(Some(Record { brief, version, text, place: self }))
    }

    fn bad_json(self, error: &serde_json::Error) -> Error {
        self.error(if error.is_eof() {
            "the row is cut short; if its run was killed, finish it with `run --resume`".into()
        } else {
            format!("not a valid row: {}", json_cause(error))
        })
    }

    fn error(self, cause: String) -> Error {
        Error::Input { path: self.path.to_owned(), line: self.line, cause }
    }
}

/// The message without its line, which [`Error::Input`] gives.
pub(super) fn json_cause(error: &serde_json::Error) -> String {
    error.to_string().replace(&format!(" at line {} column ", error.line()), " at column ")
}
