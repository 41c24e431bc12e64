//! `fuzz`.

use std::io::IsTerminal;
use std::path::PathBuf;
use std::time::{Duration, Instant, SystemTime};

use mergeproof_core::{Error, Operation, Result};
use mergeproof_host::command::{Exit, tell};
use mergeproof_host::cutoff::Cutoff;
use mergeproof_host::interrupt;

use super::engines::{EngineArgs, seconds};
use super::output::Output;
use crate::report::summary::Allowed;
use crate::report::write::Version;
use crate::run::{Runner, Slot};
use crate::search::{Fuzzer, Limit, OutFolder, Progress, Triage};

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
    /// Try only operations and work trees, which are otherwise one case in 32
    #[arg(long)]
    operations: bool,
    /// The folder for each bug's scenario and script, and for findings.json
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    allowed: Allowed,
    #[command(flatten)]
    engines: EngineArgs,
}

pub fn run(args: Args) -> Result<Exit> {
    args.engines.files().prints()?.writes([OutFolder::index_in(&args.out)])?;
    let known_bugs = args.engines.known_bugs()?;
    let open = args.engines.open()?;
    let [engine] = open.executor.engines() else {
        return Err(Error::Refused("fuzz takes one --engine at a time".into()));
    };
    if args.operations && !Operation::ALL.iter().any(|it| engine.capabilities().has(*it)) {
        return Err(Error::Refused(format!("{} has no operations", engine.identity().label())));
    }
    let clock = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    let seed = args.seed.unwrap_or(clock.as_micros() as u64 % 1_000_000_000);
    let cutoff = Cutoff::at(args.seconds.map(|seconds| Instant::now() + seconds));
    let invocation = &args.engines.invocations()[0];
    let repro = |slot: Slot| invocation.repro(slot);
    let runner =
        Runner { jobs: args.engines.jobs(), ..Runner::new(&open.executor, &known_bugs, &repro) };
    let mut folder = OutFolder::open(&args.out, &runner, seed, cutoff)?;

    let identity = engine.identity();
    let (engine, triage) =
        (identity.label(), Triage { engine: &identity, known_bugs: &known_bugs });
    interrupt::end_gently();
    tell(format_args!("Fuzzing {engine} with --seed {seed}. Ctrl-C ends the search and reports."));
    let limit = Limit { cases: args.cases.map(|cases| cases as usize), cutoff };
    let mut status = StatusLine::new();
    let searched = Fuzzer::new(&open.executor, triage, seed, runner.jobs)
        .only_in_checkouts(args.operations)
        .run(limit, &mut |progress, groups| {
            status.show(progress);
            folder.update(progress, groups)
        });
    status.spinner.finish_and_clear();
    let (progress, groups) = searched?;
    let findings = folder.finish(progress, &groups)?;

    let mut output = Output::start(&args.out, Version::Two)?;
    output.expect(findings.rows().map(|row| (engine.as_str(), row.id())));
    findings.rows().try_for_each(|row| output.write(&mut row.clone()))?;
    tell(&findings);
    if let Some(code) = interrupt::terminated_code() {
        return Ok(Exit::Terminated(code));
    }
    if progress.judged == 0 {
        let why = "each case was unsupported, a harness error, or not answered in time";
        return Err(Error::Refused(format!("{engine}: no merge was judged; {why}")));
    }
    Ok(Exit::wrong_if(findings.failed(args.allowed)))
}

struct StatusLine {
    spinner: indicatif::ProgressBar,
    started: Instant,
    logged: Instant,
}

impl StatusLine {
    fn new() -> Self {
        let started = Instant::now();
        Self { spinner: indicatif::ProgressBar::new_spinner(), started, logged: started }
    }

    fn show(&mut self, Progress { cases, wrong, .. }: Progress) {
        let rate = cases as f64 / self.started.elapsed().as_secs_f64();
        let line = format!("{cases} cases, {rate:.0} a second, {wrong} wrong");
        if !std::io::stderr().is_terminal() && self.logged.elapsed() >= LOG_INTERVAL {
            self.logged = Instant::now();
            tell(&line);
        }
        self.spinner.set_message(line);
    }
}
