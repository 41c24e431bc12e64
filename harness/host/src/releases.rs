//! Releases of engines in the per-user cache. Each is there whole or not at all.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use bstr::ByteSlice;
use mergeproof_core::{Error, IoContext, Result};

use crate::command::tell;
use crate::files::cache_dir;
use crate::process::{Child, Stopped, outside_repository};
use crate::scratch::Scratch;

/// Cargo is silent while it links, which on a small machine takes long.
const SILENCE_LIMIT: Duration = Duration::from_secs(3600);

/// One engine's releases.
#[derive(Clone, Copy)]
pub struct Releases {
    /// As `--engine` has it.
    pub name: &'static str,
    /// A version to show in messages.
    pub example: &'static str,
    /// The file or folder that is kept of what `install` makes.
    pub product: &'static str,
    /// Installs a version into an empty folder.
    pub install: fn(&str, &Path) -> Result<()>,
}

/// What to do about a release that is named but not installed.
#[derive(Clone, Copy, Debug, Default)]
pub enum MissingRelease {
    /// Say how to install it.
    #[default]
    Refuse,
    /// Install it now.
    Install,
}

impl Releases {
    /// The product of this version, if the cache has it.
    pub fn installed(&self, version: &str) -> Result<Option<PathBuf>> {
        Ok(Some(self.folder(version)?.join(version).join(self.product)).filter(|it| it.exists()))
    }

    /// The product of this version. Progress goes to stderr.
    pub fn find(&self, version: &str, missing: MissingRelease) -> Result<PathBuf> {
        let release = format!("{}@{version}", self.name);
        match (self.installed(version)?, missing) {
            (Some(product), _) => return Ok(product),
            (None, MissingRelease::Install) => {}
            (None, MissingRelease::Refuse) => {
                let advice = format!("run `mergeproof install {release}`");
                return Err(Error::Refused(format!("{release} is not installed; {advice}")));
            }
        }
        let folder = self.folder(version)?;
        let _turn = take_turn(&folder.join(format!("{version}.lock")), &release)?;
        let product = folder.join(version).join(self.product);
        if !product.exists() {
            let staging = Scratch::new_in(&folder)?;
            (self.install)(version, staging.path())?;
            fs::create_dir_all(product.with_file_name("")).at(&product)?;
            fs::rename(staging.path().join(self.product), &product).at(&product)?;
        }
        Ok(product)
    }

    /// The folder of all versions. Refuses a `version` that would not name one folder in it.
    fn folder(&self, version: &str) -> Result<PathBuf> {
        let (numbers, suffix) = version.split_once('-').unwrap_or((version, "0"));
        let is_number = |it: &str| !it.is_empty() && it.bytes().all(|it| it.is_ascii_digit());
        let is_plain = |it: u8| it.is_ascii_alphanumeric() || b".-".contains(&it);
        let numbers = Vec::from_iter(numbers.split('.').map(is_number));
        if numbers != [true; 3] || suffix.is_empty() || !suffix.bytes().all(is_plain) {
            let example = format!("{}@{}", self.name, self.example);
            return Err(Error::Refused(format!(
                "`{version}` is not a version; write one like {example}"
            )));
        }
        let cache = cache_dir()?;
        Ok(std::path::absolute(&cache).at(&cache)?.join(self.name))
    }
}

/// Waits until no other process is installing this release.
fn take_turn(lock: &Path, release: &str) -> Result<File> {
    fs::create_dir_all(lock.with_file_name("")).at(lock)?;
    let file = File::create(lock).at(lock)?;
    if file.try_lock().is_err() {
        tell(format_args!("Waiting for another install of {release}"));
        file.lock().at(lock)?;
    }
    Ok(file)
}

/// Runs an installer with the arguments that `add` gives it, and passes its output on to stderr.
/// Returns whether it succeeded.
pub fn run_installer(
    program: &str,
    add: impl FnOnce(&mut Command) -> &mut Command,
) -> Result<bool> {
    which::which(program).map_err(|_| {
        Error::Refused(format!("installing needs `{program}`, which is not on PATH"))
    })?;
    let mut command = outside_repository("sh");
    add(command.args(["-c", r#"exec "$@" 2>&1"#, "sh", program]));
    let mut run = || {
        let mut installer = Child::spawn(&mut command)?;
        while let Some(line) = installer.exchange(b"", SILENCE_LIMIT)? {
            tell(line.trim_end().as_bstr());
        }
        Ok(installer.finish(b"", SILENCE_LIMIT)?.status.success())
    };
    run().map_err(|why: Stopped| Error::Program { program: program.into(), cause: why.to_string() })
}
