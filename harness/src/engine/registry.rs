//! From the name on the command line to an engine.

use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

use super::Engine;
use super::exec::Exec;
use super::git::MergeTree;
use super::gitoxide::Gitoxide;
use super::isolation::isolate;
use super::jj::Jj;
use crate::{Error, Result};

#[derive(Clone, Debug)]
pub struct Settings {
    /// A directory of ours for the engine's files, removed after the run.
    pub scratch: PathBuf,
    /// The oracle's Git, which is also the `git` engine.
    pub git_bin: PathBuf,
    pub oak_bin: Option<PathBuf>,
    /// Whether a release that is named but not installed is built now, or is an error.
    pub may_install: bool,
}

/// Fails, saying what to do, if the engine is unknown or not installed.
pub fn open(spec: &str, settings: &Settings) -> Result<Arc<dyn Engine>> {
    Ok(match spec.split_once(':') {
        Some(("git", bin)) => Arc::new(MergeTree::of_git(bin.as_ref())?),
        Some(("jj", bin)) => Arc::new(Jj::open(bin)?),
        Some(("driver", command)) => Arc::new(MergeTree::with_driver(&settings.git_bin, command)?),
        Some(("exec", command)) => Arc::new(Exec::open(command)?),
        None if spec == "git" => Arc::new(MergeTree::of_git(&settings.git_bin)?),
        None if spec == "jj" => Arc::new(Jj::open(spec)?),
        #[cfg(feature = "http")]
        None if spec.starts_with("oak") => super::oak::open(spec, settings)?,
        _ => match embedded().find(|engine| engine.identity().name == spec) {
            Some(engine) => isolate(engine.clone()),
            None => return Err(Error::Refused(why_unknown(spec))),
        },
    })
}

/// The engines that are linked into this program.
pub(super) fn embedded<'a>() -> impl Iterator<Item = &'a Arc<dyn Engine>> {
    static ENGINES: LazyLock<Vec<Arc<dyn Engine>>> = LazyLock::new(|| {
        vec![
            Arc::new(Gitoxide),
            #[cfg(feature = "libgit2")]
            Arc::new(super::libgit2::Libgit2),
        ]
    });
    ENGINES.iter()
}

fn why_unknown(spec: &str) -> String {
    let lacking =
        |feature| format!("`{spec}` needs a mergeproof built with the `{feature}` feature");
    match spec {
        "libgit2" => lacking("libgit2"),
        _ if spec.starts_with("oak") && !cfg!(feature = "http") => lacking("http"),
        _ => format!(
            "unknown engine `{spec}`; choose from gix, libgit2, git[:PATH], jj[:PATH], \
             oak[@VERSION], oak-hosted[@VERSION], driver:COMMAND and exec:COMMAND"
        ),
    }
}
