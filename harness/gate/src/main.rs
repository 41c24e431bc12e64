//! `guard` and `audit` without the suite.

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser};
use mergeproof_gate::cli::{self, Command};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const EXAMPLES: &str = "\
Examples:
  mergeproof-gate guard --base main --head topic
  mergeproof-gate audit v1.0..main";

/// Catches pull requests that silently undo work on their target branch.
#[derive(Parser)]
#[command(version, max_term_width = 100, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

fn main() -> ExitCode {
    let with_own_name = |command: clap::Command| {
        let examples = command.get_after_help().map(ToString::to_string).unwrap_or_default();
        command.after_help(examples.replace("mergeproof ", "mergeproof-gate "))
    };
    let matches = Cli::command().mut_subcommands(with_own_name).get_matches();
    let Cli { command } = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    mergeproof_host::command::main(|| cli::run(command))
}
