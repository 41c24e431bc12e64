use std::fs;

use serde_json::json;

use super::runs::{Folder, bug, equal, row, with, wrong};

#[track_caller]
fn has_in_order(text: &str, parts: &[&str]) {
    let mut rest = text;
    for part in parts {
        (_, rest) = rest.split_once(part).unwrap_or_else(|| panic!("no {part:?} in: {rest}"));
    }
}

/// A run with every class, one new bug in two rows and one known bug with a vanished pin.
fn mixed_run() -> Folder {
    let folder = Folder::new();
    folder.bugs(&[with(bug("old", "^a$"), "expected_rows", json!({ "e@1": ["fixed/A-B"] }))]);
    let sized = |commits: usize| {
        let commit = json!({ "id": "1", "subject": "O", "parents": [], "roles": [] });
        json!({ "commits": vec![commit; commits] })
    };
    folder.rows(
        "run.jsonl",
        &[
            wrong("e@1", "known", &["a"]),
            with(wrong("e@1", "large", &["lost_change:edit:p"]), "evidence", sized(9)),
            with(wrong("e@1", "small", &["lost_change:edit:q"]), "evidence", sized(3)),
            row("e@1", "gitlink", "engine-unsupported", &["gitlinks"]),
            row("e@1", "broken", "harness-error", &["setup_failed:push"]),
            equal("e@1", "fixed"),
            equal("f@2", "fixed"),
        ],
    );
    folder
}

#[test]
fn new_bugs_come_before_known_ones_with_their_smallest_case() {
    let folder = mixed_run();
    folder.run("report run.jsonl --known-bugs known_bugs.json --html h --markdown m").exits(0);
    has_in_order(
        &folder.read("m"),
        &[
            "2 distinct bugs, 1 new",
            "| `engine-wrong` | 3 | 0 |",
            r"### New: lost\_change:edit",
            "2 rows on e@1. The smallest is `small/A-B`",
            "```sh\nmergeproof run --only it\n```",
            "### old: A title",
            "changed, 1 new, 1 vanished",
            "setup_failed:push",
            "1 row unsupported, `gitlinks`",
        ],
    );
    has_in_order(&folder.read("h"), &["lost_change:edit", "#case=small%2FA-B", "A title"]);
}

#[test]
fn a_bug_that_a_row_names_stays_known_unless_a_file_is_given() {
    let folder = Folder::new();
    folder.bugs(&[]);
    folder.rows("run.jsonl", &[with(wrong("e@1", "x", &["a"]), "known_bug", "theirs-7")]);
    folder.run("report run.jsonl").exits(0).says("1 distinct bug, known");
    folder.run("report run.jsonl --known-bugs known_bugs.json").says("1 distinct bug, new");
}

#[test]
fn markdown_tells_a_failed_merge_from_an_absent_file_and_names_no_local_binary() {
    let folder = Folder::new();
    let mut failed = wrong("e@1", "x", &["engine_error:no"]);
    failed["harness"] = json!({ "version": "1", "sha256": "0" });
    failed["repro"] = "'/my tools/mp' run '--only=x y'".into();
    failed["git_result"] = json!({ "clean": true });
    failed["evidence"] = json!({ "files": [{ "path": "p" }] });
    folder.rows("run.jsonl", &[failed]);
    let page = folder.run("report run.jsonl").exits(0).stdout;
    has_in_order(&page, &["| absent | no result |", "\nmergeproof run '--only=x y'\n"]);
}

#[test]
fn junit_fails_what_cargo_test_would() {
    let folder = mixed_run();
    folder.run("report run.jsonl --known-bugs known_bugs.json --junit j").exits(0);
    has_in_order(
        &folder.read("j"),
        &[
            r#"<testsuite name="e@1" tests="6" skipped="1" errors="1" failures="3""#,
            "pinned to old, which it no longer shows",
            "known bug old",
            r#"<testsuite name="f@2" tests="1" skipped="0" errors="0" failures="0""#,
        ],
    );
}

#[test]
fn missing_and_doubled_shards_are_named_in_every_report() {
    let folder = Folder::new();
    folder.rows("1", &[with(equal("e@1", "x"), "shard", "1/3")]);
    folder.rows("2", &[with(equal("e@1", "y"), "shard", "2/3")]);
    folder.rows("3", &[with(equal("e@1", "z"), "shard", "3/3")]);
    assert!(!folder.run("report 3 1 2").exits(0).stderr.contains("warning"));
    let told =
        folder.run("report 1 3 3 --html h --markdown m --junit j").exits(0).says("in 2 rows");
    for text in [told.stderr, folder.read("h"), folder.read("m")] {
        has_in_order(&text, &["e@1: shard 2/3 is missing", "e@1: shard 3/3 is doubled"]);
    }
    has_in_order(&folder.read("j"), &[r#"errors="1""#, "shard 2/3 is missing"]);
    folder.rows("again", &[wrong("e@1", "x", &["a"]), wrong("e@1", "x", &["b"])]);
    folder.run("report 1 again").says("differ in verdict").says("2 distinct bugs");
}

#[test]
fn results_replace_their_own_pages_and_no_others() {
    let folder = mixed_run();
    folder.run("report run.jsonl --results out").exits(0);
    has_in_order(&folder.read("out/README.md"), &["[e@1](e-1.md) | 0 | 2", "[f@2](f-2.md)"]);
    assert!(!folder.read("out/f-2.md").contains("e@1"));

    folder.write("out/copy.md", folder.read("out/e-1.md"));
    folder.rows("next.jsonl", &[equal("f@2", "fixed")]);
    folder.run("report next.jsonl --results out").exits(0);
    assert!(folder.path("out/copy.md").exists() && !folder.path("out/e-1.md").exists());

    folder.write("README.md", "mine");
    folder.run("report run.jsonl --results .").exits(2).says("is not a results page");
    assert_eq!(folder.read("README.md"), "mine");
}

#[test]
fn the_order_of_rows_does_not_show() {
    let folder = mixed_run();
    folder.write("backwards", Vec::from_iter(folder.read("run.jsonl").lines().rev()).join("\n"));
    assert_eq!(
        folder.run("report backwards").exits(0).stdout,
        folder.run("report run.jsonl").stdout
    );
}

#[test]
fn an_input_is_never_overwritten() {
    let folder = mixed_run();
    let before = folder.read("run.jsonl");
    folder.run("report run.jsonl --html ./run.jsonl").exits(2).says("is an input");
    folder.run("run --resummarize run.jsonl --summary run.jsonl").exits(2).says("is an input");
    folder.run("run --resume run.jsonl --summary run.jsonl").exits(2).says("is an input");
    assert_eq!(folder.read("run.jsonl"), before);
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_and_a_closed_pipe_are_named() {
    let folder = mixed_run();
    let many: Vec<_> = (0..500).map(|number| equal("e@1", &number.to_string())).collect();
    folder.rows("run.jsonl", &many);
    for flag in ["--html", "--junit", "--markdown"] {
        folder.run(&format!("report run.jsonl {flag} /dev/full")).exits(2).says("No space left");
    }
    let (_, closed) = std::io::pipe().unwrap();
    let mut command = crate::support::mergeproof(&folder.path(""));
    let finished = crate::support::finish(command.args(["report", "run.jsonl"]).stdout(closed));
    finished.exits(2).says("standard output: Broken pipe");
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 2);
}
