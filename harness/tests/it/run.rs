//! `run`, as users call it.

use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::{TempDir, tempdir};

use crate::support::{Finished, finish, git, mergeproof};

const CLEAN: &str = r#"
format = 1
about = "Edits far apart."
[[commit]]
id = "O"
edits = [{ write = "file", lines = 9 }]
[[commit]]
id = "A"
parents = ["O"]
edits = [{ change = "file", line = 1, text = "ours" }]
[[commit]]
id = "B"
parents = ["O"]
edits = [{ change = "file", line = 9, text = "theirs" }]
[[merge]]
sides = ["A", "B"]
"#;
/// A driver that calls our side the merge.
const TAKES_OURS: &str = "driver:true %A %O %B";
const SOME_CASES: [&str; 4] = ["--groups", "matrix", "--only", "matrix/rename-e*"];

fn run(folder: &Path, args: &[&str]) -> Finished {
    finish(mergeproof(folder).arg("run").args(args))
}

fn with_scenario(name: &str) -> TempDir {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join(name), CLEAN).unwrap();
    folder
}

fn program(folder: &Path, name: &str, script: &str) -> String {
    let path = folder.join(name);
    fs::write(&path, format!("#!/bin/sh\n{script}\n")).unwrap();
    fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
    path.to_str().unwrap().to_owned()
}

/// Without the fields that name a moment, a place or a selection.
fn verdicts(mut rows: Vec<Value>) -> Vec<Value> {
    for row in &mut rows {
        ["elapsed_ms", "case_dir", "shard", "run_plan"]
            .iter()
            .for_each(|key| _ = row.as_object_mut().unwrap().remove(*key));
    }
    rows.sort_by_key(|row| format!("{} {}", row["scenario"], row["direction"]));
    rows
}

#[test]
fn a_correct_merge_equals_git_and_leaves_nothing_behind() {
    let folder = with_scenario("far.toml");
    let rows =
        run(folder.path(), &["--scenarios", "far.toml"]).exits(0).says("equal-to-git").rows();
    assert_eq!(rows.len(), 2);
    for (row, direction) in rows.iter().zip(["A-B", "B-A"]) {
        assert_eq!(
            [&row["scenario"], &row["direction"], &row["class"]],
            ["user/far", direction, "equal-to-git"]
        );
        assert_eq!(row["engine_result"]["tree_digest"], row["git_result"]["tree_digest"]);
        for law in ["no_lost_change", "symmetric", "idempotent"] {
            assert_eq!(row["laws"][law], true, "{law}");
        }
        assert_eq!([&row["laws"]["prediction_agrees"], &row["case_dir"]], [&Value::Null; 2]);
    }
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn a_wrong_row_has_evidence_and_a_repro_that_runs_anywhere() {
    let name = "it's [odd] $(x) *.toml";
    let folder = with_scenario(name);
    let args = ["--scenarios", name, "--engine", TAKES_OURS, "--summary", "summary.json"];
    let row = run(folder.path(), &args).exits(1).rows().remove(1);
    assert_eq!(row["reasons"][0], "lost_change:dropped_line:file");
    let evidence = Path::new(row["case_dir"].as_str().unwrap());
    assert!(git(evidence, &["diff", "git", "engine"]).contains("-ours"));
    git(evidence, &["fsck", "--strict"]);
    assert!(
        fs::read_to_string(folder.path().join("summary.json")).unwrap().contains("engine-wrong")
    );

    let elsewhere = tempdir().unwrap();
    let mut shell = Command::new("sh");
    shell
        .args(["-c", row["repro"].as_str().unwrap()])
        .current_dir(&elsewhere)
        .env("TMPDIR", elsewhere.path());
    assert_eq!(verdicts(finish(&mut shell).exits(1).rows()), verdicts(vec![row]));
}

#[test]
fn keep_equal_keeps_evidence_in_the_work_directory_beside_what_is_there() {
    let folder = with_scenario("far.toml");
    let rows = run(folder.path(), &["--scenarios", "far.toml", "--keep-equal", "--workdir", "."])
        .exits(0)
        .rows();
    let evidence = Path::new(rows[0]["case_dir"].as_str().unwrap());
    assert!(evidence.canonicalize().unwrap().starts_with(folder.path().canonicalize().unwrap()));
    assert_eq!(git(evidence, &["log", "--format=%s", "ours"]), "A\nO");
    assert_eq!(fs::read_to_string(folder.path().join("far.toml")).unwrap(), CLEAN);
}

#[test]
fn known_bugs_pass_only_when_allowed() {
    let folder = with_scenario("far.toml");
    let args = ["--scenarios", "far.toml", "--engine", TAKES_OURS];
    let engine = run(folder.path(), &args).rows()[0]["engine"]["name"].clone();
    let bugs = serde_json::json!({"bugs": [{"id": "b1", "engines": [engine], "reason_patterns": ["^lost_change:"]}]});
    fs::write(folder.path().join("bugs.json"), bugs.to_string()).unwrap();
    let with = |more: &[&str]| run(folder.path(), &[&args, more].concat());
    with(&["--allow-known-bugs"]).exits(1);
    assert_eq!(with(&["--known-bugs", "bugs.json"]).exits(1).rows()[0]["known_bug"], "b1");
    with(&["--known-bugs", "bugs.json", "--allow-known-bugs"]).exits(0);
}

#[test]
fn what_cannot_run_exits_2_and_says_what_to_do() {
    let folder = tempdir().unwrap();
    let old_git = program(folder.path(), "old-git", "echo git version 2.30.1");
    for (args, words) in [
        (["--groups", "nonsense"], "choose from gix-tree"),
        (["--only", "nonsense/*"], "--list"),
        (["--engine", "nonsense"], "unknown engine"),
        (["--git-bin", "/nowhere/git"], "put Git 2.38 or newer first on the PATH"),
        (["--git-bin", &old_git], "is Git 2.30.1"),
        (["--oak-bin", "/nowhere/oak"], "/nowhere/oak"),
        (["--scenarios", "absent.toml"], "absent.toml"),
        (["--shard", "3/2"], "K/N"),
    ] {
        assert_eq!(run(folder.path(), &args).exits(2).says(words).stdout, "");
    }
    run(folder.path(), &["--engine", "gix", "--oak-bin", "oak"]).exits(2).says("add --engine oak");
}

#[test]
fn rows_do_not_depend_on_jobs_shards_or_selection() {
    let folder = tempdir().unwrap();
    let with = |more: &[&str]| run(folder.path(), &[&SOME_CASES, more].concat()).exits(0).rows();
    let whole = verdicts(with(&["--jobs", "1"]));
    assert!(whole.len() > 100);
    assert_eq!(verdicts(with(&["--jobs", "5"])), whole);
    assert_eq!(
        verdicts(["1/3", "2/3", "3/3"].iter().flat_map(|k| with(&["--shard", k])).collect()),
        whole
    );
    let id = format!("{}/B-A", whole[1]["scenario"].as_str().unwrap());
    assert_eq!(verdicts(run(folder.path(), &["--only", &id]).rows()), whole[1..2]);
}

#[test]
fn resume_completes_a_torn_run_and_refuses_another_binary() {
    let folder = tempdir().unwrap();
    let (whole, file) = (run(folder.path(), &SOME_CASES), folder.path().join("run.jsonl"));
    let resume = || run(folder.path(), &[&SOME_CASES[..], &["--resume", "run.jsonl"]].concat());
    fs::write(&file, &whole.stdout.as_bytes()[..whole.stdout.len() / 3]).unwrap();
    let resumed = Finished {
        stdout: {
            resume().exits(0);
            fs::read_to_string(&file).unwrap()
        },
        ..whole.clone()
    };
    assert_eq!(verdicts(resumed.rows()), verdicts(whole.rows()));

    let foreign = whole.stdout.replace(whole.rows()[0]["harness"]["sha256"].as_str().unwrap(), "0");
    fs::write(&file, &foreign).unwrap();
    resume().exits(2).says("run.jsonl:1: this row is from another mergeproof binary");
    assert_eq!(fs::read_to_string(&file).unwrap(), foreign);
}

#[test]
fn a_merge_on_which_git_dies_is_judged_by_the_laws_alone() {
    let folder = tempdir().unwrap();
    let before = run(folder.path(), &[&SOME_CASES[..], &["--keep-equal"]].concat()).rows();
    let sides = ["ours", "theirs"]
        .map(|side| git(Path::new(before[20]["case_dir"].as_str().unwrap()), &["rev-parse", side]));
    let script = format!(
        r#"input=$(cat); case "$* $input" in *"{} {}"*) kill -ABRT $$;; esac; echo "$input" | git "$@""#,
        sides[0], sides[1]
    );
    let dying = program(folder.path(), "dying-git", &format!("ulimit -c 0; {script}"));
    let after =
        run(folder.path(), &[&SOME_CASES[..], &["--git-bin", &dying]].concat()).exits(0).rows();
    let changed: Vec<_> =
        (0..before.len()).filter(|at| before[*at]["reasons"] != after[*at]["reasons"]).collect();
    assert_eq!(changed, [20]);
    assert_eq!(after[20]["class"], "differs-but-valid");
    assert_eq!(after[20]["reasons"][0], "git_gave_no_result");
}

#[test]
fn a_row_stays_on_one_line_for_any_reader() {
    let folder = tempdir().unwrap();
    let finished = run(folder.path(), &["--only", "text/unicode-line-separators", "--keep-equal"]);
    assert!(!finished.stdout.contains(['\u{85}', '\u{2028}', '\u{2029}']));
    assert!(finished.rows()[0].to_string().contains('\u{2028}'));
}

#[test]
fn a_full_disk_or_a_closed_pipe_is_a_clear_error() {
    let folder = tempdir().unwrap();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut sinks = vec![Stdio::from(writer)];
    sinks.extend(fs::File::options().write(true).open("/dev/full").map(Stdio::from));
    for sink in sinks {
        finish(mergeproof(folder.path()).arg("run").args(SOME_CASES).stdout(sink))
            .exits(2)
            .says("error: standard output: ");
    }
}

#[test]
fn ctrl_c_leaves_whole_rows_and_no_child() {
    let folder = tempdir().unwrap();
    // The driver holds a pipe open for as long as it lives.
    let pipe = folder.path().join("alive");
    assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let driver = program(
        folder.path(),
        "driver",
        &format!("exec 3>'{}'; echo started >&3; sleep 600", pipe.display()),
    );
    let mut command = mergeproof(folder.path());
    command.args([
        "run",
        "--groups",
        "matrix",
        "--jobs",
        "1",
        "--engine",
        &format!("driver:{driver} %A %O %B"),
    ]);
    let rows = folder.path().join("rows.jsonl");
    let mut child = command.stdout(fs::File::create(&rows).unwrap()).spawn().unwrap();
    let mut alive = BufReader::new(fs::File::open(&pipe).unwrap());
    alive.read_line(&mut String::new()).unwrap();

    rustix::process::kill_process(
        rustix::process::Pid::from_child(&child),
        rustix::process::Signal::INT,
    )
    .unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert_eq!(alive.read(&mut [0]).unwrap(), 0);
    let rows =
        Finished { code: None, stdout: fs::read_to_string(rows).unwrap(), stderr: String::new() }
            .rows();
    let is_fine =
        |row: &Value| row["class"] == "equal-to-git" || row["class"] == "engine-unsupported";
    assert!(!rows.is_empty() && rows.iter().all(is_fine));
    let names = fs::read_dir(folder.path()).unwrap().map(|entry| entry.unwrap().file_name());
    assert!(!names.into_iter().any(|name| name.to_string_lossy().contains("scratch")));
}

#[test]
fn an_engine_whose_rows_are_all_there_is_not_run_again() {
    let folder = with_scenario("far.toml");
    let calls = folder.path().join("calls");
    let driver = program(
        folder.path(),
        "driver",
        &format!("echo called >>'{}'; git merge-file \"$@\"", calls.display()),
    );
    let first = [
        "--scenarios",
        "far.toml",
        "--resume",
        "run.jsonl",
        "--engine",
        &format!("driver:{driver} %A %O %B"),
    ];
    run(folder.path(), &first).exits(0);
    fs::remove_file(&calls).unwrap();
    run(folder.path(), &[&first[..], &["--engine", "gix"]].concat()).exits(0);
    assert_eq!(fs::read_to_string(folder.path().join("run.jsonl")).unwrap().lines().count(), 4);
    assert!(!calls.exists());
}
