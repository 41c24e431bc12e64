use serde_json::{Value, json};

use super::runs::{Folder, equal, row, with, wrong};

fn false_conflict(scenario: &str) -> Value {
    let valid = row("e@2", scenario, "differs-but-valid", &["engine_conflicts_where_git_clean"]);
    with(valid, "laws", json!({ "false_conflict": true }))
}

#[test]
fn each_step_back_can_be_allowed_by_itself() {
    let folder = Folder::new();
    let kept = equal("e@1", "kept");
    folder.rows("old", &[kept.clone(), equal("e@1", "x")]);
    let kinds = ["false-conflict", "unsupported", "missing"];
    let rows =
        [Some(false_conflict("x")), Some(row("e@2", "x", "engine-unsupported", &["a"])), None];
    for (kind, changed) in kinds.into_iter().zip(rows) {
        folder.rows("new", &Vec::from_iter(changed.into_iter().chain([equal("e@2", "kept")])));
        for allowed in kinds {
            folder
                .run(&format!("compare old new --allow {allowed}"))
                .exits((allowed != kind).into());
        }
    }
}

#[test]
fn a_conflict_that_was_there_is_no_regression_when_only_git_changed() {
    let folder = Folder::new();
    folder.rows("old", &[with(equal("e@2", "x"), "engine_result", json!({ "clean": false }))]);
    folder.rows("new", &[false_conflict("x")]);
    folder.run("compare old new").exits(0);
}

#[test]
fn each_change_is_of_one_kind() {
    let folder = Folder::new();
    let error =
        |engine, id| wrong(engine, "moved-ids", &[&format!("engine_error:no {id} in /tmp/{id}")]);
    folder.rows(
        "old",
        &[
            equal("e@1", "same"),
            error("e@1", "0123456789abcdef"),
            equal("e@1", "broke"),
            equal("e@1", "harness-broke"),
            wrong("e@1", "fixed", &["a"]),
            wrong("e@1", "dodged", &["a"]),
            wrong("e@1", "reworded", &["a"]),
            equal("e@1", "redefined"),
            equal("e@1", "gone"),
            equal("e@1", "timid"),
            wrong("e@1", "gave-up", &["a"]),
            row("e@1", "never-ran", "engine-unsupported", &["a"]),
        ],
    );
    folder.rows(
        "new",
        &[
            equal("e@2", "same"),
            error("e@2", "fedcba9876543210"),
            wrong("e@2", "broke", &["a"]),
            equal("e@2", "broke"),
            row("e@2", "harness-broke", "harness-error", &["a"]),
            row("e@2", "fixed", "differs-but-valid", &["b"]),
            row("e@2", "dodged", "engine-unsupported", &["b"]),
            wrong("e@2", "reworded", &["b"]),
            with(wrong("e@2", "redefined", &["a"]), "scenario_version", 2),
            wrong("e@2", "fresh", &["a"]),
            false_conflict("timid"),
            false_conflict("gave-up"),
        ],
    );
    let json: Value =
        serde_json::from_str(&folder.run("compare old new --json").exits(1).stdout).unwrap();
    let pairing = &json["engines"][0];
    assert_eq!(pairing["unchanged"], 2);
    for (kind, expected) in [
        (
            "regressions",
            &["broke/A-B", "harness-broke/A-B", "timid/A-B", "dodged/A-B", "gone/A-B"][..],
        ),
        ("fixes", &["fixed/A-B"]),
        ("changed_classes", &["gave-up/A-B"]),
        ("changed_reasons", &["reworded/A-B"]),
        ("redefined", &["redefined/A-B"]),
        ("added", &["fresh/A-B"]),
        ("removed", &["never-ran/A-B"]),
    ] {
        let rows: Vec<_> = pairing[kind].as_array().unwrap().iter().map(|it| &it["row"]).collect();
        assert_eq!(rows, expected, "{kind}");
    }
    let text = folder.run("compare old new").exits(1).stdout;
    assert!(
        text.contains("Regressions: 5\n  broke/A-B  equal-to-git -> engine-wrong (a)\n"),
        "{text}"
    );
    folder.run("compare new new").exits(0);
}

#[test]
fn engines_pair_by_release_then_by_name() {
    let folder = Folder::new();
    folder.rows("old", &["e@9", "e@10", "gone@1"].map(|engine| equal(engine, "x")));
    folder.rows("new", &["e@9", "e@11", "fresh@1"].map(|engine| equal(engine, "x")));
    folder.run("compare old new").exits(1);
    let text = folder.run("compare old new --allow missing").exits(0).stdout;
    for pair in ["e@9 -> e@9:", "e@10 -> e@11:", "(none) -> fresh@1:", "gone@1 -> (none):"] {
        assert!(text.contains(pair), "{text}");
    }
    folder.rows("one", &[equal("e@1", "x")]);
    folder.rows("other", &[wrong("f@1", "x", &["a"])]);
    folder.run("compare one other").exits(1);
}
