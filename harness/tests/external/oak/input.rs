//! What goes into Oak is the scenario, and what comes out is what Oak committed.

use std::fs;

use serde_json::json;

use super::{APART, NEW, OLD, Oak, Test, assert_verdict};

pub const TESTS: &[Test] = &[
    ("a_clean_merge_measures_every_law", &[OLD, NEW], a_clean_merge_measures_every_law),
    ("a_conflict_gives_the_committed_result", &[OLD, NEW], a_conflict_gives_the_committed_result),
    ("files_of_many_chunks_come_back_whole", &[OLD, NEW], files_of_many_chunks_come_back_whole),
    ("an_ignored_file_is_unsupported", &[OLD, NEW], an_ignored_file_is_unsupported),
    ("links_lead_no_write_outside", &[OLD, NEW], links_lead_no_write_outside),
    ("a_script_must_follow_its_graph", &[NEW], a_script_must_follow_its_graph),
    ("no_merge_route_is_no_pass", &[OLD], no_merge_route_is_no_pass),
];

fn engines(oak: &Oak) -> &'static [&'static str] {
    if oak.version == OLD { &["oak"] } else { &["oak", "oak-hosted"] }
}

fn a_clean_merge_measures_every_law(oak: &Oak) {
    for engine in engines(oak) {
        let row = &oak.run(engine, &oak.scenario(APART))[0];
        assert_verdict(row, "equal-to-git", "");
        assert_eq!(row["engine"]["name"], *engine);
        assert_eq!(row["engine"]["version"], oak.version);
        for law in ["no_lost_change", "symmetric", "idempotent", "prediction_agrees"] {
            assert_eq!(row["laws"][law], true, "{law}: {row}");
        }
    }
}

fn a_conflict_gives_the_committed_result(oak: &Oak) {
    let args = oak.scenario([
        r#"{ write = "f", lines = 3 }, { write = "gone", lines = 3 }"#,
        r#"{ change = "f", line = 2, text = "a" }"#,
        r#"{ change = "f", line = 2, text = "b" }, { delete = "gone" }"#,
    ]);
    for engine in engines(oak) {
        let row = &oak.run(engine, &args)[0];
        assert_verdict(row, "equal-to-git", "");
        assert_eq!(row["engine_result"]["conflicts"], json!({ "f": [] }));
        if *engine == "oak" && oak.version == NEW {
            assert_eq!(row["engine_result"]["conflict_worktree_stale_paths"], json!(["gone"]));
        }
    }
}

fn files_of_many_chunks_come_back_whole(oak: &Oak) {
    let args = oak.scenario([
        r#"{ write = "empty", text = "" }"#,
        r#"{ write = "ours", lines = 3 }"#,
        r#"{ write = "theirs", lines = 700000 }"#,
    ]);
    let only = [&args[..], &["--only", "*/A-B"]].concat();
    assert_verdict(&oak.run("oak", &only)[0], "equal-to-git", "");
}

fn an_ignored_file_is_unsupported(oak: &Oak) {
    let rows = oak.run(
        "oak",
        &oak.scenario([
            r#"{ write = ".gitignore", text = "*.log\n" }"#,
            r#"{ write = "kept.log", lines = 3 }, { write = "a", lines = 3 }"#,
            r#"{ write = "b", lines = 3 }"#,
        ]),
    );
    assert_verdict(&rows[0], "engine-unsupported", "does not store the scenario's tree: kept.log");
    assert_verdict(&rows[1], "equal-to-git", "");
}

fn links_lead_no_write_outside(oak: &Oak) {
    let outside = oak.path("outside");
    fs::create_dir(&outside).unwrap();
    fs::write(outside.join("file"), "kept").unwrap();
    let link = |name: &str, to: &str| {
        format!(r#"{{ symlink = "{name}", target = "{}{to}" }}"#, outside.display())
    };
    let (to_folder, to_file) = (link("d", ""), link("d", "/file"));
    let (keep, inside) = (r#"{ write = "keep", lines = 1 }"#, r#"{ write = "d/file", lines = 2 }"#);
    let (removed, plain) = (r#"{ delete = "d" }"#, r#"{ write = "d", lines = 2 }"#);
    let replace = |with: &str| format!("{removed}, {with}");
    for edits in [
        [keep, &to_folder, inside],
        [keep, &to_file, plain],
        [&to_folder, keep, &replace(inside)],
        [inside, keep, &replace(&to_folder)],
        [&to_file, keep, &replace(plain)],
        [inside, &replace(&to_folder), &replace(r#"{ write = "d/new", lines = 1 }"#)],
        [inside, &replace(&to_folder), r#"{ change = "d/file", line = 1, text = "b" }"#],
    ] {
        for row in oak.run("oak", &oak.scenario(edits)) {
            assert_ne!(row["class"], "harness-error", "{row}");
        }
        assert_eq!(fs::read_dir(&outside).unwrap().count(), 1, "{edits:?}");
        assert_eq!(fs::read_to_string(outside.join("file")).unwrap(), "kept", "{edits:?}");
    }
}

fn a_script_must_follow_its_graph(oak: &Oak) {
    let args = oak.scenario(APART);
    let script = r#""B"], one_way = true, script = { fork = "O", steps = [{ sync = "A" }] }"#;
    let text = fs::read_to_string(oak.path("case.toml")).unwrap().replace(r#""B"]"#, script);
    fs::write(oak.path("case.toml"), text).unwrap();
    assert_verdict(&oak.run("oak", &args)[0], "harness-error", "setup_failed:script: A does not");
}

fn no_merge_route_is_no_pass(oak: &Oak) {
    let rows = oak.run("oak-hosted", &["--groups", "hosted", "--summary", "summary.json"]);
    let summary = fs::read_to_string(oak.path("summary.json")).unwrap();
    for row in &rows {
        assert_verdict(row, "engine-unsupported", "no merge route");
        assert!(summary.contains(row["scenario"].as_str().unwrap()));
    }
}
