//! `fuzz`, `shrink` and `show`, on a real bug of libgit2 and a planted one.

use std::fs;
use std::path::Path;
use std::process::Command;

use mergeproof::internals::case::{Direction, Sides};
use mergeproof::internals::search::Sketch;
use mergeproof::internals::search::generate::{draw, recipes};
use mergeproof_core::{HashKind, Operation, Store, Task};
use mergeproof_engines::Capabilities;
use serde_json::Value;
use tempfile::tempdir;

use crate::support::{finish, git, mergeproof};

const TAKES_OURS: &str = "driver:true %A %O %B";

fn fuzz(folder: &Path, more: &[&str]) -> Value {
    let mut command = mergeproof(folder);
    command
        .args(["fuzz", "--engine", "libgit2", "--seed", "4", "--cases", "600", "--out", "found"]);
    finish(command.args(more)).exits(1);
    serde_json::from_str(&fs::read_to_string(folder.join("found/findings.json")).unwrap()).unwrap()
}

#[test]
fn fuzzing_finds_a_real_bug_and_repeats_with_any_number_of_jobs() {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("none.json"), "").unwrap();
    let findings = fuzz(folder.path(), &["--jobs", "1", "--known-bugs", "none.json"]);
    assert_eq!(findings["cases"], 600);
    let groups = findings["groups"].as_array().unwrap();
    let bug = groups.iter().find(|group| group["kind"] == "not_a_tree:file_and_directory").unwrap();
    assert!(bug["known_bug"].is_null() && bug["specimens"][0]["paths"].as_u64().unwrap() <= 3);
    let scenario = bug["specimens"][0]["scenario"].as_str().unwrap();
    let again = finish(mergeproof(folder.path()).args([
        "run",
        "--engine",
        "libgit2",
        "--scenarios",
        scenario,
    ]));
    assert_eq!(again.exits(1).rows()[0]["known_bug"], "libgit2-file-and-directory");
    assert_eq!(fuzz(folder.path(), &["--jobs", "3", "--known-bugs", "none.json"]), findings);
}

#[test]
fn a_large_real_history_shrinks_to_a_scenario_and_a_script_that_show_the_bug() {
    let folder = tempdir().unwrap();
    let repo = folder.path();
    let commit = |files: &[(String, String)]| {
        for (name, text) in files {
            fs::create_dir_all(repo.join("src")).unwrap();
            fs::write(repo.join("src").join(name), text).unwrap();
        }
        git(repo, &["add", "src"]);
        git(repo, &["commit", "--quiet", "--allow-empty", "--message", "work"]);
    };
    let text = |edited: usize| {
        (0..300)
            .map(|n| format!("line {n}{}\n", if n == edited { " edited" } else { "" }))
            .collect::<String>()
    };
    git(repo, &["init", "--quiet", "--initial-branch", "ours"]);
    commit(
        &(0..250)
            .map(|n| (format!("it's file {n}"), text(300) + &n.to_string()))
            .collect::<Vec<_>>(),
    );
    (0..35).for_each(|n| commit(&[("log".into(), n.to_string())]));
    git(repo, &["branch", "theirs"]);
    commit(&[("it's file 7".into(), text(20) + "7"), ("new".into(), "new\n".into())]);
    git(repo, &["switch", "--quiet", "theirs"]);
    commit(&[("it's file 7".into(), text(200) + "7"), ("it's file 9".into(), text(1))]);

    let shrunk =
        finish(mergeproof(repo).args(["shrink", ".", "--engine", TAKES_OURS, "--out", "small"]))
            .exits(0);
    let [scenario, script] = shrunk.stdout.lines().collect::<Vec<_>>()[..] else {
        panic!("{shrunk:?}")
    };
    let row =
        finish(mergeproof(repo).args(["run", "--engine", TAKES_OURS, "--scenarios", scenario]))
            .exits(1)
            .rows()
            .remove(0);
    assert_eq!(row["reasons"], serde_json::json!(["lost_change:dropped_line:a"]));
    let files = row["evidence"]["files"].as_array().unwrap();
    assert!(files.len() == 1 && files[0]["theirs"]["size"].as_u64().unwrap() <= 6, "{files:?}");

    let shown = finish(Command::new("sh").arg(script).current_dir(repo).env("TMPDIR", repo));
    let shown = shown.exits(1).stdout;
    assert!(shown.contains(files[0]["engine"]["id"].as_str().unwrap()), "{shown}");
}

#[test]
fn a_case_that_does_not_fail_cannot_be_shrunk() {
    let folder = tempdir().unwrap();
    finish(mergeproof(folder.path()).args(["shrink", "matrix/edit-top--edit-bottom"]))
        .exits(2)
        .says("nothing to shrink");
}

#[test]
fn show_says_what_was_lost_beside_the_five_versions() {
    let folder = tempdir().unwrap();
    let args = ["show", "matrix/edit-top--edit-bottom/A-B", "--engine", TAKES_OURS];
    let page = finish(mergeproof(folder.path()).args(args)).exits(1).stdout;
    for words in [
        "dir/file: \"bottom by B\" should be there and is gone",
        "A (ours) <- O",
        "| theirs 100644",
    ] {
        assert!(page.contains(words), "{page}");
    }
    let last: Vec<_> = page.lines().last().unwrap().split('|').map(str::trim).collect();
    assert_eq!(
        last,
        ["dir/file line 10", "dir/file line 10", "bottom by B", "bottom by B", "dir/file line 10"]
    );
}

#[test]
fn a_generated_history_survives_being_written_and_captured() {
    let can = Capabilities { worktree: true, ..Default::default() };
    let strategy = recipes(can);
    for number in 0..300 {
        let sketch = draw(&strategy, 1, number).in_checkout(number % 4 == 0, can).sketch();
        let (case, store) = (sketch.to_case(&Direction::BOTH), Store::in_memory(HashKind::Sha1));
        let Sides { a, b, unsaved, .. } = case.history.build(&store).unwrap();
        let task = Task::new(&store, Operation::Merge, [a, b], unsaved).unwrap();
        let captured = Sketch::capture(&store, &task, &case).unwrap();
        assert_eq!(captured.unsaved, sketch.unsaved);
        let trees = |sketch: &Sketch| {
            sketch.commits.iter().map(|commit| commit.files.clone()).collect::<Vec<_>>()
        };
        let (before, after) = (trees(&sketch), trees(&captured));
        assert_eq!(before[before.len() - 2..], after[after.len() - 2..]);
        assert!(before.len() <= after.len() && before.iter().all(|tree| after.contains(tree)));
    }
}

#[test]
fn what_a_driver_fails_on_still_parses_when_it_is_shrunk() {
    let folder = tempdir().unwrap();
    let args = ["shrink", "syntax/json-keys/A-B", "--engine", TAKES_OURS, "--out", "."];
    finish(mergeproof(folder.path()).args(args));
    let mut files = std::fs::read_dir(folder.path()).unwrap().map(|it| it.unwrap().path());
    let scenario = files.find(|it| it.extension().is_some_and(|it| it == "toml")).unwrap();
    let scenario: serde_json::Value = toml::from_slice(&std::fs::read(scenario).unwrap()).unwrap();
    for commit in scenario["commit"].as_array().unwrap() {
        for edit in commit["edits"].as_array().into_iter().flatten() {
            let is_json = edit["write"].as_str().unwrap().ends_with(".json");
            let parsed = serde_json::from_str::<serde_json::Value>(edit["text"].as_str().unwrap());
            assert!(!is_json || parsed.is_ok(), "{edit}");
        }
    }
}

#[test]
fn a_script_fails_until_the_bug_is_mended() {
    let folder = tempdir().unwrap();
    let (at, engine) = (folder.path(), "driver:sh merge.sh %A %O %B");
    fs::write(at.join("merge.sh"), "true").unwrap();
    let files =
        finish(mergeproof(at).args(["shrink", "matrix/edit-top--edit-bottom", "--engine", engine]));
    let script = files.exits(0).stdout.lines().last().unwrap().to_owned();
    let run = || finish(Command::new("sh").arg(&script).current_dir(at).env("TMPDIR", at));
    run().exits(1);
    fs::write(at.join("merge.sh"), r#"git merge-file "$@""#).unwrap();
    assert!(run().exits(0).stdout.contains("The bug is gone"));
}

#[test]
fn a_blessed_search_is_green_and_every_fault_is_in_a_group() {
    let folder = tempdir().unwrap();
    let at = folder.path();
    let fuzz = |seed| {
        let args =
            ["fuzz", "--engine", TAKES_OURS, "--seed", seed, "--cases", "120", "--out", "found"];
        finish(mergeproof(at).args(args).args([
            "--known-bugs",
            "bugs.json",
            "--allow-known-bugs",
            "--allow-undecided",
        ]))
    };
    fs::write(at.join("bugs.json"), "").unwrap();
    fs::write(at.join("rows.jsonl"), fuzz("1").exits(1).stdout).unwrap();
    let findings: Value =
        serde_json::from_slice(&fs::read(at.join("found/findings.json")).unwrap()).unwrap();
    let wrong =
        findings["groups"].as_array().unwrap().iter().filter(|it| it["category"] == "wrong");
    let faults: u64 = wrong.map(|it| it["failures"].as_u64().unwrap()).sum();
    assert!(faults >= findings["wrong"].as_u64().unwrap());
    finish(mergeproof(at).args(["bless", "rows.jsonl", "--known-bugs", "bugs.json"])).exits(0);
    fuzz("1").exits(0);
}
