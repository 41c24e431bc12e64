//! Tests that need a program or data that a fresh machine lacks. Each is ignored, with its
//! reason, where that is absent, unless `MERGEPROOF_REQUIRE_ALL` is set.

mod action;
#[path = "../it/judge/cases.rs"]
mod cases;
mod docs;
mod drivers;
mod engines;
mod gate;
mod gitoxide;
mod oak;
mod planted;
mod reports;
#[path = "../it/support.rs"]
mod support;

use std::path::PathBuf;
use std::process::ExitCode;

use libtest_mimic::{Arguments, Trial};

/// A test that runs with `need`, or is ignored for the reason that `need` gives.
fn needing<T: Send + 'static>(
    name: &str,
    need: Result<T, String>,
    test: impl FnOnce(T) + Send + 'static,
) -> Trial {
    match need {
        Ok(found) => Trial::test(name, || {
            test(found);
            Ok(())
        }),
        Err(reason) => {
            let required = std::env::var_os("MERGEPROOF_REQUIRE_ALL").is_some();
            let trial = Trial::test(name, {
                let reason = reason.clone();
                || Err(reason.into())
            });
            if required { trial } else { trial.with_kind(reason).with_ignored_flag(true) }
        }
    }
}

/// A file or folder of the test data kept beside the checkout.
fn shared(path: &str) -> Result<PathBuf, String> {
    let found = support::checkout().join("../shared").join(path).canonicalize();
    found.map_err(|_| format!("../shared/{path} is absent"))
}

fn program(name: &str) -> Result<String, String> {
    let found = which::which(name).map(|path| path.display().to_string());
    found.map_err(|_| format!("`{name}` is not on the PATH; see .ci/install-engines"))
}

fn installed_oak(version: &str) -> Result<PathBuf, String> {
    let binary = mergeproof_oak::RELEASES.installed(version).ok().flatten();
    binary.ok_or(format!("run `mergeproof install oak@{version}`"))
}

fn main() -> ExitCode {
    let trials = [
        action::trials(),
        docs::trials(),
        drivers::trials(),
        engines::trials(),
        gate::trials(),
        gitoxide::trials(),
        oak::trials(),
        planted::trials(),
        reports::trials(),
    ];
    libtest_mimic::run(&Arguments::from_args(), trials.into_iter().flatten().collect()).exit_code()
}
