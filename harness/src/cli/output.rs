//! Where a run's rows go.

use std::collections::HashSet;
use std::fs::File;
use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};

use mergeproof_core::{IoContext, Result};
use mergeproof_host::{interrupt, output};
use sha2::{Digest, Sha256};

use crate::report::row::{Row, RunPlan};
use crate::report::summary::Summarizer;
use crate::report::write::Version;
use crate::report::{read, write};
use crate::run::{Executor, harness_identity};

/// Takes the rows in place of a terminal.
pub const ROWS_FILE: &str = "rows.jsonl";

/// The engines, by index, and ids of the rows that a resumed run has already.
pub type Done = HashSet<(usize, String)>;

pub struct Output {
    file: File,
    name: PathBuf,
    version: Version,
    /// Of a resumed run, it starts with the rows that are there.
    plan: Option<RunPlan>,
}

impl Output {
    /// Standard output, or a file in `folder` if that is a terminal.
    pub fn start(folder: &Path, version: Version) -> Result<Self> {
        let (name, file) = match std::io::stdout().is_terminal() {
            true => (folder.join(ROWS_FILE), File::create(folder.join(ROWS_FILE))),
            false => ("standard output".into(), output::stdout()),
        };
        let file = file.at(&name)?;
        // Keeps `--resume` away. Several runs may append to one file.
        let _ = file.try_lock_shared();
        Ok(Self { file, name, version, plan: None })
    }

    /// Appends to `run`, whose rows go to the summarizer. All must come from the same binaries.
    pub fn resume(
        run: &Path,
        version: Version,
        executor: &Executor,
        shard: &Option<String>,
        summarizer: &mut Summarizer,
    ) -> Result<(Self, Done)> {
        let engines: Vec<_> = executor.engines().iter().map(|engine| engine.identity()).collect();
        let git = executor.git().sha256();
        let (mut done, mut plan) = (Done::new(), None);
        let file = read::reopen(run, |record| {
            let row = record.row()?;
            let refuse = |what: &str| {
                record.refuse(format!("this row is from another {what}; start a new run"))
            };
            let same = |engine: &mergeproof_core::Identity| {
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
            } else {
                summarizer.completeness.add(&record.brief);
            }
            plan = row.run_plan;
            Ok(())
        })?;
        let plan = plan
            .map(|RunPlan { id, .. }| RunPlan { rows: summarizer.completeness.rows_of(&id), id });
        Ok((Self { file, name: run.to_owned(), version, plan }, done))
    }

    /// Takes the engine's label and the id of each row to come, and returns how many there are.
    pub fn expect<'a>(&mut self, rows: impl Iterator<Item = (&'a str, String)>) -> usize {
        let (mut digest, mut count) = (Sha256::new(), 0);
        for (engine, id) in rows {
            [engine, "\0", &id, "\0"].iter().for_each(|part| digest.update(part));
            count += 1;
        }
        let fresh = || RunPlan { id: hex::encode(&digest.finalize()[..8]), rows: 0 };
        self.plan.get_or_insert_with(fresh).rows += count;
        count
    }

    /// Leaves `row` as a reader will find it.
    pub fn write(&mut self, row: &mut Row) -> Result<()> {
        row.run_plan.clone_from(&self.plan);
        let line = write::line(row, self.version);
        let _whole_row = interrupt::defer();
        self.file.write_all(&line).at(&self.name)
    }
}

impl Drop for Output {
    /// A shell may keep standard output open, and the lock with it.
    fn drop(&mut self) {
        let _ = self.file.unlock();
    }
}
