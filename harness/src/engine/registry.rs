//! From the name on the command line to an engine.

use std::path::PathBuf;
use std::sync::Arc;

use super::Engine;
use super::gitoxide::Gitoxide;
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
    match spec {
        "gix" => Ok(Arc::new(Gitoxide)),
        #[cfg(feature = "http")]
        _ if spec.starts_with("oak") => super::oak::open(spec, settings),
        _ => Err(Error::Refused(format!("unknown engine `{spec}`"))),
    }
}
