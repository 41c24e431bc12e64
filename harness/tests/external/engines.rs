//! The engines that `.ci/install-engines` installs.

#[path = "../it/engines/fixture.rs"]
pub mod fixture;

use libtest_mimic::Trial;
use serde_json::Value;

use crate::support::{checkout, finish, mergeproof};
use crate::{needing, program};

const DULWICH: &str = "dulwich_adapter.py";

/// The `--engine` value of a file in `adapters`.
fn adapter(interpreter: &str, file: &str) -> Result<String, String> {
    let file = checkout().join("adapters").join(file).display().to_string();
    program(interpreter).map(|_| format!("exec:{interpreter} {}", shlex::try_quote(&file).unwrap()))
}

pub fn isomorphic_git() -> Result<String, String> {
    match checkout().join("adapters/isomorphic-git/node_modules").exists() {
        true => adapter("node", "isomorphic-git/adapter.mjs"),
        false => Err("run `npm install` in adapters/isomorphic-git".into()),
    }
}

/// Each engine's name, and its `--engine` value if it is installed.
fn engines() -> [(&'static str, Result<String, String>); 4] {
    let diff3 =
        "driver:diff3 -maE -L ours -L base -L theirs %A %O %B >%A.out; s=$?; mv %A.out %A; exit $s";
    [
        ("jj", program("jj").map(|_| "jj".to_owned())),
        ("git_new", program("git-new").map(|bin| format!("git:{bin}"))),
        ("dulwich", adapter("dulwich-python", DULWICH)),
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
    let in_checkouts = [
        ("jj", program("jj").map(|_| "jj".to_owned())),
        ("dulwich", adapter("dulwich-python", DULWICH)),
        ("isomorphic_git", isomorphic_git()),
    ];
    for (name, spec) in in_checkouts {
        trials.push(needing(&format!("engines::{name}_picks_a_commit"), spec, |spec| {
            let rows =
                run(&spec, &["--only", "operations/cherry-pick/matrix/edit-top--edit-bottom"]);
            assert_eq!(rows[0]["class"], "equal-to-git", "{}", rows[0]);
        }));
    }
    let with_jq = |spec: Result<String, String>| program("jq").and(spec);
    let wrong_cases = [
        (
            "git",
            Ok("git".into()),
            ["field/rename-vs-same-add-and-edit", "worktree/staged-new-and-deleted/merge"],
        ),
        (
            "jj",
            program("jj").map(|_| "jj".into()),
            ["field/jj-criss-cross-drops-line", "operations/rebase/matrix/chmod-edit--delete"],
        ),
        (
            "dulwich",
            with_jq(adapter("dulwich-python", DULWICH)),
            ["text/no-eol-both-append", "worktree/conflict-and-unstaged/cherry-pick"],
        ),
    ];
    for (name, spec, cases) in wrong_cases {
        trials.push(needing(
            &format!("engines::a_script_shows_a_bug_of_{name}"),
            spec,
            move |spec| {
                cases.iter().for_each(|case| assert_script_fails(&spec, case));
            },
        ));
    }
    let old_dulwich = adapter("dulwich-old-python", DULWICH);
    trials.extend([
        needing("engines::dulwich_1_2_15_picks_over_unsaved_work", old_dulwich, |spec| {
            let case = ["--only", "worktree/dulwich-cherry-pick-over-dirty"];
            assert_all(&run(&spec, &case), "engine-wrong", "uncommitted_work_lost:plan");
            let by_git = &run("git", &case)[0];
            assert_eq!(by_git["class"], "equal-to-git");
            assert!(by_git["engine_result"]["refused"].is_string(), "{by_git}");
        }),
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

/// Shrinks a case that the engine gets wrong, and runs the script of it.
fn assert_script_fails(spec: &str, case: &str) {
    let folder = tempfile::tempdir().unwrap();
    let shrink = ["shrink", case, "--budget", "20", "--engine", spec];
    let files = finish(mergeproof(folder.path()).args(shrink)).exits(0).stdout;
    let mut shell = std::process::Command::new("sh");
    shell.current_dir(folder.path()).env("TMPDIR", folder.path());
    finish(shell.arg(files.lines().last().unwrap())).exits(1);
}
