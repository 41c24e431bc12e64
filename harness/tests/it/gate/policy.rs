//! What is routine, how far the search goes, and the bar.

use std::collections::BTreeSet;

use mergeproof_gate::{BAR, SIGNS, decide};

use super::history::*;
use crate::support::checkout;

#[test]
fn putting_back_what_an_accident_removed_is_a_note_and_losing_it_again_is_not() {
    let h = History::new();
    let (_, fix) = h.fixed();
    let loss = h.stale(fix, &[(POOL, &around(BUG))]);
    let repair = h.commit(&[loss], "Enforce the contract", &[(POOL, &around(FIX)), ("new", "a\n")]);
    h.guard(loss, repair).passes_with_notes(1);
    let again = h.commit(&[repair], "Log more", &[(POOL, &around(BUG)), ("log.c", "log();\n")]);
    h.guard(repair, again).blocks(&[repair]);
}

#[test]
fn replacing_lines_that_landed_after_the_change_was_written_is_reported() {
    let h = History::new();
    let (root, _) = h.fixed();
    h.wait(DAY);
    let work = h.commit(&[root], "Lock it", &[(POOL, &around(&format!("{BUG}lock(slot);\n")))]);
    // The work is no longer recent, and later changes to the file stay.
    let with = |line: &str, last: &str| around(&format!("{BUG}{line}\n")) + last;
    let mut main = h.go_on(work, 40);
    for last in ["one();\n", "one();\ntwo();\n"] {
        main = h.commit(&[main], "Extend it", &[(POOL, &with("lock(slot);", last))]);
    }
    let findings = |line| {
        let head = h.stale(main, &[(POOL, &with(line, "one();\ntwo();\n"))]);
        Vec::from_iter(h.guard(main, head).findings().iter().map(|it| it["detectors"].to_string()))
    };
    assert_eq!(findings("count(slot);"), [""; 0]);
    h.wait(-41 * DAY);
    assert_eq!(findings("count(slot);"), [r#"["overwritten"]"#]);
    assert_eq!(findings("count(lock(slot));"), [""; 0]);
}

#[test]
fn notes_that_each_release_consumes_may_go_in_a_release() {
    let h = History::new();
    let (mut tip, mut log) = (h.commit(&[], "Start", &[("LOG", "")]), String::new());
    for (round, topic) in ["sockets", "timers", "caches", "parsers"].iter().enumerate() {
        let (path, note) = (format!("pending/{topic}"), format!("Faster {topic} everywhere\n"));
        let work = h.commit(&[tip], "Tune it", &[(&path, &note), (topic, "tuned();\n")]);
        log += &format!("- {round}: {note}");
        tip = h.commit(&[work], "Ship", &[(&path, GONE), ("LOG", &log)]);
        if round > 1 {
            h.guard(work, tip).passes_with_notes(1);
            h.guard(work, h.stale(work, &[(&path, GONE)])).blocks(&[work]);
        }
    }
}

#[test]
fn a_word_that_only_starts_like_undoing_counts_for_nothing() {
    let h = History::new();
    let (_, fix) = h.fixed();
    let points = |subject| {
        let head = h.commit(&[fix], subject, &[(POOL, &around(BUG)), OTHER_WORK]);
        h.guard(fix, head).findings()[0]["decision"]["points"].as_i64().unwrap()
    };
    assert_eq!(points("Add a backend page"), points("Add a page"));
    assert!(points("Go back a page") < points("Add a page"));
}

#[test]
fn an_old_rewind_among_many_files_is_a_note_unless_strict() {
    let h = History::new();
    let (_, fix) = h.fixed();
    let main = h.go_on(fix, 900);
    let head = h.stale(main, &[(POOL, &around(BUG)), ("a", "a\n"), ("b", "b\n"), ("c", "c\n")]);
    h.guard(main, head).passes_with_notes(1);
    assert!(h.guard_with(main, head, &[]).stdout.contains("it is a note, with "));
    h.guard_with(main, head, &["--strict"]).exits(1);
    h.guard_with(main, head, &["--bar=-20"]).exits(1);
}

#[test]
fn a_limit_of_the_search_is_said_and_can_be_lifted() {
    let h = History::new();
    let (_, fix) = h.fixed();
    let main = h.go_on(fix, 3100);
    let head = h.commit(&[main], "Count", &[(POOL, &around(BUG))]);
    let text = h.guard_with(main, head, &[]).exits(0).stdout;
    assert!(text.contains("For 1 file, the search of old history stopped at the limit"), "{text}");
    h.guard_with(main, head, &["--history-window=5", "--format=json"]).passes_with_notes(1);
}

#[test]
fn a_finding_has_the_reasons_that_add_up_to_its_points() {
    let h = History::new();
    let (_, fix) = h.fixed();
    let finding = h.guard(fix, h.stale(fix, &[(POOL, &around(BUG))])).blocks(&[fix]);
    let reasons = finding["decision"]["reasons"].as_array().unwrap();
    assert!(reasons.iter().any(|reason| reason["sign"] == "stale-copy"));
    let sum: i64 = reasons.iter().map(|reason| reason["points"].as_i64().unwrap()).sum();
    assert_eq!(
        (&finding["decision"]["points"], &finding["signals"]["fit"]),
        (&sum.into(), &"snapshot".into())
    );
}

#[test]
fn the_manual_lists_each_sign_and_what_it_blocks_of_the_held_out_corpus() {
    let read = |path| std::fs::read_to_string(checkout().join(path)).unwrap();
    let manual = read("docs/gate-policy.md");
    for sign in SIGNS {
        assert!(manual.contains(&format!("| `{}` | {:+} |", sign.name, sign.points)), "{sign:?}");
    }
    let (repositories, counts) =
        (read("gate-corpus/repositories.tsv"), read("gate-corpus/counts.tsv"));
    let is_held_out = |name: &str| repositories.contains(&format!("\n{name}\theld-out\t"));
    let table = read("gate-corpus/signals.tsv");
    let mut reader = csv::ReaderBuilder::new().delimiter(b'\t').from_reader(table.as_bytes());
    let (columns, mut blocked) = (reader.headers().unwrap().clone(), BTreeSet::new());
    for row in reader.records().map(Result::unwrap).filter(|row| is_held_out(&row[0])) {
        if decide(&row.deserialize(Some(&columns)).unwrap(), BAR).blocks {
            blocked.insert([1, 0, 2].map(|at| row[at].to_owned()));
        }
    }
    let percent = |label: &str| {
        let rows = counts.lines().map(|line| Vec::from_iter(line.split('\t')));
        let rows = rows.filter(|row| is_held_out(row[0]) && row[1] == label);
        let all: f64 = rows.map(|row| row[2].parse::<f64>().unwrap()).sum();
        100.0 * blocked.iter().filter(|[own, ..]| own == label).count() as f64 / all
    };
    let row = format!(
        "| **{BAR}** | **{:.0}%** | **{:.1}%** |",
        percent("accident"),
        percent("ordinary")
    );
    assert!(manual.contains(&row), "{row}");
}
