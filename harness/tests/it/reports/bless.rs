use mergeproof::internals::report::known_bugs::KnownBugs;
use mergeproof::internals::report::summary::Allowed;
use serde_json::{Value, json};

use super::runs::{Folder, bug, equal, with, wrong};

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
fn a_draft_explains_its_own_rows_and_no_others() {
    let folder = Folder::new();
    folder.bugs(&[]);
    let rows = [wrong("e@1", "x", &["lost_change:a.c"]), wrong("e@1", "y", &["lost_change:b"])];
    let first = blessed(&folder, &rows);
    assert_eq!(first[0]["reason_patterns"], json!([r"^lost_change:a\.c$", "^lost_change:b$"]));
    let known = KnownBugs::load(&folder.path("known_bugs.json")).unwrap();
    assert!(!folder.summary(&rows, &known).failed(Allowed { known_bugs: true, undecided: false }));

    let others = [wrong("e@1", "z", &["lost_change:b"]), wrong("e@2", "x", &["lost_change:abc"])];
    assert_eq!(folder.summary(&others, &known).total.engine_wrong_unmapped_rows.len(), 2);
    let second = blessed(&folder, &others);
    assert_eq!((&second[0], &second[1]["id"]), (&first[0], &json!("e-lost-change-2")));
}

#[test]
fn a_row_with_two_known_bugs_gets_an_entry_of_its_own() {
    let folder = Folder::new();
    folder.bugs(&[bug("one", "^a$"), bug("two", "^b$")]);
    let bugs = blessed(&folder, &[wrong("e@1", "x", &["a", "b"])]);
    assert_eq!(bugs[0]["reason_patterns"], json!(["^a$"]));
    assert_eq!(bugs[2]["title"], "Draft: Known bugs in one merge: one and two");
    assert_eq!(bugs[2]["scenarios"], json!(["x"]));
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
