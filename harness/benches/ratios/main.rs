//! Times each interface beside its baseline, in one run, on inputs made from a fresh seed.
//!
//! `cargo bench --bench ratios -- [NAME]...` runs the measurements whose names start so.

mod checkouts;
mod growth;
mod inputs;
mod measure;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Instant, SystemTime};

use mergeproof_engines::Capabilities;
use mergeproof_host::scratch::Scratch;

use self::inputs::Histories;
use self::measure::{Cost, Work, best_of};

const OAK: &str = "0.109.0";

/// The error says what the machine lacks for it.
type Measurement = fn(&Work) -> Result<(), String>;

const MEASUREMENTS: [(&str, Measurement); 9] = [
    ("oak-gitoxide", oak_gitoxide),
    ("oak-random", oak_random),
    ("replay", replay),
    ("fuzz", fuzz),
    ("checkouts", checkouts::measure),
    ("cargo-test", cargo_test),
    ("one-case", one_case),
    ("past-runs", past_runs),
    ("growth", growth::measure),
];

fn main() {
    let wanted: Vec<String> = std::env::args().skip(1).filter(|it| !it.starts_with('-')).collect();
    let seed = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs();
    println!("seed {seed}, 2 jobs");
    for (name, measure) in MEASUREMENTS {
        if wanted.is_empty() || wanted.iter().any(|start| name.starts_with(start)) {
            let scratch = Scratch::temporary().unwrap();
            if let Err(lack) = measure(&Work { folder: scratch.path(), seed }) {
                println!("{name}: not measured, because {lack}");
            }
        }
    }
}

fn report(what: &str, ours: Cost, baseline: &str, theirs: Cost) {
    let ratio = theirs.seconds / ours.seconds;
    let verdict = match ratio >= 1.0 {
        true => format!("{ratio:.1} times faster"),
        false => format!("{:.1} times its time", 1.0 / ratio),
    };
    println!("{what}: {ours}; {baseline}: {:.2} s; {verdict}", theirs.seconds);
}

/// A script of the plain one-process-per-step driver, which is kept beside the checkout.
fn baseline_script(name: &str) -> Result<Command, String> {
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/baseline").join(name);
    let mut command = Command::new("python3");
    command.arg(&script);
    script.exists().then_some(command).ok_or(format!("../shared/baseline/{name} is absent"))
}

fn oak_baseline(work: &Work, cases: &Path) -> Result<Cost, String> {
    let oak: Option<PathBuf> = mergeproof_oak::RELEASES.installed(OAK).unwrap();
    let oak = oak.ok_or(format!("oak@{OAK} is not installed"))?;
    let mut command = baseline_script("oak_steps.py")?;
    command.args(["--jobs", "2", "--work"]).arg(work.folder.join("baseline")).arg("--oak").arg(oak);
    Ok(work.time(command.arg(cases), None))
}

fn oak_gitoxide(work: &Work) -> Result<(), String> {
    if !mergeproof::internals::source::gitoxide::is_synced() {
        return Err("the gitoxide groups are not synced".into());
    }
    work.time(baseline_script("gitoxide_cases.py")?.arg(work.folder.join("cases")), None);
    let baseline = oak_baseline(work, &work.keep_output("cases.tsv"))?;
    let ours = work.mergeproof(&format!(
        "run -j2 --engine oak@{OAK} --groups gix-tree,gix-cartesian,gix-text"
    ));
    report("Oak, 585 gitoxide cases", ours, "one process per step", baseline);
    Ok(())
}

fn oak_random(work: &Work) -> Result<(), String> {
    let plain = Capabilities {
        gitlinks: false,
        several_merge_bases: false,
        unrelated_histories: false,
        ..Default::default()
    };
    let histories = Histories::generate(work, 300, plain);
    let repo = histories.repo.display();
    let cases = histories
        .write("cases.tsv", |n, a, b| format!("{n}a\t{repo}\t{a}\t{b}\n{n}b\t{repo}\t{b}\t{a}\n"));
    let baseline = oak_baseline(work, &cases)?;
    report(
        "Oak, 300 random histories",
        histories.replay(&format!("oak@{OAK}")),
        "one process per step",
        baseline,
    );
    Ok(())
}

fn replay(work: &Work) -> Result<(), String> {
    let histories = Histories::generate(work, 5000, Capabilities::default());
    let merges = histories.write("merges", |_, a, b| format!("{a} {b}\n{b} {a}\n"));
    let ours = best_of(3, || histories.replay("gix"));
    let git = best_of(3, || work.time(histories.git_merge_tree().arg("--stdin"), Some(&merges)));
    report("replay --pairs, 10,000 cases", ours, "one git merge-tree --stdin", git);
    Ok(())
}

fn fuzz(work: &Work) -> Result<(), String> {
    const CASES: usize = 100_000;
    let histories = Histories::generate(work, 1000, Capabilities::default());
    let mut commands: Vec<Command> =
        histories.pairs.iter().map(|_| histories.git_merge_tree()).collect();
    let started = Instant::now();
    for (command, pair) in commands.iter_mut().zip(&histories.pairs) {
        command.args(pair.map(|id| id.to_string())).output().unwrap();
    }
    let seconds = started.elapsed().as_secs_f64() * (CASES / commands.len()) as f64;
    let ours =
        work.mergeproof(&format!("fuzz -j2 --seed {} --cases {CASES} --out found", work.seed));
    report(
        "fuzz, 100,000 cases",
        ours,
        "a git process per case, from 1,000",
        Cost { seconds, peak_mib: 0 },
    );
    Ok(())
}

fn cargo(args: &str) -> Command {
    let mut command = Command::new(env!("CARGO"));
    command.args(args.split(' ')).current_dir(env!("CARGO_MANIFEST_DIR"));
    command
}

fn cargo_test(work: &Work) -> Result<(), String> {
    let tests = best_of(3, || work.time(&mut cargo("test --test suite -- --skip oak"), None));
    let run = best_of(3, || work.mergeproof("run -j2 --engine gix --engine libgit2"));
    report("cargo test, gix and libgit2", tests, "run, release build", run);
    Ok(())
}

fn one_case(work: &Work) -> Result<(), String> {
    const CASE: &str = "matrix/edit-top--rename/A-B";
    println!(
        "one case by --only: {}",
        best_of(9, || work.mergeproof(&format!("run --only {CASE}")))
    );
    let built = cargo("test --test suite --no-run --message-format json").output().unwrap().stdout;
    let mut messages =
        serde_json::Deserializer::from_slice(&built).into_iter::<serde_json::Value>();
    let suite =
        messages.find_map(|it| it.ok().filter(|it| it["target"]["name"] == "suite")).unwrap();
    let mut command = Command::new(suite["executable"].as_str().unwrap());
    command.args(["--exact", &format!("gix::{CASE}")]);
    println!("one case by --exact: {}", best_of(9, || work.time(&mut command, None)));
    println!("run with no arguments: {}", best_of(3, || work.mergeproof("run")));
    Ok(())
}

fn past_runs(work: &Work) -> Result<(), String> {
    let jq = which::which("jq").map_err(|_| "jq is not on PATH")?;
    inputs::write_rows(work, "big.jsonl", 1_000_000);
    let baseline =
        work.time(Command::new(jq).args(["-c", ".class"]).arg(work.folder.join("big.jsonl")), None);
    for command in ["run --resummarize big.jsonl", "compare big.jsonl big.jsonl"] {
        report(
            &format!("{command}, 1,000,000 rows"),
            best_of(2, || work.mergeproof(command)),
            "jq -c .class",
            baseline,
        );
    }
    Ok(())
}
