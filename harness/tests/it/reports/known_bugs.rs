use mergeproof::internals::report::known_bugs::KnownBugs;
use mergeproof::internals::report::summary::Allowed;
use mergeproof::internals::report::tally::Status;
use mergeproof_core::Identity;
use serde_json::{Value, json};

use super::runs::{Folder, bug, equal, row, shaped, with, wrong};

fn mapped(known: &KnownBugs, row: Value) -> Option<&str> {
    known.matching(&serde_json::from_value(row).unwrap())
}

#[test]
fn a_row_maps_only_if_one_bug_explains_every_reason() {
    let known = Folder::new().bugs(&[bug("one", "^a:"), bug("two", "^b:")]);
    assert_eq!(mapped(&known, wrong("e@1", "x", &["a:1", "a:2"])), Some("one"));
    for unmapped in [
        wrong("e@1", "x", &["a:1", "c:1"]),
        wrong("e@1", "x", &["a:1", "b:1"]),
        wrong("e@1", "x", &[]),
        wrong("other@1", "x", &["a:1"]),
        row("e@1", "x", "harness-error", &["a:1"]),
    ] {
        assert_eq!(mapped(&known, unmapped.clone()), None, "{unmapped}");
    }
}

#[test]
fn a_row_that_was_stored_without_shapes_maps_by_its_pin() {
    let pinned = with(bug("it", "^a$"), "expected_rows", json!({ "e@2": ["x/A-B"] }));
    let known = Folder::new().bugs(&[with(pinned, "shapes", ["binary"])]);
    assert_eq!(mapped(&known, wrong("e@1", "x", &["a"])), Some("it"));
    assert_eq!(mapped(&known, wrong("e@1", "y", &["a"])), None);
    assert_eq!(mapped(&known, shaped("x", &[("a", "renamed")])), None);
}

#[test]
fn the_headline_counts_each_cause_once_and_only_bugs() {
    let folder = Folder::new();
    let chosen = with(bug("chosen", "^c$"), "standing", "deliberate");
    folder.bugs(&[bug("one", "^a$"), with(bug("again", "^b$"), "same_as", "one"), chosen]);
    folder.rows("run.jsonl", &["a", "b", "c"].map(|it| wrong("e@1", it, &[it])));
    let report = folder.run("report run.jsonl --known-bugs known_bugs.json").exits(0);
    assert!(
        report
            .says("1 distinct bug, known; 1 known upstream")
            .stdout
            .contains("This is deliberate.")
    );
}

#[test]
fn versions_scenarios_and_a_required_reason_narrow_a_bug() {
    let narrow = with(with(bug("it", "^[ab]$"), "since", "0.9"), "fixed_in", "0.100.0");
    let narrow = with(with(narrow, "scenarios", ["x", "y/*"]), "required_pattern", "a");
    let known = Folder::new().bugs(&[narrow]);
    let maps =
        |engine, scenario, reasons| mapped(&known, wrong(engine, scenario, reasons)).is_some();
    assert!(maps("e@0.9", "x", &["a"]) && maps("e@0.99.1", "y/z/1", &["a", "b"]));
    assert!(!maps("e@0.8", "x", &["a"]) && !maps("e@0.100.0", "x", &["a"]));
    assert!(!maps("e@0.9", "xy", &["a"]) && !maps("e@0.9", "x", &["b"]));
}

#[test]
fn the_built_in_bugs_of_oak_hide_no_other_fault() {
    let known = KnownBugs::embedded();
    for reasons in [
        &["committed_conflict_markers:text:f"][..],
        &["engine_error:panicked: index out of bounds"],
        &["engine_error:server returned 500", "failed_pull_left_worktree_dirty"],
        &["expectation_violated:clean"],
    ] {
        assert_eq!(mapped(&known, wrong("oak@0.102.1", "x", reasons)), None, "{reasons:?}");
    }
}

#[test]
fn a_status_compares_executed_rows_with_the_nearest_pins() {
    let folder = Folder::new();
    let pins = json!({ "e@1.9": ["p/A-B", "q/A-B"], "e@2.0": ["later/A-B"] });
    let known = folder.bugs(&[with(bug("it", "^a$"), "expected_rows", pins)]);
    let state = |rows: &[Value]| {
        let bug = folder.summary(rows, &known).total.known_bugs.remove("it").unwrap();
        (bug.status, bug.new_rows.join(" "), bug.vanished_rows.join(" "))
    };
    let is = |status, new: &str, vanished: &str| (status, new.to_owned(), vanished.to_owned());
    let shown = |scenario| wrong("e@1.9", scenario, &["a"]);
    assert_eq!(state(&[shown("p")]), is(Some(Status::AsPinned), "", ""));
    assert_eq!(
        state(&[shown("r"), equal("e@1.9", "p")]),
        is(Some(Status::Changed), "r/A-B", "p/A-B")
    );
    assert_eq!(state(&[equal("e@1.10", "q")]), is(Some(Status::NotReproduced), "", "q/A-B"));
    assert_eq!(state(&[equal("e@1.9", "r")]), is(None, "", ""));
    assert_eq!(state(&[row("e@1.9", "p", "harness-error", &[])]), is(None, "", ""));
    assert_eq!(known.pinned(&Identity::new("e", "1.9"), "q/A-B"), Some("it"));
    assert_eq!(known.pinned(&Identity::new("e", "1.10"), "q/A-B"), None);
}

#[test]
fn allowing_known_bugs_allows_nothing_else() {
    let folder = Folder::new();
    let known = folder.bugs(&[bug("it", "^a$")]);
    let failed = |row| {
        [false, true].map(|allow| {
            folder
                .summary(std::slice::from_ref(row), &known)
                .failed(Allowed { known_bugs: allow, undecided: false })
        })
    };
    let rows = [
        (row("e@1", "x", "engine-unsupported", &["gitlinks"]), [false, false]),
        (wrong("e@1", "x", &["a"]), [true, false]),
        (wrong("e@1", "x", &["b"]), [true, true]),
        (row("e@1", "x", "harness-error", &["a"]), [true, true]),
    ];
    rows.iter().for_each(|(row, expected)| assert_eq!(failed(row), *expected, "{row}"));
}

#[test]
fn a_summary_has_rates_over_measured_rows_and_names_what_was_not_executed() {
    let law = |scenario, value: Option<bool>| {
        with(equal("e@1", scenario), "laws", json!({ "symmetric": value }))
    };
    let hosted = with(row("f@2", "sync", "engine-unsupported", &["no /sync"]), "group", "hosted");
    let rows = [law("a", Some(true)), law("b", Some(false)), law("c", None), hosted];
    let summary = Folder::new().summary(&rows, &KnownBugs::default());
    let json = serde_json::to_value(&summary).unwrap();
    assert_eq!(json["laws"]["symmetric"], json!({ "true": 1, "measured": 2, "rate": 0.5 }));
    assert_eq!(json["engines"]["f@2"]["laws"]["symmetric"]["rate"], Value::Null);
    let named = json!([{ "row": "f@2 sync/A-B", "reasons": ["no /sync"] }]);
    assert_eq!(json["phase2_specs_not_executed"], named);
    assert!(summary.to_string().contains("50.0% (1/2)  not measured"), "{summary}");
}

#[test]
fn an_empty_file_has_no_bugs_and_a_broken_one_names_its_fault() {
    let folder = Folder::new();
    let load = |text: &str| KnownBugs::load(&folder.write("k.json", text));
    for empty in ["", "{}", "\u{feff}\r\n{\r\n}\r\n\r\n"] {
        assert!(load(empty).unwrap().bugs.is_empty());
    }
    let file = |bugs: &[Value]| format!("\n{}", json!({ "bugs": bugs }));
    for (text, cause) in [
        ("{\"format\": 9}".to_owned(), "k.json:1: this release reads formats 1 to 2, not 9"),
        (file(&[bug("a", "(")]), "k.json:2: regex parse error"),
        (file(&[with(bug("a", "x"), "scenario", "x")]), "k.json:2: unknown field `scenario`"),
        (file(&[bug("a", "x"), bug("a", "y")]), "bug a is there twice"),
        (file(&[with(bug("a", "x"), "shapes", ["moved"])]), r#""moved" is no trait; choose from"#),
        (file(&[with(bug("a", "x"), "same_as", "b")]), "bug a is the same as b, which is absent"),
        (file(&[with(bug("a", "x"), "fixed_in", "next")]), "where a version such as"),
        (file(&[with(bug("a", "x"), "expected_rows", json!({ "1.0": [] }))]), "NAME@VERSION"),
    ] {
        let error = load(&text).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
