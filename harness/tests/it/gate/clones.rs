//! Clones as people have them: shallow, partial, oddly configured.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use super::history::*;
use crate::support::{Finished, finish, git};

fn guard_in(h: &History, folder: &Path) -> Finished {
    finish(h.command(folder, "guard").arg("--format=json"))
}

fn write_script(path: &Path, text: &str) {
    fs::write(path, format!("#!/bin/sh\n{text}\n")).unwrap();
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
}

/// Every file below `folder`, with a checksum.
fn listing(folder: &Path) -> String {
    finish(Command::new("find").arg(folder).args(["-type", "f", "-exec", "cksum", "{}", "+"]))
        .stdout
}

#[test]
fn no_setting_of_the_clone_matters_and_nothing_in_it_is_run_or_written() {
    let h = History::new();
    let (_, fix) = h.fixed();
    let main = h.commit(&[fix], "Extend it", &[(POOL, &(around(FIX) + "more();\n"))]);
    let attributes = (".gitattributes", "* merge=trap diff=trap filter=trap\n");
    let topic = h.stale(fix, &[(POOL, &around(BUG)), ("sub/a", "a\n"), attributes]);
    let clone = h.clone_with(main, topic, &[]);
    git(&clone, &["replace", &topic.to_string(), &fix.to_string()]);
    let trap = format!("touch {}/sprung", clone.display());
    for key in ["merge.trap.driver", "diff.trap.textconv", "filter.trap.clean", "diff.external"] {
        git(&clone, &["config", key, &trap]);
    }
    for (key, value) in [("color.ui", "always"), ("diff.relative", "true"), ("core.abbrev", "4")] {
        git(&clone, &["config", key, value]);
    }
    let before = listing(&clone);
    guard_in(&h, &clone.join("sub")).blocks(&[fix]);
    assert_eq!(listing(&clone), before);
}

#[test]
fn a_linked_work_tree_and_a_remote_of_another_name_are_found() {
    let h = History::new();
    let (_, fix) = h.fixed();
    let clone = h.clone_with(fix, h.stale(fix, &[(POOL, &around(BUG))]), &["--origin=hub"]);
    git(&clone, &["worktree", "add", "--detach", "../linked"]);
    guard_in(&h, &h.folder().join("linked")).blocks(&[fix]);
    guard_in(&h, h.repo.path()).exits(2).says("--base");
}

#[test]
fn a_shallow_clone_is_clean_only_if_it_holds_all_recent_work() {
    for (depth, code) in [("--depth=5", 2), ("--depth=40", 0)] {
        let h = History::new();
        let fork = h.go_on(h.fixed().1, 50);
        let clone =
            h.clone_with(h.go_on(fork, 1), h.stale(fork, &[]), &[depth, "--no-single-branch"]);
        guard_in(&h, &clone).exits(code);
    }
}

#[test]
fn a_shallow_clone_that_shows_the_loss_blocks() {
    let h = History::new();
    let root = h.commit(&[h.go_on(h.fixed().1, 3)], "Break it", &[(POOL, &around(BUG))]);
    let fix = h.commit(&[root], "Mend it", &[(POOL, &around(FIX))]);
    let topic = h.stale(fix, &[(POOL, &around(BUG))]);
    guard_in(&h, &h.clone_with(fix, topic, &["--depth=3", "--no-single-branch"])).blocks(&[fix]);
}

#[test]
fn a_partial_clone_that_lacks_what_is_needed_has_no_answer_and_fetches_nothing() {
    let h = History::new();
    let (_, fix) = h.fixed();
    let topic = h.stale(fix, &[(POOL, &(around(BUG) + "count();\n"))]);
    let clone = h.clone_with(fix, topic, &["--filter=blob:none"]);
    let before = listing(&clone);
    guard_in(&h, &clone).exits(2).says("--filter");
    assert_eq!(listing(&clone), before);
}

#[test]
fn an_old_git_has_no_answer() {
    let h = History::new();
    write_script(&h.folder().join("git"), "echo git version 2.37.1");
    finish(h.command(h.repo.path(), "guard").env("PATH", h.folder())).exits(2).says("2.38");
}

#[test]
fn the_restore_command_brings_the_work_back_and_keeps_the_branchs_own() {
    for (path, own) in [("it's [a] $(file)\n", ""), ("pages/[id].c", "count();\n")] {
        let h = History::new();
        let root = h.commit(&[], "Start", &[(path, &around(BUG))]);
        let fix = h.commit(&[root], "Mend it", &[(path, &around(FIX))]);
        let clone = h.clone_with(fix, h.stale(fix, &[(path, &(around(BUG) + own))]), &[]);
        let restore = guard_in(&h, &clone).blocks(&[fix])["restore"].as_str().unwrap().to_owned();
        finish(Command::new("bash").current_dir(&clone).args(["-c", &restore])).exits(0);
        assert_eq!(fs::read_to_string(clone.join(path)).unwrap(), around(FIX) + own);
    }
}

#[test]
fn the_restore_command_follows_a_move_a_respacing_and_a_rename() {
    let (bug, fix) = (&around(BUG)[..], &around(FIX)[..]);
    let rest: String = (0..40).map(|n| format!("rest_{n}();\n")).collect();
    let (whole_bug, whole_fix) = (&(rest.clone() + bug)[..], &(rest.clone() + fix)[..]);
    for (before, after, stale) in [
        (whole_bug, &[(POOL, whole_fix)][..], &[(POOL, &rest[..]), ("grow.c", bug)][..]),
        (bug, &[(POOL, fix)], &[(POOL, &bug.replace('\n', "\r\n"))]),
        (bug, &[(POOL, GONE), ("lib/a.c", bug)], &[(POOL, bug), ("lib/a.c", GONE)]),
    ] {
        let h = History::new();
        let main = h.commit(&[h.commit(&[], "Start", &[(POOL, before)])], "Mend it", after);
        let clone = h.clone_with(main, h.stale(main, stale), &[]);
        let restore = guard_in(&h, &clone).blocks(&[main])["restore"].as_str().unwrap().to_owned();
        finish(Command::new("bash").current_dir(&clone).args(["-c", &restore])).exits(0);
        git(&clone, &["-c", "user.name=a", "-c", "user.email=a@a", "commit", "-am", "Restore"]);
        guard_in(&h, &clone).passes_with_notes(0);
    }
}

#[test]
fn a_restore_command_that_will_conflict_says_so() {
    let h = History::new();
    let (_, fix) = h.fixed();
    let edited = around(&format!("{BUG}count();\n"));
    let clone = h.clone_with(fix, h.stale(fix, &[(POOL, &edited)]), &[]);
    let finding = guard_in(&h, &clone).blocks(&[fix]);
    assert_eq!(finding["restoring"], "conflicts");
    finish(
        Command::new("bash").current_dir(&clone).args(["-c", finding["restore"].as_str().unwrap()]),
    )
    .exits(1);
    assert_eq!(git(&clone, &["status", "--short"]), "UU pool.c");
}

#[test]
fn a_partial_clone_has_an_answer_if_it_may_fetch() {
    let h = History::new();
    let (_, fix) = h.fixed();
    let main = h.commit(&[fix], "Extend it", &[(POOL, &(around(FIX) + "more();\n"))]);
    let clone = h.clone_with(main, h.stale(fix, &[(POOL, &around(BUG))]), &["--filter=blob:none"]);
    guard_in(&h, &clone).exits(2).says("--fetch");
    finish(h.command(&clone, "guard").args(["--format=json", "--fetch"])).blocks(&[fix]);
}

#[test]
fn the_clones_own_setting_for_directory_renames_counts() {
    let h = History::new();
    let root = h.commit(&[], "Start", &[("old/a", BUG)]);
    let main = h.commit(&[root], "Move it", &[("old/a", GONE), ("new/a", BUG)]);
    let clone = h.clone_with(main, h.commit(&[root], "Add", &[("old/b", FIX)]), &[]);
    guard_in(&h, &clone).exits(2).says("conflicts in new/b");
    git(&clone, &["config", "merge.directoryRenames", "yes"]);
    guard_in(&h, &clone).passes_with_notes(0);
}
