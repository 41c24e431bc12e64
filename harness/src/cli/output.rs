//! Where a run's rows and evidence go.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{IsTerminal, Write};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use mergeproof::report::row::Row;
use mergeproof::report::summary::Summarizer;
use mergeproof::report::{read, version1};
use mergeproof::run::{Bench, harness_identity};
use mergeproof::sys::interrupt;
use mergeproof::{Error, IoContext, Result};

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Schema {
    /// The Oak suite's names
    #[value(name = "1")]
    One,
    #[value(name = "2")]
    Two,
}

pub fn refuse_to_overwrite<'a>(
    output: &Path,
    inputs: impl Iterator<Item = &'a PathBuf>,
) -> Result<()> {
    let target = output.canonicalize().ok().filter(|target| target.is_file());
    if inputs.filter_map(|input| input.canonicalize().ok()).any(|input| Some(input) == target) {
        let output = output.display();
        return Err(Error::Refused(format!("{output} is an input; name another file to write")));
    }
    Ok(())
}

/// A new folder for one run, so that nothing older is overwritten. It goes if it stays empty.
pub struct RunFolder(PathBuf);

impl RunFolder {
    pub fn new_in(workdir: Option<&Path>) -> Result<Self> {
        let parent = workdir.map_or_else(std::env::temp_dir, Path::to_owned);
        let parent = std::path::absolute(&parent).at(&parent)?;
        let folder = tempfile::Builder::new().prefix("mergeproof-run-").tempdir_in(&parent);
        Ok(Self(folder.at(&parent)?.keep()))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for RunFolder {
    fn drop(&mut self) {
        let _ = fs::remove_dir(&self.0);
    }
}

/// The engines, by index, and ids of the rows that a resumed run has already.
pub type Done = HashSet<(usize, String)>;

pub struct Output {
    file: File,
    name: PathBuf,
    in_run_folder: bool,
    schema: Schema,
    line: Vec<u8>,
}

impl Output {
    /// Standard output, or `rows.jsonl` in `folder` if that is a terminal.
    pub fn start(folder: &Path, schema: Schema) -> Result<Self> {
        let stdout = std::io::stdout();
        let in_run_folder = stdout.is_terminal();
        let name = if in_run_folder { folder.join("rows.jsonl") } else { "standard output".into() };
        let file = match in_run_folder {
            true => File::create(&name),
            false => stdout.as_fd().try_clone_to_owned().map(File::from),
        };
        Ok(Self { file: file.at(&name)?, name, in_run_folder, schema, line: Vec::new() })
    }

    /// Appends to `run`, whose rows go to the summarizer. All must come from the same binaries.
    pub fn resume(
        run: &Path,
        schema: Schema,
        bench: &Bench,
        shard: &Option<String>,
        summarizer: &mut Summarizer,
    ) -> Result<(Self, Done)> {
        let engines: Vec<_> = bench.engines().iter().map(|engine| engine.identity()).collect();
        let git = mergeproof::sys::files::sha256_of_file(bench.git().bin()).ok();
        let mut done = Done::new();
        let file = read::reopen(run, |record| {
            let row = record.row()?;
            let refuse = |what: &str| {
                record.refuse(format!("this row is from another {what}; start a new run"))
            };
            let same = |engine: &mergeproof::engine::Identity| {
                engine.label() == row.engine.label() && engine.sha256 == row.engine.sha256
            };
            let engine =
                engines.iter().position(same).ok_or_else(|| refuse("engine or engine binary"))?;
            let others = [
                ("mergeproof binary", row.harness != harness_identity()),
                ("Git binary", row.git.sha256 != git),
                ("shard", row.shard != *shard),
            ];
            if let Some((what, _)) = others.iter().find(|(_, differs)| *differs) {
                return Err(refuse(what));
            }
            if done.insert((engine, row.id())) {
                summarizer.add(&row);
            }
            Ok(())
        })?;
        Ok((
            Self { file, name: run.to_owned(), in_run_folder: false, schema, line: Vec::new() },
            done,
        ))
    }

    pub fn write(&mut self, row: &Row) -> Result<()> {
        self.line.clear();
        let encoded = match self.schema {
            Schema::One => serde_json::to_writer(&mut self.line, &version1::to_json(row)),
            Schema::Two => serde_json::to_writer(&mut self.line, row),
        };
        encoded.map_err(std::io::Error::from).at(&self.name)?;
        // JSON allows these raw, but many readers of lines would end the row there.
        if !self.line.is_ascii() {
            for separator in ['\u{85}', '\u{2028}', '\u{2029}'] {
                let escaped = format!("\\u{:04x}", separator as u32);
                self.line = self.line.replace(separator.to_string(), escaped);
            }
        }
        self.line.push(b'\n');
        let _whole_row = interrupt::defer();
        self.file.write_all(&self.line).at(&self.name)
    }

    /// What the run's folder holds.
    pub fn kept(&self) -> &'static str {
        if self.in_run_folder { "rows.jsonl and evidence are" } else { "Evidence is" }
    }
}
