use std::path::PathBuf;

use mergeproof_core::Result;
use mergeproof_host::command::{Exit, tell};

use crate::source::gitoxide;
use crate::source::gitoxide::{Accept, Source};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Manage the gitoxide fixtures behind gix-tree, gix-cartesian and gix-text
    #[command(subcommand, after_help = EXAMPLES)]
    Vendor(Action),
}

#[derive(clap::Subcommand)]
pub enum Action {
    /// Download the three pinned archives (6 MB), verify them and install their merges
    #[command(after_help = EXAMPLES)]
    Sync(Args),
}

const EXAMPLES: &str = "\
Examples:
  mergeproof vendor sync
  mergeproof vendor sync --from ~/Downloads
  mergeproof vendor sync --from ~/src/gitoxide --allow-unpinned

Fixtures go to vendor/gitoxide in a mergeproof checkout, and to the per-user cache elsewhere.
MERGEPROOF_GITOXIDE names another folder.";

#[derive(clap::Args)]
pub struct Args {
    /// Take the archives from this folder or gitoxide checkout, and download nothing
    #[arg(long, value_name = "DIR", group = "elsewhere")]
    from: Option<PathBuf>,
    /// Download the archives from below this address
    #[arg(long, value_name = "URL", group = "elsewhere")]
    mirror: Option<String>,
    /// Accept other archives than the pinned ones; their rows say `unpinned`
    #[arg(long, requires = "elsewhere")]
    allow_unpinned: bool,
}

pub fn run(Command::Vendor(Action::Sync(args)): Command) -> Result<Exit> {
    let source = args.from.map(Source::Folder).or(args.mirror.map(Source::Mirror));
    let accept = if args.allow_unpinned { Accept::Any } else { Accept::Pinned };
    let folder = gitoxide::folder()?;
    for synced in gitoxide::sync(&source.unwrap_or(Source::Upstream), accept, &folder)? {
        let state = if synced.unpinned { "UNPINNED" } else { "verified" };
        let (group, count) = (synced.group, synced.directional_cases);
        tell(format_args!("{group:<14}{count:>4} directional cases, {state}"));
    }
    tell(format_args!("Installed in {}", folder.display()));
    Ok(Exit::NothingWrong)
}
