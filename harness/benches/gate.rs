//! Measures the gate on a real repository's last 1,000 first-parent commits.
//!
//! `cargo bench --bench gate -- REPOSITORY...`

use std::collections::BTreeMap;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use mergeproof_core::{Changes, Commit, MergeOptions, ObjectId, Repo, Result, Store};
use mergeproof_gate::{Options, audit, guard};
use mergeproof_host::oracle::{Git, Request};
use mergeproof_host::repository::{Location, UserRepository};
use mergeproof_host::scratch::Scratch;

const SWEPT: usize = 1000;
const TIMED: usize = 60;
const STALEST: usize = 10;
/// One commit in this many is made stale.
const INJECTED: usize = 5;

fn main() -> Result<()> {
    for path in std::env::args().skip(1).filter(|arg| !arg.starts_with("--")) {
        println!("{path}");
        let repository = open(Path::new(&path))?;
        let (store, mut chain) = (
            Store::reading(repository.objects(), repository.hash()),
            repository.resolve(["HEAD"])?.to_vec(),
        );
        while chain.len() <= SWEPT + STALEST
            && let Some(parent) = store.commit(chain[chain.len() - 1])?.parents.first()
        {
            chain.push(*parent);
        }
        let swept = &chain[..chain.len().saturating_sub(STALEST).max(1)];
        time_guard(&path, swept);
        sweep(&repository, swept)?;
        inject(&repository, &chain)?;
    }
    Ok(())
}

fn open(path: &Path) -> Result<UserRepository> {
    UserRepository::open(Git::locate(None)?, Location::Holding(path.into()))
}

fn time_guard(path: &str, chain: &[ObjectId]) {
    let time = |pair: &[ObjectId]| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_mergeproof"));
        command.args(["guard", "--repo", path, &format!("--base={}", pair[1])]);
        command.arg(format!("--head={}", pair[0])).stdout(Stdio::null());
        let started = Instant::now();
        command.status().expect("cargo built the binary");
        started.elapsed()
    };
    let mut times: Vec<Duration> = chain.windows(2).take(TIMED).map(time).collect();
    times.sort();
    if let Some(worst) = times.last() {
        println!("  guard: median {:.0?}, worst {worst:.0?}", times[times.len() / 2]);
    }
}

/// An audit lets a repaired loss pass, so `guard` is asked about each commit that has a finding.
fn sweep(repository: &UserRepository, chain: &[ObjectId]) -> Result<()> {
    let started = Instant::now();
    let report = audit(repository, chain.last().copied(), chain[0], &Options::default())?;
    println!(
        "  audit: {:.0} commits/s",
        (chain.len() - 1) as f64 / started.elapsed().as_secs_f64()
    );
    let found = report.findings.iter().filter_map(|finding| finding.audit.as_ref());
    let found: BTreeMap<_, _> = found.map(|audit| (&audit.commit, &audit.subject)).collect();
    let mut blocked = 0;
    for pair in chain.windows(2) {
        if let Some(subject) = found.get(&pair[0].to_string())
            && guard(repository, pair[1], pair[0], &Options::default())?.blocks()
        {
            println!("    {:.10} {subject}", pair[0]);
            blocked += 1;
        }
    }
    println!("  real commits blocked: {blocked} of {}", chain.len() - 1);
    Ok(())
}

fn inject(repository: &UserRepository, chain: &[ObjectId]) -> Result<()> {
    let scratch = Scratch::temporary()?;
    let repo = repository.borrow_into(scratch.path())?;
    let (git, store) = (Git::locate(None)?, repo.store());
    let mut stale = Vec::new();
    for commits in chain.windows(STALEST + 2).step_by(INJECTED) {
        let real = store.commit(commits[0])?;
        for (kind, tree) in stale_trees(&git, &repo, commits)? {
            let squash = Commit { tree, parents: vec![commits[1]], ..real.clone() };
            stale.push((kind, commits[0], commits[1], store.write_commit(&squash)?));
        }
    }
    repo.flush()?;
    let injected = open(repo.path())?;
    let mut counts: BTreeMap<&str, [usize; 2]> = BTreeMap::new();
    for (kind, real, base, head) in stale {
        let report = guard(&injected, base, head, &Options::default())?;
        let blocks = report.blocks();
        if !blocks {
            let (notes, unanswered) = (report.findings.len(), report.unanswered.len());
            let paths = store.changes(store.commit(real)?.tree, store.commit(head)?.tree)?;
            let (real, paths) = (format!("{:.10}", real), Vec::from_iter(paths.keys().take(3)));
            println!("    {real} {kind} {paths:?}: {notes} notes, {unanswered} unanswered");
        }
        counts.entry(kind).or_default()[usize::from(blocks)] += 1;
    }
    for (kind, [missed, blocked]) in counts {
        println!("  stale {kind}: {blocked} of {} blocked", blocked + missed);
    }
    Ok(())
}

/// The first commit's change on the tree of one of the others, whole and for single files. The
/// commit's id makes the choices, so that they repeat.
fn stale_trees(
    git: &Git,
    repo: &Repo,
    commits: &[ObjectId],
) -> Result<Vec<(&'static str, ObjectId)>> {
    let (store, dice) = (repo.store(), commits[0].as_bytes());
    let [real, parent] = [store.commit(commits[0])?, store.commit(commits[1])?];
    let old = store.commit(commits[2 + usize::from(dice[0]) % STALEST])?;
    // As a child of the parent, the old tree merges with the real commit as a rebase would.
    let ours = store.write_commit(&Commit { parents: vec![commits[1]], ..old })?;
    repo.flush()?;
    let request = Request { ours, theirs: commits[0], options: MergeOptions::default() };
    let whole = git.merge(repo, &[request], Duration::from_secs(60)).remove(0);
    let whole = whole.ok().filter(|outcome| outcome.is_clean()).map(|outcome| outcome.tree);
    let own = store.changes(parent.tree, real.tree)?;
    let mut trees = Vec::from_iter(whole.map(|tree| ("tree", tree)));
    for (kind, from, is_own) in [("file", Some(old.tree), false), ("edited file", whole, true)] {
        let mut stale = store.changes(real.tree, from.unwrap_or(real.tree))?;
        stale.retain(|path, _| own.contains_key(path) == is_own);
        let pick = usize::from(dice[1]) % stale.len().max(1);
        let one: Changes = stale.into_iter().skip(pick).take(1).collect();
        trees.push((kind, store.edit_tree(real.tree, &one)?));
    }
    trees.retain(|(_, tree)| *tree != real.tree);
    Ok(trees)
}
