//! Builds a release of the crate `oakvcs-cli` into the per-user cache.

use std::fs;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Duration;

use bstr::ByteSlice;
use mergeproof_core::{Error, IoContext, Result};
use mergeproof_host::command::tell;
use mergeproof_host::files::cache_dir;
use mergeproof_host::process::{Child, Stopped, outside_repository};
use mergeproof_host::scratch::Scratch;

const CRATE: &str = "oakvcs-cli";
const BINARY: &str = "bin/oak";
/// Cargo is silent while it links, which on a small machine takes long.
const SILENCE_LIMIT: Duration = Duration::from_secs(3600);

/// The binary of this release, if the cache has it.
pub fn installed(version: &str) -> Result<Option<PathBuf>> {
    Ok(Some(releases(version)?.join(version).join(BINARY)).filter(|binary| binary.is_file()))
}

/// The binary of this release, built first if the cache lacks it. Progress goes to stderr.
pub fn install(version: &str) -> Result<PathBuf> {
    if let Some(binary) = installed(version)? {
        return Ok(binary);
    }
    which::which("cargo")
        .map_err(|_| Error::Refused("building Oak needs `cargo`, which is not on PATH".into()))?;
    let releases = releases(version)?;
    let _turn = take_turn(&releases, version)?;
    if let Some(binary) = installed(version)? {
        return Ok(binary);
    }
    let staging = Scratch::new_in(&releases)?;
    build(version, staging.path())?;
    let binary = releases.join(version).join(BINARY);
    fs::create_dir_all(binary.with_file_name("")).at(&binary)?;
    fs::rename(staging.path().join(BINARY), &binary).at(&binary)?;
    Ok(binary)
}

/// The folder of all releases. Refuses a `version` that would not name one folder in it.
fn releases(version: &str) -> Result<PathBuf> {
    let pattern = regex::Regex::new(r"^[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.-]+)?$");
    if !pattern.expect("the pattern is valid").is_match(version) {
        return Err(Error::Refused(format!(
            "`{version}` is not a version; write one like oak@0.109.0"
        )));
    }
    let cache = cache_dir()?;
    Ok(std::path::absolute(&cache).at(&cache)?.join("oak"))
}

/// Waits until no other process is building this release.
fn take_turn(releases: &Path, version: &str) -> Result<File> {
    fs::create_dir_all(releases).at(releases)?;
    let path = releases.join(format!("{version}.lock"));
    let file = File::create(&path).at(&path)?;
    if file.try_lock().is_err() {
        tell(format_args!("Waiting for another build of Oak {version}"));
        file.lock().at(&path)?;
    }
    Ok(file)
}

fn build(version: &str, root: &Path) -> Result<()> {
    let failed = |cause: String| Error::Program { program: "cargo install".into(), cause };
    let attempt =
        |options| cargo_install(version, root, options).map_err(|e| failed(e.to_string()));
    tell(format_args!("Building Oak {version}. This takes some minutes, once."));
    if attempt(&["--locked"])? {
        return Ok(());
    }
    // A release's lock file may name a dependency that is no longer served.
    tell("Trying again with the newest compatible dependencies.");
    let built = attempt(&[])?.then_some(());
    built.ok_or_else(|| failed(format!("could not build {CRATE} {version}; its output is above")))
}

/// Whether it succeeded.
fn cargo_install(version: &str, root: &Path, options: &[&str]) -> Result<bool, Stopped> {
    let mut command = outside_repository("sh");
    command.args(["-c", r#"exec cargo "$@" 2>&1"#, "sh", "install", CRATE]);
    command.args(["--version", &format!("={version}")]).args(options);
    command.arg("--root").arg(root).arg("--target-dir").arg(root.join("target"));
    let mut cargo = Child::spawn(&mut command)?;
    while let Some(line) = cargo.exchange(b"", SILENCE_LIMIT)? {
        tell(line.trim_end().as_bstr());
    }
    Ok(cargo.finish(b"", SILENCE_LIMIT)?.status.success())
}
