//! Argument parsing and printing. Each subcommand has a module with its `Args` and a `run`.

mod bench;
mod case;
mod evidence;
mod fuzz;
mod gate;
mod install;
mod output;
mod replay;
mod reports;
mod run;
mod side_by_side;
mod vendor;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use mergeproof::report::summary::Summary;
use mergeproof::{Error, Result};

const EXAMPLES: &str = "\
Examples:
  mergeproof run --allow-known-bugs > run.jsonl
  mergeproof report run.jsonl --html report.html
  mergeproof guard --base main --head topic

Exits with 0 if nothing is wrong, 1 if something is, and 2 if it could not run or judged nothing.";

const COMPLETIONS_EXAMPLES: &str = "\
Examples:
  source <(mergeproof completions bash)
  mergeproof completions fish > ~/.config/fish/completions/mergeproof.fish";

/// Finds out whether a merge loses people's work.
#[derive(Parser)]
#[command(version, max_term_width = 100, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Merge scenarios with Git and with engines, and judge the results
    Run(run::Args),
    /// Search generated histories for bugs, and shrink and group what fails
    Fuzz(fuzz::Args),
    /// Cut a failing case down to a small scenario and a stand-alone script
    Shrink(case::ShrinkArgs),
    /// Print a case's graph, inputs and results side by side, and what was lost
    Show(case::ShowArgs),
    #[command(flatten)]
    Gate(gate::Command),
    #[command(flatten)]
    Install(install::Command),
    #[command(flatten)]
    Replay(replay::Command),
    #[command(flatten)]
    Reports(reports::Command),
    #[command(flatten)]
    Vendor(vendor::Command),
    /// Print a completion script for a shell
    #[command(after_help = COMPLETIONS_EXAMPLES)]
    Completions { shell: clap_complete::Shell },
}

/// How a command that could run ended. One that could not exits with 2.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Exit {
    NothingWrong,
    SomethingWrong,
    /// A signal ended the work early, and this is its code.
    Terminated(u8),
}

impl Exit {
    /// A wrong row is an answer even where others are missing.
    fn of_summary(summary: &Summary, allow_known_bugs: bool) -> Result<Self> {
        match summary.inconclusive() {
            Some(why) if !summary.has_wrong_rows(allow_known_bugs) => Err(Error::Refused(why)),
            _ => Ok(Self::wrong_if(summary.failed(allow_known_bugs))),
        }
    }

    fn wrong_if(wrong: bool) -> Self {
        if wrong { Self::SomethingWrong } else { Self::NothingWrong }
    }
}

pub fn main() -> ExitCode {
    mergeproof::sys::interrupt::install_handler();
    match dispatch(Cli::parse().command) {
        Ok(Exit::NothingWrong) => ExitCode::SUCCESS,
        Ok(Exit::SomethingWrong) => ExitCode::from(1),
        Ok(Exit::Terminated(code)) => ExitCode::from(code),
        Err(error) => {
            tell(format_args!("error: {error}"));
            ExitCode::from(2)
        }
    }
}

fn dispatch(command: Command) -> Result<Exit> {
    match command {
        Command::Run(args) => run::run(args),
        Command::Fuzz(args) => fuzz::run(args),
        Command::Shrink(args) => case::shrink(args),
        Command::Show(args) => case::show(args),
        Command::Gate(command) => gate::run(command),
        Command::Install(command) => install::run(command),
        Command::Replay(command) => replay::run(command),
        Command::Reports(command) => reports::run(command),
        Command::Vendor(command) => vendor::run(command),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "mergeproof", &mut script);
            print(script)?;
            Ok(Exit::NothingWrong)
        }
    }
}

/// Writes to stdout. Unlike `print!`, a closed pipe or a full disk is an error and not a panic.
fn print(bytes: impl AsRef<[u8]>) -> Result<()> {
    use mergeproof::IoContext;
    use std::io::Write;
    let mut out = std::io::stdout().lock();
    let written = out.write_all(bytes.as_ref()).and_then(|()| out.flush());
    written.at("standard output")
}

/// Writes a line for people to stderr, if anyone is listening.
fn tell(message: impl std::fmt::Display) {
    use std::io::Write;
    let _ = writeln!(std::io::stderr(), "{message}");
}

/// A bar on stderr, drawn only on a terminal.
fn progress(total: usize) -> indicatif::ProgressBar {
    let style = indicatif::ProgressStyle::with_template("{bar:30} {pos}/{len} {elapsed} {msg}");
    indicatif::ProgressBar::new(total as u64).with_style(style.expect("the template is valid"))
}
