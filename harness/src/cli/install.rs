use std::os::unix::ffi::OsStrExt;

use mergeproof_core::{Error, Result};
use mergeproof_host::command::{Exit, print};
use mergeproof_host::releases::MissingRelease;

use crate::shipped::SHIPPED;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Put a release of Oak, dulwich or isomorphic-git into the per-user cache, and print its path
    #[command(after_help = EXAMPLES)]
    Install {
        #[arg(value_name = "NAME@VERSION")]
        release: String,
    },
}

const EXAMPLES: &str = "\
Examples:
  mergeproof install oak@0.109.0
  mergeproof install dulwich@1.2.22
  \"$(mergeproof install oak@0.102.1)\" --version

It uses cargo, pip or npm. Building Oak takes some minutes; later calls only print the path.
MERGEPROOF_CACHE names another cache folder.";

pub fn run(Command::Install { release }: Command) -> Result<Exit> {
    let mut all = SHIPPED.iter().map(|it| it.releases).chain([mergeproof_oak::RELEASES]);
    let named = release
        .split_once('@')
        .and_then(|(name, version)| Some((all.find(|it| it.name == name)?, version)));
    let (releases, version) = named.ok_or_else(|| {
        let advice = "name a release of oak, dulwich or isomorphic-git, as in oak@0.109.0";
        Error::Refused(format!("cannot install `{release}`; {advice}"))
    })?;
    let path = releases.find(version, MissingRelease::Install)?;
    print([path.as_os_str().as_bytes(), b"\n"].concat())?;
    Ok(Exit::NothingWrong)
}
