//! Times the gate's commands on a repository's newest commits.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use mergeproof_core::{Result, Store};

use crate::measure::{first_parents, open};

const GUARDED: usize = 60;
const AUDITED: usize = 1000;

pub fn print(paths: &[String]) -> Result<()> {
    let mut all = Vec::new();
    for path in paths {
        let repository = open(Path::new(path))?;
        let store = Store::reading(repository.objects(), repository.hash());
        let chain = first_parents(&store, repository.resolve(["HEAD"])?[0])?;
        let guard = |pair: &[_]| {
            time(path, &["guard", &format!("--base={}", pair[1]), &format!("--head={}", pair[0])])
        };
        let mut times = Vec::from_iter(chain.windows(2).take(GUARDED).map(guard));
        let audited = AUDITED.min(chain.len() - 1);
        let audit = time(path, &["audit", &format!("{}..", chain[audited])]);
        println!("{path}: guard {}; audit of {audited} commits {audit:.1?}", spread(&mut times));
        all.extend(times);
    }
    println!("all: guard {}", spread(&mut all));
    Ok(())
}

fn time(path: &str, args: &[&str]) -> Duration {
    let mut command = Command::new(env!("CARGO_BIN_EXE_mergeproof"));
    command.args(args).args(["--repo", path]).stdout(Stdio::null()).stderr(Stdio::null());
    let started = Instant::now();
    command.status().expect("cargo built the binary");
    started.elapsed()
}

fn spread(times: &mut [Duration]) -> String {
    times.sort();
    let at = |percent: usize| {
        times.get(times.len().saturating_sub(1) * percent / 100).copied().unwrap_or_default()
    };
    format!("median {:.0?}, 90th percentile {:.0?}, worst {:.0?}", at(50), at(90), at(100))
}
