//! The merges on which the judge is proved. `docs/judge.md` tells how to run the whole proof.

// Two test binaries share this file, and each uses a part of it.
#![allow(dead_code)]

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use mergeproof::internals::case::{Case, Direction};
use mergeproof::internals::run::{Executor, Trial};
use mergeproof::internals::search::generate::{draw, recipes};
use mergeproof::internals::source::{Catalog, replay};
use mergeproof_core::Store;
use mergeproof_engines::{Capabilities, Context, Engine, EngineTable};
use mergeproof_host::oracle::Git;
use mergeproof_host::scratch::Scratch;

use crate::support::make_executable;

/// The number in `MERGEPROOF_PROOF_<name>`.
pub fn setting(name: &str, quick: u64) -> u64 {
    std::env::var(format!("MERGEPROOF_PROOF_{name}"))
        .map_or(quick, |number| number.parse().unwrap())
}

pub fn seed() -> u64 {
    setting("SEED", 2027)
}

/// The plain merges. The laws must do without a scenario's help, so these expect nothing.
pub fn catalog() -> Vec<Case> {
    let cases = Catalog::load(&[], &[]).unwrap().cases.into_iter();
    cases
        .filter(|case| case.operation.is_none())
        .map(|case| Case { expect: None, ..case })
        .collect()
}

/// A sample of the catalog's operations, and as many generated ones.
pub fn in_checkouts(count: usize, can: Capabilities) -> Vec<Case> {
    let all = Catalog::load(&["operations".into(), "worktree".into()], &[]).unwrap().cases;
    let (matrix, written): (Vec<_>, Vec<_>) =
        all.into_iter().partition(|it| it.id.contains("matrix/"));
    let strategy = recipes(can);
    let generated = (0..count as u64).map(|number| Case {
        id: format!("generated/{}-{number}", seed()),
        ..draw(&strategy, seed(), number).in_checkout(true, can).sketch().to_case(&[])
    });
    let matrix = fastrand::Rng::with_seed(seed()).choose_multiple(matrix, count / 2);
    written.into_iter().chain(matrix).chain(generated).collect()
}

/// `count` directional cases.
pub fn generated(count: u64, can: Capabilities) -> Vec<Case> {
    let strategy = recipes(can);
    let case = |number| Case {
        id: format!("generated/{}-{number}", seed()),
        ..draw(&strategy, seed(), number).sketch().to_case(&Direction::BOTH)
    };
    (0..count / 2).map(case).collect()
}

/// The newest merges of each repository in `MERGEPROOF_PROOF_REPOS`, a list like `PATH`.
pub fn real(count_each: u64) -> Vec<Case> {
    let repositories = std::env::var_os("MERGEPROOF_PROOF_REPOS");
    let merges = |path: std::path::PathBuf| {
        let repository = replay::Repository::open(&path, Git::locate(None).unwrap()).unwrap();
        repository.merges("HEAD", Some(count_each as usize)).unwrap().cases
    };
    repositories.iter().flat_map(std::env::split_paths).flat_map(merges).collect()
}

pub fn engine(spec: &str) -> Arc<dyn Engine> {
    let context = Context { scratch: std::env::temp_dir(), git: Git::locate(None).unwrap() };
    EngineTable::built_in().open(spec, &context).unwrap()
}

/// Git under each `merge.conflictStyle`, through scripts that are written to `folder`.
pub fn git_in_each_style(folder: &Path) -> [Arc<dyn Engine>; 3] {
    let git = Git::locate(None).unwrap();
    let git = mergeproof_host::shell_word(git.bin().to_str().unwrap());
    ["merge", "diff3", "zdiff3"].map(|style| {
        let script = folder.join(style);
        std::fs::write(
            &script,
            format!("#!/bin/sh\nexec {git} -c merge.conflictStyle={style} \"$@\"\n"),
        )
        .unwrap();
        make_executable(&script);
        engine(&format!("git:{}", script.display()))
    })
}

pub fn each_trial(
    engines: &[Arc<dyn Engine>],
    cases: &[Case],
    mut visit: impl FnMut(&Store, &Trial),
) {
    let (git, scratch) = (Git::locate(None).unwrap(), Scratch::temporary().unwrap());
    let executor =
        Executor::new(git, engines.to_vec(), scratch.path().into(), Duration::from_secs(600));
    let alike = cases.chunk_by(|a, b| a.history.hash() == b.history.hash());
    for chunk in alike.flat_map(|cases| cases.chunks(256)) {
        let batch = executor.examine(&Vec::from_iter(chunk)).unwrap();
        batch.trials.iter().for_each(|trial| visit(batch.repo.store(), trial));
    }
}
