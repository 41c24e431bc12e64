use mergeproof::internals::report::known_bugs::KnownBugs;
use mergeproof::internals::report::summary::Allowed;
use serde_json::{Value, json};

use super::runs::{Folder, bug, equal, shaped, with, wrong};

fn blessed(folder: &Folder, rows: &[Value]) -> Value {
    folder.rows("run.jsonl", rows);
    folder.run("bless run.jsonl").exits(0);
    serde_json::from_str::<Value>(&folder.read("known_bugs.json")).unwrap()["bugs"].take()
}

#[test]
fn pins_follow_the_rows_that_ran_and_nothing_else_changes() {
    let folder = Folder::new();
    let pinned = |rows: [&str; 2]| {
        with(bug("it", "^a$"), "expected_rows", json!({ "e@1": ["fixed/A-B"], "e@2": rows }))
    };
    folder.bugs(&[pinned(["fixed/A-B", "skipped/A-B"])]);
    let rows = [equal("e@2", "fixed"), wrong("e@2", "new", &["a"]), equal("e@3", "skipped")];
    assert_eq!(blessed(&folder, &rows), json!([pinned(["new/A-B", "skipped/A-B"])]));
    folder.run("bless run.jsonl").exits(0).says("is up to date");
}

#[test]
fn a_draft_explains_its_kind_of_fault_in_its_shape_and_no_other() {
    let folder = Folder::new();
    folder.bugs(&[]);
    let bugs = blessed(
        &folder,
        &[
            shaped("x", &[("lost_change:edit:a", "odd_break edited_by_both")]),
            shaped("y", &[("lost_change:edit:b", "directory_renamed odd_break edited_by_both")]),
            shaped("z", &[("fabricated_content:content:c", "odd_break added_by_both")]),
            shaped("other", &[("lost_change:edit:a", "binary")]),
        ],
    );
    assert_eq!(bugs.as_array().unwrap().len(), 2);
    assert_eq!(bugs[0]["shapes"], json!(["odd_break"]));
    assert_eq!(
        bugs[0]["reason_patterns"],
        json!(["^fabricated_content:content:", "^lost_change:edit:"])
    );

    let known = KnownBugs::load(&folder.path("known_bugs.json")).unwrap();
    let is_green = |faults| {
        !folder
            .summary(&[shaped("unseen", faults)], &known)
            .failed(Allowed { known_bugs: true, undecided: false })
    };
    assert!(is_green(&[
        ("lost_change:edit:q", "odd_break renamed"),
        ("lost_change:edit:r", "binary")
    ]));
    assert!(!is_green(&[("lost_change:edit:q", "renamed")]));
    assert!(!is_green(&[("lost_change:file:q", "odd_break")]));
    assert!(!is_green(&[("lost_change:edit:q", "odd_break"), ("lost_change:edit:r", "")]));
}

#[test]
fn a_draft_of_rows_without_shapes_holds_for_their_scenarios() {
    let folder = Folder::new();
    folder.bugs(&[]);
    let bugs = blessed(&folder, &[wrong("e@1", "x", &["lost_change:edit:a"])]);
    assert_eq!((&bugs[0]["scenarios"], &bugs[0]["shapes"]), (&json!(["x"]), &Value::Null));
}

#[test]
fn a_fault_that_only_follows_another_is_drafted_as_the_same_cause() {
    let folder = Folder::new();
    folder.bugs(&[]);
    let faults =
        [("engine_error:no", "file_and_directory"), ("refusal_changed:file:b", "in_checkout")];
    let bugs = blessed(&folder, &[shaped("x", &faults)]);
    assert_eq!(bugs[1]["same_as"], bugs[0]["id"]);
    folder
        .run("report run.jsonl --known-bugs known_bugs.json")
        .exits(0)
        .says("1 distinct bug, known");
}

#[test]
fn a_new_file_holds_only_the_engines_of_the_run() {
    let bugs = blessed(&Folder::new(), &[equal("gix@0.91.0", "x")]);
    let bugs = bugs.as_array().unwrap();
    assert!(!bugs.is_empty() && bugs.iter().all(|bug| bug["engines"] == json!(["gix"])));
}

#[test]
fn drafts_can_be_declined_and_a_bad_run_changes_nothing() {
    let folder = Folder::new();
    folder.bugs(&[]);
    let before = folder.read("known_bugs.json");
    folder.rows("run.jsonl", &[wrong("e@1", "x", &["a"])]);
    folder.run("bless run.jsonl --no-drafts").exits(0);
    folder.write("bad.jsonl", "{");
    folder.run("bless run.jsonl bad.jsonl").exits(2).says("bad.jsonl:1");
    assert_eq!(folder.read("known_bugs.json"), before);
}
