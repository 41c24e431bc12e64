//! `fuzz`.

use std::io::IsTerminal;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use mergeproof::report::known_bugs::KnownBugs;
use mergeproof::report::row::Row;
use mergeproof::run::{Bench, Runner, Slot};
use mergeproof::search::{Category, Fuzzer, Group, Groups, Limit, Progress, Saved, Symptom};
use mergeproof::source::user_cases;
use mergeproof::sys::files::write_atomically;
use mergeproof::sys::interrupt;
use mergeproof::{Error, IoContext, Result};
use serde::Serialize;

use super::bench::{BenchArgs, Invocation, seconds};
use super::output::{Output, Schema};
use super::{Exit, tell};

const EXAMPLES: &str = "\
Examples:
  mergeproof fuzz --engine gix --seconds 60 --out found/
  mergeproof fuzz --engine oak@0.109.0 --seed 7 --cases 2000 --out found/";
/// Between progress lines where there is no terminal to redraw.
const LOG_INTERVAL: Duration = Duration::from_secs(30);

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The same seed tries the same histories [default: a new one]
    #[arg(long)]
    seed: Option<u64>,
    /// Stop after this many directional cases [default: go on until Ctrl-C]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    cases: Option<u64>,
    /// Stop after this long
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    seconds: Option<Duration>,
    /// The folder for each bug's scenario and script, and for findings.json
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Exit with 0 if every bug found is a known one
    #[arg(long)]
    allow_known_bugs: bool,
    #[command(flatten)]
    bench: BenchArgs,
}

#[derive(Serialize)]
struct Findings {
    engine: String,
    seed: u64,
    #[serde(flatten)]
    progress: Progress,
    groups: Vec<Found>,
}

#[derive(Serialize)]
struct Found {
    #[serde(flatten)]
    symptom: Symptom,
    ingredients: Vec<&'static str>,
    failures: usize,
    /// Set if every specimen is a known bug.
    known_bug: Option<String>,
    specimens: Vec<Saved>,
    #[serde(skip)]
    rows: Vec<Row>,
}

pub fn run(args: Args) -> Result<Exit> {
    let known_bugs = args.bench.known_bugs()?;
    let open = args.bench.open()?;
    let [engine] = open.bench.engines() else {
        return Err(Error::Refused("fuzz takes one --engine at a time".into()));
    };
    std::fs::create_dir_all(&args.out).at(&args.out)?;
    let clock = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    let seed = args.seed.unwrap_or(clock.as_micros() as u64 % 1_000_000_000);
    let engine = engine.identity().label();
    tell(format_args!("Fuzzing {engine} with --seed {seed}. Ctrl-C ends the search and reports."));
    let (progress, groups) = search(&open.bench, seed, &args)?;

    let invocation = &args.bench.invocations()[0];
    let groups = groups.finish().into_iter();
    let groups = groups.map(|group| save(group, &open.bench, &known_bugs, invocation, &args.out));
    let mut groups = groups.collect::<Result<Vec<_>>>()?;
    groups.sort_by_key(|found| (found.symptom.category, found.known_bug.is_some()));
    let findings = Findings { engine, seed, progress, groups };
    write_atomically(&args.out.join("findings.json"), |out| {
        serde_json::to_writer_pretty(&mut *out, &findings)?;
        writeln!(out)
    })?;
    let mut output = Output::start(&args.out, Schema::Two)?;
    findings.groups.iter().flat_map(|found| &found.rows).try_for_each(|row| output.write(row))?;
    tell(&findings);
    let fails = |found: &Found| {
        found.symptom.category <= Category::HarnessError
            && !(args.allow_known_bugs && found.known_bug.is_some())
    };
    Ok(Exit::wrong_if(findings.groups.iter().any(fails)))
}

fn search(bench: &Bench, seed: u64, args: &Args) -> Result<(Progress, Groups)> {
    let (started, interrupted) = (Instant::now(), interrupt::end_gently());
    let limit = Limit {
        cases: args.cases.map(|cases| cases as usize),
        deadline: args.seconds.map(|seconds| started + seconds),
    };
    let spinner = indicatif::ProgressBar::new_spinner();
    let mut logged = started;
    let found = Fuzzer::new(bench, seed, args.bench.jobs()).run(limit, |progress| {
        let rate = progress.cases as f64 / started.elapsed().as_secs_f64();
        let line =
            format!("{} cases, {rate:.0} a second, {} wrong", progress.cases, progress.wrong);
        if !std::io::stderr().is_terminal() && logged.elapsed() >= LOG_INTERVAL {
            logged = Instant::now();
            tell(&line);
        }
        spinner.set_message(line);
        if interrupted() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    spinner.finish_and_clear();
    found
}

/// The rows come from the saved files, so that what is reported is what a user will get.
fn save(
    group: Group,
    bench: &Bench,
    known_bugs: &KnownBugs,
    invocation: &Invocation,
    out: &Path,
) -> Result<Found> {
    let repro = |slot: Slot| invocation.repro(slot);
    let wanted = &|slot: Slot| slot.direction == mergeproof::model::Direction::AB;
    let runner = Runner { wanted, ..Runner::new(bench, known_bugs, &repro) };
    let mut specimens = Vec::new();
    for specimen in &group.specimens {
        let saved = specimen.save(bench, &group.symptom, out)?;
        specimens.extend(runner.rows(&user_cases(&saved.scenario)?)?.pop().map(|row| (saved, row)));
    }
    specimens.sort_by_key(|(_, row)| row.known_bug.is_some());
    let (specimens, rows): (Vec<_>, Vec<Row>) = specimens.into_iter().unzip();
    let known_bug = rows.first().and_then(|row| row.known_bug.clone());
    let Group { symptom, ingredients, failures, .. } = group;
    Ok(Found { symptom, ingredients, failures, known_bug, specimens, rows })
}

impl std::fmt::Display for Findings {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Progress { cases, wrong, unsupported, combinations } = self.progress;
        write!(
            out,
            "{cases} cases, {wrong} wrong, {unsupported} unsupported; {combinations} combinations of conflict types"
        )?;
        for alike in self.groups.chunk_by(|a, b| a.heading() == b.heading()) {
            write!(out, "\n\n{} ({})", alike[0].heading(), alike.len())?;
            for found in alike {
                let with = found.ingredients.iter().map(|ingredient| format!(", {ingredient}"));
                let bug = found.known_bug.as_ref().map_or(String::new(), |bug| format!("{bug}: "));
                write!(
                    out,
                    "\n  {bug}{}{} [{} cases]",
                    found.symptom,
                    with.collect::<String>(),
                    found.failures
                )?;
                for line in found.specimens.iter().take(1).flat_map(|smallest| &smallest.findings) {
                    write!(out, "\n      {}", super::side_by_side::printable(line))?;
                }
                for specimen in &found.specimens {
                    write!(out, "\n      {}", specimen.scenario.display())?;
                }
            }
        }
        Ok(())
    }
}

impl Found {
    fn heading(&self) -> &'static str {
        match self.symptom.category {
            Category::Wrong if self.known_bug.is_some() => "Known bugs",
            Category::Wrong => "New bugs",
            Category::HarnessError => "Harness errors",
            Category::OracleSuspect => "Faults of Git, the oracle",
            Category::FalseConflict => "Not wrong: conflicts where Git is clean",
            Category::MissedConflict => "Not wrong: clean where Git conflicts",
        }
    }
}
