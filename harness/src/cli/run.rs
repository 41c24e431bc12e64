//! `run`, and the part of it that `replay` shares.

use std::path::PathBuf;

use mergeproof_core::{Error, Result};
use mergeproof_host::command::{Exit, print, tell};
use mergeproof_host::output::write_atomically;
use mergeproof_host::overlap::FilesInUse;

use super::engines::EngineArgs;
use super::evidence::EvidenceFolder;
use super::exit;
use super::output::Output;
use crate::case::Case;
use crate::report::summary::{Allowed, Summarizer, Summary};
use crate::report::version1;
use crate::report::write::Version;
use crate::run::{Runner, Slot};
use crate::source::{Catalog, Filter, Shard, scenario_files};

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
    pub engines: EngineArgs,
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
    #[command(flatten)]
    allowed: Allowed,
    /// The version of the rows and the summary
    #[arg(long, value_enum, default_value = "2")]
    schema: Schema,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Schema {
    /// The Oak suite's names
    #[value(name = "1")]
    One,
    #[value(name = "2")]
    Two,
}

pub fn run(args: Args) -> Result<Exit> {
    let mut files = args.common.engines.files();
    for path in &args.scenarios {
        files.reads(scenario_files(path)?);
    }

    args.common.check_outputs(files.reads(&args.resummarize))?;
    match &args.resummarize {
        Some(past) => {
            args.common.conclude(&Summary::of_run(past, &args.common.engines.known_bugs()?)?)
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
    let known_bugs = args.engines.known_bugs()?;
    let executor = &args.engines.open()?;
    let mut summarizer = Summarizer::new(&known_bugs);
    catalog.skipped.into_iter().for_each(|(group, reason)| summarizer.skipped_group(group, reason));
    let folder = EvidenceFolder::new(args.engines.workdir.as_deref(), &cases)?;
    let version = match args.schema {
        Schema::One => Version::One,
        Schema::Two => Version::Two,
    };
    let shard = args.shard.map(|shard| shard.to_string());
    let (mut output, done) = match &args.resume {
        Some(run) => Output::resume(run, version, &executor.executor, &shard, &mut summarizer)?,
        None => (Output::start(folder.path(), version)?, Default::default()),
    };

    let invocations = args.engines.invocations();
    let runner = Runner {
        executor: &executor.executor,
        known_bugs: &known_bugs,
        jobs: args.engines.jobs(),
        evidence_dir: Some(folder.path().to_owned()),
        keep_equal: args.keep_equal,
        shard,
        wanted: &|slot: Slot| {
            filter.matches(slot.case, slot.direction)
                && (done.is_empty() || !done.contains(&(slot.engine, slot.id())))
        },
        repro: &|slot: Slot| invocations[slot.engine].repro(slot),
    };
    let labels: Vec<_> =
        executor.executor.engines().iter().map(|engine| engine.identity().label()).collect();
    let slots = cases.iter().flat_map(|case| runner.wanted_slots(case));
    let count = output.expect(slots.map(|slot| (labels[slot.engine].as_str(), slot.id())));
    let bar = progress(count);
    runner.run(&cases, |mut row| {
        output.write(&mut row)?;
        summarizer.add(&row);
        bar.inc(1);
        Ok(())
    })?;
    bar.finish_and_clear();
    let exit = args.conclude(&summarizer.finish());
    folder.describe().into_iter().for_each(tell);
    if count == 0 {
        tell(match done.is_empty() {
            true => "Nothing to do: this shard holds none of the cases.",
            false => "Nothing to do: the file has every row already.",
        });
    }
    exit
}

impl Common {
    /// Refuses outputs that would replace one of `files`, or each other.
    pub fn check_outputs(&self, files: &mut FilesInUse) -> Result<()> {
        match &self.resume {
            Some(run) => files.updates(run)?,
            None => files.prints()?,
        };
        files.writes(&self.summary).map(drop)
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
                    Schema::One => serde_json::to_writer_pretty(
                        &mut *out,
                        &version1::write::summary_to_json(summary),
                    ),
                    Schema::Two => serde_json::to_writer_pretty(&mut *out, summary),
                }?;
                writeln!(out)
            })?;
        }
        exit::of_summary(summary, self.allowed)
    }
}

/// A bar on stderr, drawn only on a terminal.
fn progress(total: usize) -> indicatif::ProgressBar {
    let style = indicatif::ProgressStyle::with_template("{bar:30} {pos}/{len} {elapsed} {msg}");
    indicatif::ProgressBar::new(total as u64).with_style(style.expect("the template is valid"))
}
