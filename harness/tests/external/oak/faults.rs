//! Faults planted around the real binary, to show that each check can fail.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use serde_json::Value;

use super::{APART, NEW, OLD, Oak, Test, assert_verdict};

pub const TESTS: &[Test] = &[
    ("a_failed_pull_must_leave_the_files", &[NEW], a_failed_pull_must_leave_the_files),
    ("a_pull_must_update_the_files", &[OLD, NEW], a_pull_must_update_the_files),
    ("a_second_pull_must_change_nothing", &[OLD, NEW], a_second_pull_must_change_nothing),
    ("a_failed_setup_is_no_verdict", &[NEW], a_failed_setup_is_no_verdict),
    ("importing_each_main_alone_changes_no_result", &[OLD, NEW], importing_each_main_alone),
    ("a_dead_server_costs_one_row", &[NEW], a_dead_server_costs_one_row),
    ("what_is_acknowledged_must_be_kept", &[NEW], what_is_acknowledged_must_be_kept),
];

/// Runs a wrapper with these arms of a `case` on `FOLDER COMMAND`. `oak` is the real binary there.
fn run_with(oak: &Oak, arms: &str, engine: &str, args: &[&str]) -> Vec<Value> {
    let (binary, wrapper) = (oak.binary.display(), oak.path("wrapper"));
    let script = format!(
        "#!/bin/sh\noak() {{ '{binary}' \"$@\"; }}\ncase \"${{PWD##*/}} $1\" in {arms} ;; esac\nexec '{binary}' \"$@\"\n"
    );
    fs::write(&wrapper, script).unwrap();
    fs::set_permissions(&wrapper, Permissions::from_mode(0o755)).unwrap();
    oak.run_binary(&wrapper, engine, args)
}

fn first_row(oak: &Oak, arms: &str) -> Value {
    run_with(oak, arms, "oak", &oak.scenario(APART)).remove(0)
}

fn a_failed_pull_must_leave_the_files(oak: &Oak) {
    let failing = |steps: &str| {
        first_row(oak, &format!("'branch pull') {steps} echo 'error: no' >&2; exit 1"))
    };
    let harmless = failing("");
    assert_eq!(harmless["reasons"], serde_json::json!(["engine_error:pull: no"]));
    assert_eq!(harmless["laws"]["prediction_agrees"], false);
    assert_verdict(&failing("echo half >f;"), "engine-wrong", "failed_pull_left_worktree_dirty");
    let stale = failing("cp f ../f; oak pull; cp ../f f;");
    assert_verdict(&stale, "engine-wrong", "failed_pull_moved_head_worktree_stale");
}

fn a_pull_must_update_the_files(oak: &Oak) {
    let row = first_row(oak, r#"'branch pull') cp f ../f; oak "$@"; cp ../f f; exit"#);
    assert_verdict(&row, "engine-wrong", "pull_left_worktree_stale:f");
    assert_eq!(row["engine_result"]["tree_digest"], row["git_result"]["tree_digest"]);
}

fn a_second_pull_must_change_nothing(oak: &Oak) {
    let row = first_row(oak, "'branch pull') [ -e ../pulled ] && echo again >>f; : >../pulled");
    assert_eq!(row["laws"]["idempotent"], false, "{row}");
}

fn a_failed_setup_is_no_verdict(oak: &Oak) {
    let row = first_row(oak, "'branch push') echo 'error: no' >&2; exit 6");
    assert_verdict(&row, "harness-error", "setup_failed:push: no");
}

fn importing_each_main_alone(oak: &Oak) {
    let args = ["--groups", "field", "--only", "*mode*"];
    // The commit that links many mains has no files.
    let alone = run_with(oak, r#"'publisher push') [ -n "$(ls)" ] || exit 1"#, "oak", &args);
    let mut clones =
        alone.iter().map(|row| &row["engine_steps"][0]["ms"]).filter_map(Value::as_f64);
    assert!(clones.any(|ms| ms > 0.0));
    let results = |rows: &[Value]| {
        let fields =
            |row: &Value| ["class", "reasons", "laws", "engine_result"].map(|f| row[f].clone());
        Vec::from_iter(rows.iter().map(fields))
    };
    assert_eq!(results(&alone), results(&oak.run("oak", &args)));
}

fn a_dead_server_costs_one_row(oak: &Oak) {
    let once = oak.path("once");
    let arms = format!(
        r#"*' serve') echo $$ >"$HOME/pid" ;; 'branch fetch') mkdir '{}' && kill -9 "$(cat "$HOME/pid")""#,
        once.display()
    );
    let rows = run_with(oak, &arms, "oak", &oak.scenario(APART));
    assert_verdict(&rows[0], "engine-wrong", "engine_error:fetch: ");
    assert_verdict(&rows[1], "equal-to-git", "");
}

fn what_is_acknowledged_must_be_kept(oak: &Oak) {
    for (lie, case, reason) in [
        ("'rival merge') exit", "hosted/concurrent-merges/overtaken", "acknowledged_merge_lost"),
        ("'second push') exit", "hosted/push-during-merge/push-first", "acknowledged_push_lost"),
    ] {
        let rows = run_with(oak, lie, "oak-hosted", &["--groups", "hosted", "--only", case]);
        assert_verdict(&rows[0], "engine-wrong", reason);
    }
}
