//! The commands that work on the rows of past runs.

use std::path::PathBuf;

use mergeproof_core::{Error, Result};
use mergeproof_host::command::{Exit, print, tell};
use mergeproof_host::output::{WriteLock, write_atomically};
use mergeproof_host::overlap::FilesInUse;

use crate::report::bless::Unmapped;
use crate::report::compare::{Comparison, Tolerated};
use crate::report::digest::{Digest, Recorded};
use crate::report::html::Html;
use crate::report::junit::Junit;
use crate::report::known_bugs::KnownBugs;
use crate::report::results::Results;
use crate::report::row::Row;
use crate::report::{bless, known_bugs, markdown};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Turn the rows of one or more runs into a page, JUnit XML or Markdown
    #[command(after_help = "With no output named, Markdown goes to stdout.

Examples:
  mergeproof report run.jsonl --html report.html
  mergeproof report shard-*.jsonl --junit junit.xml --markdown summary.md
  mergeproof report gix.jsonl oak.jsonl --results RESULTS")]
    Report(ReportArgs),
    /// List what got worse, got better or changed between two runs; exit 1 on a regression
    #[command(after_help = "Examples:
  mergeproof compare oak-0.102.1.jsonl oak-0.109.0.jsonl
  mergeproof compare --json yesterday.jsonl today.jsonl")]
    Compare(CompareArgs),
    /// Pin a run's rows to their known bugs, and draft entries for the wrong rows of none
    #[command(after_help = "Examples:
  mergeproof bless run.jsonl
  mergeproof bless shard-*.jsonl --known-bugs tests/known_bugs.json --no-drafts")]
    Bless(BlessArgs),
    /// Print the JSON Schema of a file format
    #[command(after_help = "Examples:
  mergeproof schema scenario > scenario.schema.json")]
    Schema { format: Format },
}

#[derive(clap::Args)]
pub struct ReportArgs {
    #[arg(value_name = "RUN.jsonl", required = true)]
    runs: Vec<PathBuf>,
    /// Write one self-contained page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Write JUnit XML for a CI system
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Write Markdown for a job summary
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
    /// Write an overview and a Markdown page for each engine and version
    #[arg(long, value_name = "DIR")]
    results: Option<PathBuf>,
    /// Map wrong rows to these bugs [default: the built-in ones, and those that rows name]
    #[arg(long, value_name = "FILE")]
    known_bugs: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct CompareArgs {
    #[arg(value_name = "OLD.jsonl")]
    old: PathBuf,
    #[arg(value_name = "NEW.jsonl")]
    new: PathBuf,
    /// Print every change as JSON
    #[arg(long)]
    json: bool,
    /// Do not count these as regressions
    #[arg(long, value_enum, value_delimiter = ',', value_name = "CHANGE,..")]
    allow: Vec<Allow>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Allow {
    /// A clean merge now conflicts where Git is clean
    FalseConflict,
    /// A case that had a verdict is now unsupported
    Unsupported,
    /// A case that had a verdict has no row
    Missing,
}

#[derive(clap::Args)]
pub struct BlessArgs {
    #[arg(value_name = "RUN.jsonl", required = true)]
    runs: Vec<PathBuf>,
    /// The file to update. One that does not exist starts from these engines' built-in bugs
    #[arg(long, value_name = "FILE", default_value = known_bugs::FILE_NAME)]
    known_bugs: PathBuf,
    /// Only update the pins of bugs that are known already
    #[arg(long)]
    no_drafts: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Format {
    Row,
    KnownBugs,
    Scenario,
}

pub fn run(command: Command) -> Result<Exit> {
    match command {
        Command::Report(args) => report(&args)?,
        Command::Compare(args) => return compare(&args),
        Command::Bless(args) => bless(&args)?,
        Command::Schema { format } => print_json(&match format {
            Format::Row => schemars::schema_for!(Row),
            Format::KnownBugs => schemars::schema_for!(KnownBugs),
            Format::Scenario => schemars::schema_for!(crate::scenario::Scenario),
        })?,
    }
    Ok(Exit::NothingWrong)
}

fn report(args: &ReportArgs) -> Result<()> {
    let outputs = [&args.html, &args.junit, &args.markdown, &args.results];
    let prints = outputs.iter().all(|output| output.is_none());
    let mut files = FilesInUse::default();
    files.reads(&args.runs).reads(&args.known_bugs).writes(outputs.into_iter().flatten())?;
    if prints {
        files.prints()?;
    }
    let known = KnownBugs::load_or_embedded(args.known_bugs.as_deref())?;
    let recorded = if args.known_bugs.is_some() { Recorded::Ignore } else { Recorded::Trust };
    let mut html = args.html.as_ref().map(|path| (path, Html::default()));
    let mut junit = args.junit.as_ref().map(|path| (path, Junit::default()));
    let digest = Digest::of_runs(&args.runs, &known, recorded, |counted| {
        html.iter_mut().for_each(|(_, html)| html.add(counted));
        junit.iter_mut().for_each(|(_, junit)| junit.add(counted, &known));
    })?;
    let pages = args.results.as_ref().map(|folder| Results::new(&digest, folder)).transpose()?;
    files.writes(pages.iter().flat_map(Results::paths))?;
    if let Some((path, html)) = html {
        write_atomically(path, |out| html.write(&digest, out))?;
    }
    if let Some((path, junit)) = junit {
        write_atomically(path, |out| junit.write(&digest, out))?;
    }
    if let Some(path) = &args.markdown {
        write_atomically(path, |out| out.write_all(markdown::report(&digest).as_bytes()))?;
    }
    pages.iter().try_for_each(Results::write)?;
    if prints {
        print(markdown::report(&digest))?;
    }
    digest.warnings().iter().for_each(|warning| tell(format_args!("warning: {warning}")));
    tell(format_args!("{} in {} rows", digest.headline(), digest.summary.total.rows));
    Ok(())
}

fn compare(args: &CompareArgs) -> Result<Exit> {
    FilesInUse::default().reads([&args.old, &args.new]).prints()?;
    let tolerated = args.allow.iter().map(|allowed| match allowed {
        Allow::FalseConflict => Tolerated::FalseConflict,
        Allow::Unsupported => Tolerated::Unsupported,
        Allow::Missing => Tolerated::Missing,
    });
    let comparison = Comparison::of_runs(&args.old, &args.new, &tolerated.collect::<Vec<_>>())?;
    if args.json {
        print_json(&comparison)?;
    } else {
        print(comparison.to_string())?;
    }
    if comparison.compares_nothing() {
        return Err(Error::Refused(
            "nothing was compared: no case has a verdict in both runs".into(),
        ));
    }
    if comparison.has_regressions() {
        return Ok(Exit::SomethingWrong);
    }
    comparison.inconclusive.map_or(Ok(Exit::NothingWrong), |why| Err(Error::Refused(why)))
}

fn bless(args: &BlessArgs) -> Result<()> {
    let path = args.known_bugs.as_path();
    FilesInUse::default().reads(&args.runs).updates(path)?;
    let _turn = WriteLock::wait_for(path)?;
    let mut known =
        if path.exists() { KnownBugs::load(path) } else { bless::built_in_for(&args.runs) }?;
    let unmapped = if args.no_drafts { Unmapped::Leave } else { Unmapped::Draft };
    let changes = bless::bless(&mut known, &args.runs, unmapped)?;
    if changes.is_empty() && path.exists() {
        tell(format_args!("{} is up to date", path.display()));
        return Ok(());
    }
    known.save(path)?;
    changes.iter().for_each(tell);
    tell(format_args!("Wrote {}. Review it, and give it to runs as --known-bugs.", path.display()));
    Ok(())
}

fn print_json(value: &impl serde::Serialize) -> Result<()> {
    print(serde_json::to_string_pretty(value).expect("our maps have text for keys") + "\n")
}
