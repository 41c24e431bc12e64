//! The same few accidents and everyday edits in many guises.

use mergeproof_core::{Mode, ObjectId};

use super::history::*;

const HOUR: i64 = 60 * 60;
const OWN_EDIT: &str = "count_request();\n";

type Encode = fn(&str) -> Vec<u8>;
type Files<'a> = &'a [(&'a str, &'a str)];

/// Commits an hour apart, a month after the first. Newest first.
fn landed(h: &History, commits: &[Files]) -> Vec<ObjectId> {
    let mut ids = vec![h.commit(&[], "Start", commits[0])];
    h.wait(30 * DAY);
    for files in &commits[1..] {
        h.wait(HOUR);
        ids.insert(0, h.commit(&[ids[0]], "Mend a defect", files));
    }
    ids
}

#[test]
fn any_kind_of_hunk_counts_beside_the_branchs_own_edit() {
    for (old, new) in [
        ("", "if (!slot) return;\n"),
        ("log(password);\n", ""),
        ("-- old comment\n++ i;\n", "-- new comment\n++ j;\n"),
        ("a();\x0c\rb();\n", "a();\x0c\rc();\n"),
        ("名前 = 一\n", "名前 = 二\n"),
        ("if (a < b)\n", "if (a <= b)\n"),
        ("lock();\n", "lock();\nlock();\n"),
        ("", "open_3();\n"),
        ("if (ok) {\n  save();\n}\nsend();\n", "if (ok) {\n  save();\n  send();\n}\n"),
        ("split(\" \");\n", "split(\"\");\n"),
    ] {
        let h = History::new();
        let ids = landed(&h, &[&[(POOL, &around(old))], &[(POOL, &around(new))]]);
        let head = h.stale(ids[0], &[(POOL, &(around(old) + OWN_EDIT))]);
        let done = h.guard(ids[0], head);
        assert_eq!(done.code, Some(1), "{old:?} to {new:?}: {}", done.stdout);
        done.blocks(&ids[..1]);
    }
}

#[test]
fn the_last_line_counts_without_its_newline() {
    let h = History::new();
    let file = |last: &str| around("") + last;
    let ids = landed(&h, &[&[(POOL, &file("limit = 1"))], &[(POOL, &file("limit = 2"))]]);
    let head = h.stale(ids[0], &[(POOL, &(OWN_EDIT.to_owned() + &file("limit = 1")))]);
    h.guard(ids[0], head).blocks(&ids[..1]);
}

#[test]
fn any_path_counts() {
    for path in ["a\"b.c", "a\\b.c", "a\tb.c", "-rf", ":(top)a", "*.c", " a ", "a => b"] {
        let h = History::new();
        let ids = landed(&h, &[&[(path, BUG)], &[(path, FIX)]]);
        h.guard(ids[0], h.stale(ids[0], &[(path, BUG)])).blocks(&ids[..1]);
    }
}

#[test]
fn a_fix_counts_under_many_later_commits_to_its_file() {
    let h = History::new();
    let (_, fix) = h.fixed();
    let (mut main, mut options) = (fix, String::new());
    for option in 0..200 {
        h.wait(HOUR);
        options += &format!("option_{option}();\n");
        main = h.commit(&[main], "Add an option", &[(POOL, &(around(FIX) + &options))]);
    }
    h.guard(main, h.stale(main, &[(POOL, &(around(BUG) + &options))])).blocks(&[fix]);
}

#[test]
fn a_fix_is_followed_through_renames_and_reformatting() {
    let (bug, fix) = (&around(BUG)[..], &around(FIX)[..]);
    let h = History::new();
    let renames: [Files; 2] = [&[("a/x", GONE), ("b/x", fix)], &[("b/x", GONE), ("c/y", fix)]];
    let ids = landed(&h, &[&[("a/x", bug)], &[("a/x", fix)], renames[0], renames[1]]);
    h.guard(ids[0], h.stale(ids[0], &[("c/y", bug)])).blocks(&ids[2..3]);

    let indented = |text: &str| text.replace('\n', "\n\t");
    let ids = landed(&h, &[&[(POOL, bug)], &[(POOL, fix)], &[(POOL, &indented(fix))]]);
    h.guard(ids[0], h.stale(ids[0], &[(POOL, &indented(bug))])).blocks(&ids[1..2]);
}

#[test]
fn a_fix_is_followed_into_a_file_that_was_there_before() {
    let h = History::new();
    let rest: String = (0..40).map(|n| format!("rest_{n}();\n")).collect();
    let grown = |middle| rest.clone() + &around(middle);
    let moved: Files = &[(POOL, "pool();\n"), ("grow.c", &grown(FIX))];
    let start: Files = &[(POOL, &around(BUG)), ("grow.c", &rest)];
    let ids = landed(&h, &[start, &[(POOL, &around(FIX))], moved]);
    h.guard(ids[0], h.stale(ids[0], &[("grow.c", &grown(BUG))])).blocks(&ids[1..2]);
}

#[test]
fn a_stale_commit_counts_anywhere_in_the_branch_unless_it_is_mended_there() {
    let h = History::new();
    let (_, fix) = h.fixed();
    let stale = h.go_on(h.commit(&[h.stale(fix, &[])], "wip", &[(POOL, &around(BUG))]), 2);
    h.guard(h.commit(&[fix], "Other", &[("other", "a\n")]), stale).blocks(&[fix]);
    h.guard(fix, h.commit(&[stale], "wip", &[(POOL, &around(FIX))])).passes_with_notes(0);
}

#[test]
fn everyday_edits_of_fresh_code_are_nothing() {
    let moved_down = around("") + FIX;
    for edited in [
        around(&FIX.replace("bytes", "size")),
        around(&FIX.replace(", ", ",\n    ")),
        around(&format!("if (count) {{\n{}}}\n", FIX.replace('\n', "\n  "))),
        around("slot = checked_calloc(count, width);\n"),
        moved_down,
    ] {
        let h = History::new();
        for before in [BUG, ""] {
            let ids = landed(&h, &[&[(POOL, &around(before))], &[(POOL, &around(FIX))]]);
            h.guard(ids[0], h.stale(ids[0], &[(POOL, &edited)])).passes_with_notes(0);
        }
    }
}

#[test]
fn a_fresh_file_may_be_moved_split_or_folded_into_another() {
    let h = History::new();
    let fresh = [BUG, FIX].concat();
    let ids = landed(&h, &[&[(POOL, &around(""))], &[("auth.c", &fresh)]]);
    for files in [
        &[("auth.c", GONE), ("lib/login.c", &fresh[..])][..],
        &[("auth.c", GONE), ("a.c", BUG), ("b.c", FIX)],
        &[("auth.c", GONE), (POOL, &around(&fresh))],
    ] {
        h.guard(ids[0], h.stale(ids[0], files)).passes_with_notes(0);
    }
}

#[test]
fn the_same_fix_on_both_sides_and_crossed_merges_are_nothing() {
    let h = History::new();
    let (root, fix) = h.fixed();
    let other = h.stale(root, &[]);
    let picked = h.commit(&[other], "Check for overflow", &[(POOL, &around(FIX))]);
    h.guard(fix, picked).passes_with_notes(0);
    h.guard(fix, h.commit(&[picked, fix], "Merge", &[])).passes_with_notes(0);

    let main = h.commit(&[fix, other], "Merge", &[OTHER_WORK]);
    let topic = h.commit(&[other, fix], "Merge", &[(POOL, &around(FIX))]);
    h.guard(main, h.go_on(topic, 1)).passes_with_notes(0);
}

#[test]
fn a_fix_counts_when_a_pull_left_it_on_the_second_parent() {
    let h = History::new();
    let (root, fix) = h.fixed();
    let main = h.commit(&[h.go_on(root, 1), fix], "Merge", &[(POOL, &around(FIX))]);
    h.guard(main, h.stale(fix, &[(POOL, &around(BUG))])).blocks(&[fix]);
}

#[test]
fn a_whole_stale_tree_blocks_whatever_its_subject_says() {
    let h = History::new();
    let old: Files = &[("a.c", BUG), ("b.c", BUG)];
    let ids = landed(&h, &[old, &[("a.c", FIX)], &[("b.c", FIX)]]);
    h.guard(ids[0], h.commit(&[ids[0]], "Clean up", old)).exits(1);
    h.guard(ids[0], h.commit(&[ids[0]], "Clean up", &old[..1])).passes_with_notes(1);
}

#[test]
fn a_hunk_counts_in_utf16_between_carriage_returns_and_within_one_long_line() {
    let utf16 =
        |text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let forms: [(Encode, u32); 3] = [
        (utf16, 9),
        (|text| text.replace('\n', "\r").into(), 9),
        (|text| text.replace('\n', "").into(), 1),
    ];
    for (form, line) in forms {
        let h = History::new();
        let commit = |parents: &[ObjectId], text: String| {
            let entry = h.repo.store().write_entry(Mode::File, &form(&text)).unwrap();
            h.commit_entries(parents, "Work", &[(POOL.as_bytes(), Some(entry))])
        };
        let fix = commit(&[commit(&[], around(BUG))], around(FIX));
        let finding = h.guard(fix, commit(&[fix], around(BUG) + OWN_EDIT)).blocks(&[fix]);
        assert_eq!(finding["lines"][0][0], line);
    }
}
