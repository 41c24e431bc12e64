//! Builds a release of the crate `oakvcs-cli` into the per-user cache.

use std::path::Path;

use mergeproof_core::{Error, Result};
use mergeproof_host::command::tell;
use mergeproof_host::releases::{Releases, run_installer};

const CRATE: &str = "oakvcs-cli";

/// Each is its binary.
pub const RELEASES: Releases =
    Releases { name: "oak", example: "0.109.0", product: "bin/oak", install: build };

fn build(version: &str, root: &Path) -> Result<()> {
    let attempt = |options: &[&str]| {
        run_installer("cargo", |cargo| {
            cargo.args(["install", CRATE, "--version", &format!("={version}")]).args(options);
            cargo.arg("--root").arg(root).arg("--target-dir").arg(root.join("target"))
        })
    };
    tell(format_args!("Building Oak {version}. This takes some minutes, once."));
    if attempt(&["--locked"])? {
        return Ok(());
    }
    // A release's lock file may name a dependency that is no longer served.
    tell("Trying again with the newest compatible dependencies.");
    let cause = format!("could not build {CRATE} {version}; its output is above");
    attempt(&[])?.then_some(()).ok_or(Error::Program { program: "cargo install".into(), cause })
}
