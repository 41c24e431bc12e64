//! Argument parsing and printing. Each subcommand has a module with its `Args` and a `run`.

mod case;
mod engines;
mod evidence;
mod exit;
mod fuzz;

mod install;
mod output;
mod replay;
mod reports;
mod run;
mod side_by_side;
mod vendor;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use mergeproof_core::Result;
use mergeproof_gate::cli as gate;
use mergeproof_host::command::{self, Exit, print};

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

/// Runs the command line.
pub fn main() -> ExitCode {
    mergeproof_engines::isolation::serve_if_asked(&[]);
    command::main(|| dispatch(Cli::parse().command))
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
