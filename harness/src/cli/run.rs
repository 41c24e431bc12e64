//! `run`, and the part of it that `replay` shares.

use std::path::PathBuf;

use mergeproof::model::Case;
use mergeproof::report::summary::{Summarizer, Summary};
use mergeproof::report::version1;
use mergeproof::run::{Runner, Slot};
use mergeproof::source::{Catalog, Filter, Shard};
use mergeproof::sys::files::write_atomically;
use mergeproof::{Error, IoContext, Result};

use super::bench::BenchArgs;
use super::output::{Output, RunFolder, Schema, refuse_to_overwrite};
use super::{Exit, print, progress, tell};

const EXAMPLES: &str = "\
Examples:
  mergeproof run --allow-known-bugs > run.jsonl
  mergeproof run --engine oak@0.109.0 --only 'incident/*'
  mergeproof run --engine gix --engine libgit2 --scenarios my-scenarios/
  mergeproof run --resummarize run.jsonl";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// gix-tree, gix-cartesian, gix-text, t64xx, native, hosted, text, field, matrix, generated
    /// [default: all that are at hand]
    #[arg(long, value_delimiter = ',', value_name = "GROUP,..")]
    groups: Vec<String>,
    /// Run this scenario file or folder, besides any --groups
    #[arg(long, value_name = "PATH")]
    scenarios: Vec<PathBuf>,
    /// Summarise a past run against today's known bugs, and merge nothing
    #[arg(long, value_name = "RUN.jsonl", conflicts_with_all = ["groups", "scenarios", "only", "list", "resume", "shard"])]
    resummarize: Option<PathBuf>,
    #[command(flatten)]
    common: Common,
}

#[derive(clap::Args)]
pub struct Common {
    #[command(flatten)]
    bench: BenchArgs,
    /// Only the scenarios that match, or one direction of them: 'text/*/A-B'
    #[arg(long, value_name = "GLOB")]
    only: Vec<String>,
    /// Print the scenario ids, and merge nothing
    #[arg(long)]
    list: bool,
    /// Only part K of N
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
    /// Add the rows that this file lacks to it
    #[arg(long, value_name = "RUN.jsonl")]
    resume: Option<PathBuf>,
    /// Also write the summary as JSON
    #[arg(long, value_name = "FILE")]
    summary: Option<PathBuf>,
    /// Keep evidence for rows that equal Git too
    #[arg(long)]
    keep_equal: bool,
    /// Exit with 0 if every wrong row is a known bug
    #[arg(long)]
    allow_known_bugs: bool,
    /// The version of the rows and the summary
    #[arg(long, value_enum, default_value = "2")]
    schema: Schema,
}

pub fn run(args: Args) -> Result<Exit> {
    args.common.spare(args.resummarize.iter().chain(&args.scenarios))?;
    match &args.resummarize {
        Some(past) => {
            args.common.conclude(&Summary::of_run(past, &args.common.bench.known_bugs()?)?)
        }
        None => execute(Catalog::load(&args.groups, &args.scenarios)?, &args.common),
    }
}

/// Runs the chosen cases of `catalog`, writes their rows and prints the summary.
pub fn execute(catalog: Catalog, args: &Common) -> Result<Exit> {
    let filter = Filter::new(&args.only)?;
    let cases = args.chosen(catalog.cases, &filter, &catalog.skipped)?;
    if args.list {
        print(cases.iter().map(|case| format!("{}\n", case.id)).collect::<String>())?;
        catalog
            .skipped
            .iter()
            .for_each(|(group, why)| tell(format_args!("{group} is not listed: {why}")));
        return Ok(Exit::NothingWrong);
    }
    let known_bugs = args.bench.known_bugs()?;
    let bench = &args.bench.open()?;
    let mut summarizer = Summarizer::new(&known_bugs);
    catalog.skipped.into_iter().for_each(|(group, reason)| summarizer.skipped_group(group, reason));
    let folder = RunFolder::new_in(args.bench.workdir.as_deref())?;
    let shard = args.shard.map(|shard| shard.to_string());
    let (mut output, done) = match &args.resume {
        Some(run) => Output::resume(run, args.schema, &bench.bench, &shard, &mut summarizer)?,
        None => (Output::start(folder.path(), args.schema)?, Default::default()),
    };

    let invocations = args.bench.invocations();
    let runner = Runner {
        bench: &bench.bench,
        known_bugs: &known_bugs,
        jobs: args.bench.jobs(),
        evidence_dir: Some(folder.path().to_owned()),
        keep_equal: args.keep_equal,
        shard,
        wanted: &|slot: Slot| {
            filter.matches(slot.case, slot.direction)
                && (done.is_empty() || !done.contains(&(slot.engine, slot.id())))
        },
        repro: &|slot: Slot| invocations[slot.engine].repro(slot),
    };
    let bar = progress(cases.iter().flat_map(|case| runner.wanted_slots(case)).count());
    runner.run(&cases, |row| {
        summarizer.add(&row);
        bar.inc(1);
        output.write(&row)
    })?;
    bar.finish_and_clear();
    let exit = args.conclude(&summarizer.finish());
    if folder.path().read_dir().at(folder.path())?.next().is_some() {
        tell(format_args!("{} in {}", output.kept(), folder.path().display()));
    }
    exit
}

impl Common {
    /// Refuses a summary file that is one of `inputs`, or one of those that these options name.
    pub fn spare<'a>(&'a self, inputs: impl Iterator<Item = &'a PathBuf>) -> Result<()> {
        let inputs = inputs.chain(&self.resume).chain(&self.bench.known_bugs);
        self.summary.as_ref().map_or(Ok(()), |summary| refuse_to_overwrite(summary, inputs))
    }

    fn chosen(
        &self,
        mut cases: Vec<Case>,
        filter: &Filter,
        skipped: &[(String, String)],
    ) -> Result<Vec<Case>> {
        for pattern in &self.only {
            let filter = Filter::new(std::slice::from_ref(pattern))?;
            if !cases.iter().any(|case| filter.matches_any(case)) {
                let unsynced = skipped.iter().find(|(group, _)| pattern.starts_with(group));
                let advice = unsynced.map_or("see the ids with --list", |(_, reason)| reason);
                return Err(Error::Refused(format!(
                    "--only '{pattern}' matches no case: {advice}"
                )));
            }
        }
        cases.retain(|case| {
            filter.matches_any(case) && self.shard.is_none_or(|shard| shard.holds(&case.id))
        });
        Ok(cases)
    }

    fn conclude(&self, summary: &Summary) -> Result<Exit> {
        tell(summary);
        if let Some(path) = &self.summary {
            write_atomically(path, |out| {
                match self.schema {
                    Schema::One => {
                        serde_json::to_writer_pretty(&mut *out, &version1::summary_to_json(summary))
                    }
                    Schema::Two => serde_json::to_writer_pretty(&mut *out, summary),
                }?;
                writeln!(out)
            })?;
        }
        Ok(Exit::wrong_if(summary.failed(self.allow_known_bugs)))
    }
}
