use serde_json::Value;

use super::runs::{Folder, equal, row, with, wrong};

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
        ],
    );
    let json: Value =
        serde_json::from_str(&folder.run("compare old new --json").exits(1).stdout).unwrap();
    let pairing = &json["engines"][0];
    assert_eq!(pairing["unchanged"], 2);
    for (kind, expected) in [
        ("regressions", &["broke/A-B", "harness-broke/A-B"][..]),
        ("fixes", &["fixed/A-B"]),
        ("changed_classes", &["dodged/A-B"]),
        ("changed_reasons", &["reworded/A-B"]),
        ("redefined", &["redefined/A-B"]),
        ("added", &["fresh/A-B"]),
        ("removed", &["gone/A-B"]),
    ] {
        let rows: Vec<_> = pairing[kind].as_array().unwrap().iter().map(|it| &it["row"]).collect();
        assert_eq!(rows, expected, "{kind}");
    }
    let text = folder.run("compare old new").exits(1).stdout;
    assert!(
        text.contains("Regressions: 2\n  broke/A-B  equal-to-git -> engine-wrong (a)\n"),
        "{text}"
    );
    folder.run("compare new new").exits(0);
}

#[test]
fn engines_pair_by_release_then_by_name() {
    let folder = Folder::new();
    folder.rows("old", &["e@9", "e@10", "gone@1"].map(|engine| equal(engine, "x")));
    folder.rows("new", &["e@9", "e@11", "fresh@1"].map(|engine| equal(engine, "x")));
    let text = folder.run("compare old new").exits(0).stdout;
    for pair in ["e@9 -> e@9:", "e@10 -> e@11:", "(none) -> fresh@1:", "gone@1 -> (none):"] {
        assert!(text.contains(pair), "{text}");
    }
    folder.rows("one", &[equal("e@1", "x")]);
    folder.rows("other", &[wrong("f@1", "x", &["a"])]);
    folder.run("compare one other").exits(1);
}
