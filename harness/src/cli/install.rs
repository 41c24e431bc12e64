use std::os::unix::ffi::OsStrExt;

use mergeproof_core::{Error, Result};
use mergeproof_host::command::{Exit, print};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Build a release of Oak into the per-user cache, and print the path of its binary
    #[command(after_help = EXAMPLES)]
    Install {
        #[arg(value_name = "oak@VERSION")]
        release: String,
    },
}

const EXAMPLES: &str = "\
Examples:
  mergeproof install oak@0.109.0
  \"$(mergeproof install oak@0.102.1)\" --version

The first build of a release needs cargo and takes some minutes; later calls only print the path.
MERGEPROOF_CACHE names another cache folder.";

pub fn run(Command::Install { release }: Command) -> Result<Exit> {
    let version = release.strip_prefix("oak@").ok_or_else(|| {
        Error::Refused(format!(
            "cannot install `{release}`; name an Oak release, as in oak@0.109.0"
        ))
    })?;
    let binary = mergeproof_oak::install(version)?;
    print([binary.as_os_str().as_bytes(), b"\n"].concat())?;
    Ok(Exit::NothingWrong)
}
