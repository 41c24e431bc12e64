//! What excuses a revert, and how much of it.

use super::history::*;
use crate::support::finish;

#[test]
fn each_kind_of_declaration_excuses_and_a_template_does_not() {
    let h = History::new();
    let (_, fix) = h.fixed();
    let head = h.stale(fix, &[(POOL, &around(BUG))]);
    for (flag, text, code) in [
        ("--title", "revert: it was too slow", 0),
        ("--title", "Revert \"Check for overflow\"", 0),
        ("--body", "reverts: #101", 0),
        ("--body", &format!("This reverts commit {fix}."), 0),
        ("--body", "- intentional revert: it was too slow", 0),
        ("--title", "revert: <why>", 1),
        ("--title", "revert: #10", 1),
        ("--body", "reverts: #N", 1),
        ("--body", "reverts: #1010", 1),
        ("--body", "intentional revert: <reason>", 1),
    ] {
        assert_eq!(h.guard_with(fix, head, &[flag, text]).code, Some(code), "{text}");
    }
    h.guard_with(fix, head, &["--body=reverts: #101", "--ignore-declarations"]).exits(1);
}

#[test]
fn the_environment_and_files_stand_in_for_options() {
    let h = History::new();
    let (_, fix) = h.fixed();
    let head = h.stale(fix, &[(POOL, &around(BUG))]);
    let guard = || {
        let mut command = h.command(h.repo.path(), "guard");
        command.env("BASE_SHA", fix.to_string()).env("HEAD_SHA", head.to_string());
        command
    };
    let (report, body) = (h.folder().join("report.json"), h.folder().join("body.md"));
    finish(guard().env("PR_BODY", "").arg("--json").arg(&report)).exits(1);
    assert!(std::fs::read_to_string(report).unwrap().contains(&fix.to_string()));
    finish(guard().env("PR_TITLE", "revert: too slow")).exits(0);
    finish(guard().env("PR_BODY", "reverts: #101")).exits(0);
    std::fs::write(&body, "\u{feff}reverts: #101\r\n\r\n").unwrap();
    finish(guard().arg("--body-file").arg(body)).exits(0);
}

#[test]
fn a_named_revert_does_not_excuse_another_commit_to_the_same_file() {
    let h = History::new();
    let (_, fix) = h.fixed();
    let main = h.commit(&[fix], "Trace calls", &[(POOL, &(around(FIX) + "trace();\n"))]);
    let message = format!("Revert \"Trace calls\"\n\nThis reverts commit {main}.");
    h.guard(main, h.commit(&[main], &message, &[(POOL, &around(BUG))])).blocks(&[fix]);
    h.guard(main, h.commit(&[main], &message, &[(POOL, &around(FIX))])).passes_with_notes(0);
}

#[test]
fn a_commits_reason_covers_only_its_own_files() {
    let h = History::new();
    let (_, fix) = h.fixed();
    let declared = h.commit(&[fix], "revert: the colours", &[("style.css", "plain\n")]);
    h.guard(fix, h.stale(declared, &[(POOL, &around(BUG))])).blocks(&[fix]);
}

#[test]
fn reapplying_is_a_declaration() {
    let h = History::new();
    let (_, fix) = h.fixed();
    let revert = h.commit(&[fix], "Revert \"Check it\"", &[(POOL, &around(BUG))]);
    let head = h.commit(&[revert], "Reapply \"Check it\"", &[(POOL, &around(FIX)), OTHER_WORK]);
    h.guard(revert, head).passes_with_notes(0);
}

#[test]
fn exceptions_count_from_the_base_and_not_from_the_branch() {
    let h = History::new();
    let (_, fix) = h.fixed();
    for setting in ["ignore = ['*.c']".to_owned(), format!("may-undo = ['{fix}']")] {
        let config = (".mergeproof.toml", &format!("[guard]\n{setting}\n")[..]);
        h.guard(fix, h.stale(fix, &[(POOL, &around(BUG)), config])).blocks(&[fix]);
        let main = h.commit(&[fix], "Configure", &[config]);
        h.guard(main, h.stale(main, &[(POOL, &around(BUG))])).passes_with_notes(0);
    }
    let broken = h.commit(&[fix], "Configure", &[(".mergeproof.toml", "[guard]\nignored = 1\n")]);
    h.guard(broken, h.stale(broken, &[])).exits(2).says(".mergeproof.toml:2");
    let mended = (".mergeproof.toml", "[guard]\nignore = ['*.c']\n");
    h.guard(broken, h.stale(broken, &[mended])).passes_with_notes(0);
    h.guard(broken, h.stale(broken, &[mended, (POOL, &around(BUG))])).blocks(&[fix]);
}
