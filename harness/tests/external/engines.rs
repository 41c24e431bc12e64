//! The engines that `.ci/install-engines` installs.

#[path = "../it/engines/fixture.rs"]
mod fixture;

use libtest_mimic::Trial;

use crate::needing;
use crate::support::checkout;

fn program(name: &str) -> Result<String, String> {
    let found = which::which(name).map(|path| path.display().to_string());
    found.map_err(|_| format!("`{name}` is not on the PATH; see .ci/install-engines"))
}

/// Each engine's name, and its `--engine` value if it is installed.
fn engines() -> [(&'static str, Result<String, String>); 4] {
    let adapter = checkout().join("adapters/dulwich_adapter.py").display().to_string();
    let adapter = shlex::try_quote(&adapter).unwrap();
    let diff3 = "driver:diff3 -maE %A %O %B >%A.out; code=$?; mv %A.out %A; exit $code";
    [
        ("jj", program("jj").map(|_| "jj".to_owned())),
        ("git_new", program("git-new").map(|bin| format!("git:{bin}"))),
        ("dulwich", program("dulwich-python").map(|_| format!("exec:dulwich-python {adapter}"))),
        ("diff3", program("diff3").map(|_| diff3.to_owned())),
    ]
}

pub fn trials() -> Vec<Trial> {
    let basics = engines().map(|(name, spec)| {
        needing(&format!("engines::{name}_merges_and_conflicts"), spec, |spec| {
            fixture::assert_merges_and_conflicts(&*fixture::open(&spec));
        })
    });
    basics.into()
}
