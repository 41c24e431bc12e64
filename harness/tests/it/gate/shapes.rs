//! What blocks, what is a note and what is nothing.

use mergeproof_core::{Entry, HashKind, Mode};
use mergeproof_gate::undone_work;
use serde_json::json;

use super::history::*;

#[test]
fn a_squash_that_carries_three_stale_files_is_three_findings() {
    let h = History::new();
    let all = |text| ["adm.c", "adm.h", "kernel.hip"].map(|path| (path, text));
    let root = h.commit(&[], "Start", &all(BUG));
    let fix = h.commit(&[root], "perf(hip): pass buffers by pointer (#101)", &all(FIX));
    let files = [&all(BUG)[..], &[OTHER_WORK]].concat();
    let head = h.commit(&[fix], "perf(cuda): route reads through the cache (#102)", &files);
    let findings = h.guard(fix, head).exits(1).findings();
    assert_eq!(findings.len(), 3);
    for finding in findings {
        assert_eq!(finding["blocking"], true);
        assert_eq!(finding["detectors"], json!(["rewind", "reverse-hunk"]));
        assert_eq!(finding["commits"][0]["age_seconds"], 47);
    }
}

#[test]
fn the_library_sees_the_same_in_objects_that_are_only_in_memory() {
    let h = History::new();
    let (root, fix) = h.fixed();
    let (head, store) = (h.stale(root, &[]), h.repo.store());
    let findings = undone_work(store, fix, head, store.commit(head).unwrap().tree).unwrap();
    assert!(findings[0].blocking && findings[0].undoes == [fix.to_string()]);
}

#[test]
fn sha256_repositories_are_merged_and_searched() {
    let h = History::hashed(HashKind::Sha256);
    let (_, fix) = h.fixed();
    h.guard(h.go_on(fix, 1), h.stale(fix, &[(POOL, &around(BUG))])).blocks(&[fix]);
}

#[test]
fn entries_without_lines_count() {
    let h = History::new();
    let gitlink =
        |digit: &str| Entry { mode: Mode::Gitlink, id: digit.repeat(40).parse().unwrap() };
    for (old, new) in [
        (Some(h.entry(Mode::File, BUG)), Some(h.entry(Mode::Executable, BUG))),
        (Some(h.entry(Mode::File, "a")), Some(h.entry(Mode::Symlink, "b"))),
        (Some(h.entry(Mode::File, "\0a")), Some(h.entry(Mode::File, "\0b"))),
        (Some(gitlink("1")), Some(gitlink("2"))),
        (None, Some(h.entry(Mode::File, ""))),
        (None, Some(gitlink("2"))),
        (Some(h.entry(Mode::File, BUG)), None),
    ] {
        let path = &b"dir\xff/\xfe"[..];
        let root = h.commit_entries(&[], "Start", &[(path, old)]);
        let fix = h.commit_entries(&[root], "Mend it", &[(path, new)]);
        let head = h.commit_entries(&[h.stale(fix, &[])], "More", &[(path, old)]);
        assert_eq!(h.guard(fix, head).blocks(&[fix])["path"], r#""dir\377/\376""#);
    }
}

#[test]
fn a_lost_executable_bit_counts_beside_an_edit() {
    let h = History::new();
    let root = h.commit(&[], "Start", &[(POOL, BUG)]);
    let executable = Some(h.entry(Mode::Executable, BUG));
    let fix = h.commit_entries(&[root], "Let it run", &[(POOL.as_bytes(), executable)]);
    h.guard(fix, h.stale(fix, &[(POOL, &around(BUG))])).blocks(&[fix]);
}

#[test]
fn a_deleted_file_that_comes_back_edited_blocks() {
    let h = History::new();
    let (_, fix) = h.fixed();
    let deletion = h.commit(&[fix], "Retire it", &[(POOL, GONE)]);
    let head = h.stale(deletion, &[(POOL, &(around(FIX) + "count();\n"))]);
    h.guard(deletion, head).blocks(&[deletion]);
}

#[test]
fn stacked_edits_of_one_line_are_all_named() {
    let h = History::new();
    let file = |limit: u32| around(&format!("limit = {limit}\n"));
    let mut ids = vec![h.commit(&[], "Start", &[(POOL, &file(1))])];
    for limit in 2..5 {
        ids.insert(0, h.commit(&[ids[0]], "Raise it", &[(POOL, &file(limit))]));
    }
    let head = h.stale(ids[0], &[(POOL, &(file(1) + "count();\n"))]);
    assert_eq!(h.guard(ids[0], head).blocks(&ids[..3])["lines"], json!([[9, 9]]));
    h.guard(ids[0], h.stale(ids[0], &[(POOL, &file(5))])).passes_with_notes(0);
}

#[test]
fn a_stale_hunk_blocks_when_respaced_renamed_or_beside_new_lines() {
    let h = History::new();
    let (_, fix) = h.fixed();
    let respaced = around(BUG).replace(" = ", "=").replace('\n', "\r\n\t");
    let adjoining = around(&format!("{BUG}count();\n"));
    for files in [
        &[(POOL, &respaced[..])][..],
        &[(POOL, &adjoining)],
        &[(POOL, GONE), ("lib/slots.c", &around(BUG))],
    ] {
        h.guard(fix, h.stale(fix, files)).blocks(&[fix]);
    }
}

#[test]
fn one_line_of_a_longer_hunk_counts() {
    let h = History::new();
    let (_, fix) = h.fixed();
    let half = around(&FIX.replace("calloc(1, bytes)", "malloc(bytes)"));
    h.guard(fix, h.stale(fix, &[(POOL, &half)])).blocks(&[fix]);
}

#[test]
fn an_indentation_fix_counts() {
    let h = History::new();
    let file = |indent: &str| around(&format!("if ok:\n  check()\n{indent}commit()\n"));
    let root = h.commit(&[], "Start", &[("a.py", &file(""))]);
    let fix = h.commit(&[root], "Only when it is ok", &[("a.py", &file("  "))]);
    h.guard(fix, h.stale(fix, &[("a.py", &(file("") + "count()\n"))])).blocks(&[fix]);
}

#[test]
fn a_fix_is_followed_into_the_file_that_was_split_off() {
    let h = History::new();
    let rest: String = (0..40).map(|n| format!("rest_{n}();\n")).collect();
    let root = h.commit(&[], "Start", &[(POOL, &(around(BUG) + &rest))]);
    let fix = h.commit(&[root], "Check for overflow", &[(POOL, &(around(FIX) + &rest))]);
    let split = h.commit(&[fix], "Split it", &[(POOL, &rest), ("grow.c", &around(FIX))]);
    h.guard(split, h.stale(split, &[("grow.c", &around(BUG))])).blocks(&[fix]);
}

#[test]
fn work_that_a_merge_landed_is_credited_to_its_commit() {
    let h = History::new();
    let (root, fix) = h.fixed();
    let merge = h.commit(&[h.go_on(root, 1), h.go_on(fix, 1)], "Merge", &[(POOL, &around(FIX))]);
    let finding = h.guard(merge, h.stale(merge, &[(POOL, &around(BUG))])).blocks(&[fix]);
    assert_eq!(finding["commits"][0]["landed_by"], merge.to_string());
}

#[test]
fn rewriting_fresh_lines_is_no_revert_even_if_one_old_line_returns() {
    let h = History::new();
    let header =
        |word: &str, count| (0..count).map(|n| format!("// {word} {n}\n")).collect::<String>();
    let root = h.commit(&[], "Start", &[(POOL, &around(&header("terse", 3)))]);
    let main = h.commit(&[root], "Explain", &[(POOL, &around(&header("wordy", 7)))]);
    let rewritten = around(&(header("terse", 1) + &header("clear", 5)));
    h.guard(main, h.stale(main, &[(POOL, &rewritten)])).passes_with_notes(0);
}

#[test]
fn taking_out_conflict_markers_is_no_revert() {
    let h = History::new();
    let (_, fix) = h.fixed();
    let conflicted = around(&format!("<<<<<<< HEAD\n{FIX}=======\nother();\n>>>>>>> topic\n"));
    let main = h.commit(&[fix], "Oops", &[(POOL, &conflicted)]);
    h.guard(main, h.stale(main, &[(POOL, &around(FIX))])).passes_with_notes(0);
}

#[test]
fn a_line_that_diffs_align_differently_is_neither_dropped_nor_resurrected() {
    let h = History::new();
    let class = |name: &str| format!("class {name}(TestCase):\n  def set_up(self):\n    pass\n");
    let root = h.commit(&[], "Start", &[("a.py", "import a\n")]);
    let main = h.commit(&[root], "Test it", &[("a.py", &class("Executor"))]);
    let probe = h.commit(&[main], "Probe", &[("a.py", &(class("Probe") + &class("Executor")))]);
    let head = h.commit(&[probe, h.stale(main, &[])], "Merge", &[OTHER_WORK]);
    h.guard(main, head).passes_with_notes(0);
}

#[test]
fn losing_a_setting_and_its_changelog_fragment_blocks() {
    let h = History::new();
    let (_, fix) = h.fixed();

    let files = [("tox.ini", "[tox]\nignore_outcome = true\n"), ("changes/tox.md", "No data\n")];
    let start = h.commit(&[fix], "Add tox", &[("tox.ini", "[tox]\n")]);
    let main = h.commit(&[start], "Tolerate missing coverage", &files);
    let files = [("tox.ini", "[tox]\n"), ("changes/tox.md", GONE), OTHER_WORK];
    let head = h.commit(&[main], "fix(ci): make gates fail closed", &files);
    assert_eq!(h.guard(main, head).exits(1).findings().len(), 2);
}

#[test]
fn removing_work_openly_or_long_after_is_a_note() {
    let h = History::new();
    let (_, fix) = h.fixed();
    let open = h.commit(&[fix], "Drop the overflow check", &[(POOL, &around(BUG))]);
    h.guard(fix, open).passes_with_notes(1);
    let later = h.go_on(fix, 40);
    h.guard(later, h.stale(later, &[(POOL, &around(BUG))])).passes_with_notes(1);
}

#[test]
fn the_history_window_counts_a_files_changes() {
    let h = History::new();
    let (_, fix) = h.fixed();
    let main = h.commit(&[fix], "Extend it", &[(POOL, &(around(FIX) + "more();\n"))]);
    let head = h.stale(main, &[(POOL, &(around(BUG) + "more();\n"))]);
    h.guard_with(main, head, &["--history-window=1"]).exits(0);
    h.guard_with(main, head, &["--history-window=2"]).exits(1);
}

#[test]
fn a_merge_that_keeps_the_branchs_side_drops_work_of_any_age() {
    let h = History::new();
    let (root, fix) = h.fixed();
    let main = h.go_on(fix, 40);
    let diary = h.repo.store().entry(h.repo.store().commit(main).unwrap().tree, b"diary").unwrap();
    let head = h.commit_entries(&[h.stale(root, &[]), main], "Merge main", &[(b"diary", diary)]);
    let finding = h.guard(main, head).blocks(&[fix]);
    assert_eq!(finding["detectors"], json!(["rewind", "reverse-hunk", "dropped", "resurrected"]));
}

#[test]
fn picking_one_side_of_a_conflict_blocks_and_combining_them_does_not() {
    let h = History::new();
    let file = |sources: &str| around(&format!("SOURCES = main.c {sources}\n"));
    let root = h.commit(&[], "Start", &[("Makefile", &file(""))]);
    let main = h.commit(&[root], "Build auth", &[("Makefile", &file("auth.c"))]);
    let topic = h.commit(&[root], "Build metrics", &[("Makefile", &file("metrics.c"))]);
    let resolved = |sources| h.commit(&[topic, main], "Merge", &[("Makefile", &file(sources))]);
    assert_eq!(
        h.guard(main, resolved("metrics.c")).blocks(&[main])["detectors"],
        json!(["dropped"])
    );
    h.guard(main, resolved("auth.c metrics.c")).passes_with_notes(0);
}

#[test]
fn picking_one_of_two_new_versions_is_a_note_and_one_of_two_fractions_is_not() {
    for (prefix, code) in [("tls 1.0.", 0), ("ratio 0.", 1)] {
        let h = History::new();
        let pin = |parents: &[_], last: u8| {
            h.commit(
                parents,
                &format!("Pin {last}"),
                &[("pins", &around(&format!("{prefix}{last}\n")))],
            )
        };
        let root = pin(&[], 1);
        let (main, topic) = (pin(&[root], 5), pin(&[root], 7));
        assert_eq!(
            h.guard(main, h.commit(&[topic, main], "Merge", &[])).exits(code).findings().len(),
            1
        );
    }
}

#[test]
fn a_conflict_in_one_file_hides_nothing_in_the_others() {
    let h = History::new();
    let (_, fix) = h.fixed();
    let main = h.commit(&[fix], "Count", &[("metrics.c", "int hits;\n")]);
    h.guard(main, h.stale(fix, &[(POOL, &around(BUG))]))
        .says("conflicts in metrics.c")
        .blocks(&[fix]);
}

#[test]
fn a_conflict_a_bad_ref_and_unrelated_histories_have_no_answer() {
    let h = History::new();
    let (root, fix) = h.fixed();
    h.guard(fix, h.stale(root, &[(POOL, &around("other();\n"))]))
        .exits(2)
        .says("conflicts in pool.c");
    h.guard(fix, h.commit(&[], "Alone", &[OTHER_WORK])).exits(2).says("no merge base");
    h.guard(fix, "1".repeat(40).parse().unwrap()).exits(2).says("names no commit");
    h.guard(fix, root).passes_with_notes(0);
}
