use std::io::Write;

use mergeproof::internals::report::known_bugs::KnownBugs;
use mergeproof::internals::report::read::{ROW_LIMIT, each_record, reopen};
use mergeproof::internals::report::summary::Summary;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::runs::{Folder, equal, row, with, wrong};

#[test]
fn a_bad_row_is_named_by_file_and_line() {
    let folder = Folder::new();
    let good = equal("e@1", "x");
    for (bad, cause) in [
        (row("e@1", "y", "fine", &[]).to_string(), r#"unknown class "fine""#),
        (row("e@1", "y", "oak-wrong", &[]).to_string(), r#"unknown class "oak-wrong""#),
        (with(good.clone(), "merge_suite_schema_version", 3).to_string(), "1 to 2, not 3"),
        (with(equal("e@1", "y"), "repro", 7).to_string(), "expected a string"),
        (good.to_string()[..40].to_owned(), "cut short"),
        ("{\"x\":".to_owned() + &"[".repeat(100_000), "cut short"),
        ("[".to_owned(), "one whole JSON object on each line"),
    ] {
        folder.write("run.jsonl", format!("{good}\n\n{bad}\n"));
        folder.run("report run.jsonl --html page.html").exits(2).says("run.jsonl:3: ").says(cause);
        assert!(!folder.path("page.html").exists());
    }
}

#[test]
fn an_empty_run_and_an_endless_row_are_refused() {
    let folder = Folder::new();
    folder.write("empty.jsonl", "\n");
    folder.run("report empty.jsonl").exits(2).says("empty.jsonl: no rows");
    std::fs::File::create(folder.path("big.jsonl")).unwrap().set_len(ROW_LIMIT * 100).unwrap();
    folder.run("report big.jsonl").exits(2).says("big.jsonl:1: a row is at most 64 MiB");
}

#[test]
fn resuming_changes_no_file_that_it_refuses() {
    let folder = Folder::new();
    let torn = format!("{}\n{{\"merge", equal("e@1", "x"));
    assert!(reopen(&folder.write("run", &torn), |record| Err(record.refuse("not ours"))).is_err());
    assert_eq!(folder.read("run"), torn);
    assert!(reopen(&folder.write("notes", "my notes"), |_| Ok(())).is_err());
    assert_eq!(folder.read("notes"), "my notes");
}

proptest! {
    #![proptest_config(Config {
        cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default()
    })]

    #[test]
    fn line_ends_marks_and_blank_lines_change_nothing(
        names in prop::collection::vec("\\PC{0,8}", 1..4),
        start in "\u{feff}?(\r?\n){0,2}",
        between in "([ \t]?\r?\n){1,3}\u{feff}?",
        end in "(\r?\n){0,2}",
    ) {
        let folder = Folder::new();
        let known = KnownBugs::default();
        let rows: Vec<_> = names.iter().map(|name| wrong("e@1", name, &[name])).collect();
        let lines: Vec<_> = rows.iter().map(ToString::to_string).collect();
        let messy = folder.write("messy", [start, lines.join(&between), end].concat());
        let messy = Summary::of_run(&messy, &known).unwrap();
        prop_assert_eq!(messy.to_string(), folder.summary(&rows, &known).to_string());
    }

    #[test]
    fn a_run_cut_anywhere_resumes_after_its_whole_rows(cut: prop::sample::Index) {
        let folder = Folder::new();
        let rows = ["é-one", "é-two", "é-three"].map(|name| equal("e@1", name));
        let whole = std::fs::read(folder.rows("whole", &rows)).unwrap();
        let run = folder.write("run", &whole[..cut.index(whole.len() + 1)]);
        let mut done = 0;
        let mut file = reopen(&run, |_| { done += 1; Ok(()) }).unwrap();
        rows[done..].iter().for_each(|row| writeln!(file, "{row}").unwrap());
        prop_assert_eq!(folder.read("run"), folder.read("whole"));
        each_record(&[run], |record| record.row().map(drop)).unwrap();
    }
}
