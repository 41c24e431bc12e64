//! The hooks of `contrib/`, run by Git, and GitLab's variables.

use std::path::{Path, PathBuf};
use std::process::Command;

use mergeproof_core::ObjectId;

use super::history::*;
use crate::support::{checkout, finish, git};

fn with_the_gate(mut command: Command, folder: &Path) -> Command {
    let bin = Path::new(env!("CARGO_BIN_EXE_mergeproof")).parent().unwrap();
    let path = format!("{}:{}", bin.display(), std::env::var("PATH").unwrap());
    command.current_dir(folder).env("PATH", path);
    command
}

/// A clone, with each push that a hook must stop or let through, in order.
fn pushes(h: &History) -> (PathBuf, Vec<(String, i32)>) {
    let (root, fix) = h.fixed();
    let harmless = h.stale(fix, &[]);
    let stale = h.stale(harmless, &[(POOL, &around(BUG))]);
    let tuned = h.commit(&[harmless], "Tune it", &[("tuning", "fast = yes\n")]);
    let untuned = h.commit(&[tuned], "Log more", &[("tuning", GONE), ("log.c", "log();\n")]);
    let from_root = h.stale(root, &[]);
    let all = h.commit(&[stale, untuned, from_root], "Hold them", &[]);
    let to = |id: ObjectId, branch: &str, code| (format!("+{id}:refs/heads/{branch}"), code);
    let pushes = vec![
        to(stale, "new", 1),
        to(tuned, "new", 0),
        to(untuned, "new", 1),
        to(harmless, "new", 1),
        to(from_root, "main", 1),
        to(root, "main", 1),
        to(stale, "main", 1),
        to(harmless, "main", 0),
        (":refs/heads/new".into(), 0),
    ];
    (h.clone_with(fix, all, &[]), pushes)
}

#[test]
fn each_hook_stops_only_the_pushes_that_lose_work() {
    for hook in ["pre-push", "pre-receive"] {
        let h = History::new();
        let (clone, pushes) = pushes(&h);
        let home = if hook == "pre-push" { clone.join(".git") } else { h.repo.path().into() };
        std::fs::create_dir_all(home.join("hooks")).unwrap();
        std::os::unix::fs::symlink(
            checkout().join("contrib").join(hook),
            home.join("hooks").join(hook),
        )
        .unwrap();
        for (refspec, code) in pushes {
            let mut push = with_the_gate(mergeproof_host::process::isolated("git"), &clone);
            let done = finish(push.args(["push", "origin", &refspec]));
            assert_eq!(done.code, Some(code), "{hook} {refspec}: {}{}", done.stdout, done.stderr);
            assert!(!done.stderr.contains("without a full check"), "{}", done.stderr);
        }
    }
}

#[test]
fn the_pre_push_hook_stops_a_push_over_commits_that_it_cannot_see() {
    let h = History::new();
    let (_, fix) = h.fixed();
    let clone = h.clone_with(fix, h.stale(fix, &[]), &[]);
    let unseen = h.go_on(fix, 1);
    h.repo.flush().unwrap();
    git(h.repo.path(), &["update-ref", "refs/heads/main", &unseen.to_string()]);
    let hooks = format!("core.hooksPath={}", checkout().join("contrib").display());
    let mut push = with_the_gate(mergeproof_host::process::isolated("git"), &clone);
    finish(push.args(["-c", &hooks, "push", "origin", "+HEAD:main"])).exits(1).says("fetch first");
}

#[test]
fn pre_commit_and_gitlab_give_the_change_in_variables() {
    let h = History::new();
    let (_, fix) = h.fixed();
    let stale = h.stale(fix, &[(POOL, &around(BUG))]);
    let clone = h.clone_with(fix, stale, &[]);
    for (new, code) in [(stale, 1), (fix, 0)] {
        let mut hook =
            with_the_gate(Command::new(checkout().join("contrib/pre-commit-stage")), &clone);
        hook.env("PRE_COMMIT_FROM_REF", fix.to_string()).env("PRE_COMMIT_TO_REF", new.to_string());
        finish(hook.env("PRE_COMMIT_REMOTE_BRANCH", "refs/heads/new")).exits(code);
    }
    for (name, value, code) in [
        ("TARGET_BRANCH_SHA", "", 1),
        ("TARGET_BRANCH_NAME", "topic", 0),
        ("SOURCE_BRANCH_SHA", &fix.to_string(), 0),
        ("TITLE", "revert: too slow", 0),
        ("DESCRIPTION", "Reverts !101", 0),
    ] {
        let mut job = h.command(&clone, "guard");
        finish(job.env(format!("CI_MERGE_REQUEST_{name}"), value)).exits(code);
    }
}
