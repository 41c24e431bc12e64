//! The engines that `.ci/install-engines` installs.

#[path = "../it/engines/fixture.rs"]
mod fixture;

use libtest_mimic::Trial;
use serde_json::Value;

use crate::support::{checkout, finish, mergeproof};
use crate::{needing, program};

/// Each engine's name, and its `--engine` value if it is installed.
fn engines() -> [(&'static str, Result<String, String>); 4] {
    let adapter = checkout().join("adapters/dulwich_adapter.py").display().to_string();
    let adapter = shlex::try_quote(&adapter).unwrap();
    let diff3 =
        "driver:diff3 -maE -L ours -L base -L theirs %A %O %B >%A.out; s=$?; mv %A.out %A; exit $s";
    [
        ("jj", program("jj").map(|_| "jj".to_owned())),
        ("git_new", program("git-new").map(|bin| format!("git:{bin}"))),
        ("dulwich", program("dulwich-python").map(|_| format!("exec:dulwich-python {adapter}"))),
        ("diff3", program("diff3").map(|_| diff3.to_owned())),
    ]
}

/// The rows of a run that may be wrong, but must hold no harness error.
fn run(spec: &str, args: &[&str]) -> Vec<Value> {
    let folder = tempfile::tempdir().unwrap();
    let run = finish(mergeproof(folder.path()).args(["run", "--engine", spec]).args(args));
    let rows = run.rows();
    assert!(!rows.is_empty(), "{}", run.stderr);
    assert_eq!(rows.iter().find(|row| row["class"] == "harness-error"), None);
    rows
}

fn assert_all(rows: &[Value], class: &str, reason: &str) {
    for row in rows {
        assert_eq!(row["class"], class, "{row}");
        assert!(row["reasons"].as_array().unwrap().contains(&reason.into()), "{row}");
    }
}

pub fn trials() -> Vec<Trial> {
    let mut trials = Vec::new();
    for (name, spec) in engines() {
        trials.push(needing(
            &format!("engines::{name}_merges_and_conflicts"),
            spec.clone(),
            |spec| {
                fixture::assert_merges_and_conflicts(&*fixture::open(&spec));
            },
        ));
        trials.push(needing(&format!("engines::{name}_runs_the_field_reports"), spec, |spec| {
            let mut rows = run(&spec, &["--groups", "field"]);
            rows.retain(|row| row["class"] != "engine-unsupported");
            let equal = rows.iter().filter(|row| row["class"] == "equal-to-git").count();
            assert!(equal * 2 > rows.len(), "only {equal} of {} equal Git's", rows.len());
        }));
    }
    trials.extend([
        needing("engines::jj_drops_a_line_that_both_bases_added", program("jj"), |_| {
            let rows = run("jj", &["--only", "field/criss-cross-same-line-then-edits"]);
            assert_all(&rows, "engine-wrong", "lost_change:dropped_line:deps");
        }),
        needing("engines::jj_is_not_blamed_for_paths_that_are_not_text", program("jj"), |_| {
            let rows = run("jj", &["--only", "field/path-not-utf8*"]);
            assert_all(&rows, "engine-unsupported", "path_not_utf8");
        }),
    ]);
    trials
}
