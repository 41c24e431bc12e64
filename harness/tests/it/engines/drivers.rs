//! Merge drivers and `--validate`, through the command line.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::support::{finish, mergeproof};

const LINE_MERGE: &str = "git merge-file %A %O %B";

fn rows(driver: &str, args: &[&str]) -> Vec<Value> {
    let folder = tempfile::tempdir().unwrap();
    let engine = ["run", "--engine", &format!("driver:{driver}")];
    let run = finish(mergeproof(folder.path()).args(engine).args(args));
    assert!(!run.stdout.is_empty(), "{}", run.stderr);
    run.rows()
}

/// Each class with its first reason, once.
fn verdicts(rows: &[Value]) -> Vec<String> {
    let verdict = |row: &Value| {
        let [class, reason] = [&row["class"], &row["reasons"][0]].map(Value::as_str);
        Vec::from_iter(class.into_iter().chain(reason)).join(" ")
    };
    Vec::from_iter(BTreeSet::from_iter(rows.iter().map(verdict)))
}

#[test]
fn a_driver_that_spoils_its_files_is_never_right() {
    for spoiler in ["echo oops > %A; exit 1", "git merge-file -p %A %O %B | tac >%A.x; mv %A.x %A"]
    {
        let rows = rows(spoiler, &["--groups", "syntax"]);
        let passed = rows.iter().filter(|row| row["class"] != "engine-wrong");
        assert_eq!(Vec::from_iter(passed.map(|row| &row["scenario"])), [""; 0], "{spoiler}");
    }
}

#[test]
fn gits_line_merge_is_blamed_only_for_the_binaries_that_it_dies_on() {
    let mut verdicts = verdicts(&rows(LINE_MERGE, &["--groups", "t64xx,field,syntax,attributes"]));
    verdicts.retain(|it| it.starts_with("engine-wrong") || it.starts_with("harness-error"));
    verdicts.retain(|it| !it.contains("the driver crashed: error: Cannot merge binary files"));
    assert_eq!(verdicts, [""; 0]);
}

#[test]
fn a_driver_stands_in_for_the_one_that_the_tree_names() {
    assert_eq!(
        verdicts(&rows("true %A", &["--only", "syntax/json-installed-by-name"])),
        ["engine-wrong lost_change:silent_pick:service.json"]
    );
}

#[test]
fn a_case_that_never_reaches_the_driver_says_so() {
    let unreached = ["engine-unsupported driver_not_reached"];
    assert_eq!(verdicts(&rows("true %A", &["--only", "attributes/union-append"])), unreached);
    assert_eq!(verdicts(&rows("*.json true %A", &["--only", "syntax/yaml-keys"])), unreached);
    assert_eq!(rows("*.json true %A", &["--only", "syntax/json-keys"])[0]["class"], "engine-wrong");
}

#[test]
fn a_check_of_the_users_counts_only_where_the_inputs_pass_it() {
    let checked = |check| {
        let row = rows(LINE_MERGE, &["--only", "text/edits-far-apart/A-B", "--validate", check]);
        (verdicts(&row).concat(), row[0]["laws"]["validated"].as_bool())
    };
    assert_eq!(checked("test -s"), ("equal-to-git".into(), Some(true)));
    assert_eq!(checked("false"), ("equal-to-git".into(), None));
    assert_eq!(
        checked("test $(grep -c '[A-Z]' %A) -lt 2"),
        ("engine-wrong validation_failed:file".into(), Some(false))
    );
}

#[test]
fn a_check_that_cannot_run_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    finish(mergeproof(folder.path()).args(["run", "--validate", "no-such-compiler"]))
        .exits(2)
        .says("not a program");
}
