//! The engines that `.ci/install-engines` installs.

#[path = "../it/engines/fixture.rs"]
pub mod fixture;

use libtest_mimic::Trial;
use mergeproof::internals::shipped::SHIPPED;
use serde_json::Value;

use crate::support::{checkout, finish, mergeproof};
use crate::{needing, program};

const DULWICH: &str = "dulwich@1.2.22";
pub const ISOMORPHIC_GIT: &str = "isomorphic-git@1.47.2";

/// The `--engine` value of a shipped engine's release, if that is installed.
pub fn release(spec: &str) -> Result<String, String> {
    let (name, version) = spec.split_once('@').unwrap();
    let engine = SHIPPED.iter().find(|it| it.releases.name == name).unwrap();
    let found = engine.releases.installed(version).ok().flatten();
    found.map(|_| spec.to_owned()).ok_or(format!("run `mergeproof install {spec}`"))
}

/// The adapter as a user's own would be run.
fn dulwich_by_exec() -> Result<String, String> {
    let file = checkout().join("adapters/dulwich_adapter.py").display().to_string();
    program("dulwich-python")
        .map(|_| format!("exec:dulwich-python {}", shlex::try_quote(&file).unwrap()))
}

/// Each engine's name, and its `--engine` value if it is installed.
fn engines() -> [(&'static str, Result<String, String>); 4] {
    let diff3 =
        "driver:diff3 -maE -L ours -L base -L theirs %A %O %B >%A.out; s=$?; mv %A.out %A; exit $s";
    [
        ("jj", program("jj").map(|_| "jj".to_owned())),
        ("git_new", program("git-new").map(|bin| format!("git:{bin}"))),
        ("dulwich", dulwich_by_exec()),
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
        ("dulwich", release(DULWICH)),
        ("isomorphic_git", release(ISOMORPHIC_GIT)),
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
            [
                "field/jj-criss-cross-drops-line",
                "operations/rebase/matrix/chmod-edit--delete-directory",
            ],
        ),
        (
            "dulwich",
            with_jq(release(DULWICH)),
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
    let old_dulwich = release("dulwich@1.2.15");
    trials.extend([
        needing("engines::dulwich_1_2_15_picks_over_unsaved_work", old_dulwich, |spec| {
            let case = ["--only", "worktree/dulwich-cherry-pick-over-dirty"];
            assert_all(&run(&spec, &case), "engine-wrong", "uncommitted_work_lost:plan");
            let by_git = &run("git", &case)[0];
            assert_eq!(by_git["class"], "equal-to-git");
            assert!(by_git["engine_result"]["refused"].is_string(), "{by_git}");
        }),
        needing(
            "engines::isomorphic_git_1_45_16_shows_each_cause_once",
            release("isomorphic-git@1.45.16"),
            |spec| {
                let folder = tempfile::tempdir().unwrap();
                let rows = run(&spec, &["--groups", "text,field"]);
                let rows = String::from_iter(rows.iter().map(|row| format!("{row}\n")));
                std::fs::write(folder.path().join("run.jsonl"), rows).unwrap();
                std::fs::write(folder.path().join("none.json"), "").unwrap();
                let report = ["report", "run.jsonl", "--known-bugs", "none.json"];
                let report = finish(mergeproof(folder.path()).args(report)).exits(0).stdout;
                let titles = Vec::from_iter(report.lines().filter(|it| it.starts_with("### ")));
                for cause in [r"odd\_break", r"not\_utf8", "corrupt tree"] {
                    assert_eq!(
                        titles.iter().filter(|it| it.contains(cause)).count(),
                        1,
                        "{titles:#?}"
                    );
                }
            },
        ),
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
