//! A command works on the repository and the commits that the user named.

use std::fs;
use std::process::Command;

use super::{Desk, reply};
use crate::support::{finish, git, make_executable};

#[test]
fn a_branch_that_starts_like_a_commit_id_is_the_branch() {
    let desk = Desk::new();
    let repo = desk.stale_repository("r");
    let name = format!("{:.4}-fix", git(&repo, &["rev-parse", "main~"]));
    git(&repo, &["checkout", "-qb", &name, "main"]);
    git(&repo, &["merge", "-qm", "Merge it", "--no-ff", "topic"]);
    let merge = git(&repo, &["rev-parse", "HEAD"]);
    desk.write("pairs", &format!("main {name} x\n"));
    for selection in [
        &name,
        &format!("main..{name}"),
        &format!("--pair main {name} x"),
        "--pairs pairs",
        "':/Merge it'",
    ] {
        let rows = desk.run(&format!("replay r {selection}")).exits(0).rows();
        assert!(rows[0]["repro"].as_str().unwrap().contains(&merge), "{selection}");
    }
    assert!(desk.run(&format!("show r --sides main {name}")).exits(0).stdout.contains("Merge it"));
}

#[test]
fn a_name_with_two_meanings_is_refused() {
    let desk = Desk::new();
    let repo = desk.stale_repository("r");
    git(&repo, &["config", "core.warnAmbiguousRefs", "false"]);
    let prefix = git(&repo, &["rev-parse", "--short", "main"]);
    git(&repo, &["branch", &prefix, "topic"]);
    git(&repo, &["tag", "main", "main~"]);
    desk.write("pairs", "topic topic one\ntopic main~0 two\n");
    for command in [
        "guard --repo r --base main",
        &format!("guard --repo r --base {prefix}"),
        "audit --repo r main..topic",
        "replay r main",
        "replay r --pair topic main x",
        "shrink r --sides main topic",
    ] {
        desk.run(command).exits(2).says("is ambiguous");
    }
    desk.run("replay r --pairs pairs").exits(2).says("pairs:2: \"main~0\" is ambiguous");
    desk.run("guard --repo r --base refs/heads/main").exits(1);
}

#[test]
fn git_dir_counts_only_where_no_repository_is_named() {
    let desk = Desk::new();
    desk.stale_repository("stale");
    let clean = desk.stale_repository("clean");
    git(&clean, &["reset", "-q", "--hard", "main"]);
    let in_hook_of = |name: &str, args: &str| {
        let git_dir = desk.path(name).join(".git");
        let mut command = desk.command(args);
        finish(command.env("GIT_OBJECT_DIRECTORY", git_dir.join("objects")).env("GIT_DIR", git_dir))
    };
    in_hook_of("clean", "guard --repo stale --base main").exits(1);
    in_hook_of("clean", "audit --repo stale").exits(1);
    in_hook_of("stale", "guard --repo clean --base main").exits(0);
    in_hook_of("stale", "guard --base main").exits(1);
    let stale = git(&desk.path("stale"), &["rev-parse", "topic"]);
    assert!(
        in_hook_of("clean", "replay stale --pair main topic x").exits(0).stdout.contains(&stale)
    );

    let engine =
        desk.adapter("1", &format!("echo \"$GIT_DIR\" >seen; {}", reply(r#""error":"no""#)));
    in_hook_of("clean", &format!("run --only text/bom-kept {engine}")).exits(1);
    assert_eq!(desk.read("seen"), "\n");
}

#[test]
fn a_generated_script_leaves_the_repository_of_git_dir_alone() {
    let desk = Desk::new();
    let repo = desk.stale_repository("r");
    let shrunk = desk.run("shrink matrix/edit-top--edit-bottom --engine 'driver:true %A'").exits(0);
    let state = || {
        [&["for-each-ref"][..], &["count-objects"], &["ls-files", "-s"], &["config", "-l"]]
            .map(|args| git(&repo, args))
    };
    let before = state();
    let mut shell = Command::new("sh");
    shell.arg(desk.path(shrunk.stdout.lines().last().unwrap())).env("TMPDIR", desk.path("tmp"));
    shell.env("GIT_DIR", repo.join(".git")).env("GIT_INDEX_FILE", repo.join(".git/index"));
    finish(&mut shell).exits(1);
    assert_eq!(state(), before);
}

#[test]
fn a_pre_receive_hook_sees_the_pushed_commits() {
    for check in [
        "guard --base main --head $new",
        "guard --repo . --base main --head $new",
        "audit main..$new",
    ] {
        let desk = Desk::new();
        let repo = desk.stale_repository("r");
        // Main moves on, so that the gate has to merge.
        git(&repo, &["checkout", "-q", "main"]);
        git(&repo, &["commit", "-qm", "Go on", "--allow-empty"]);
        git(&repo, &["init", "-q", "--bare", "-b", "main", "../se:rver"]);
        let server = desk.path("se:rver").display().to_string();
        git(&repo, &["push", "-q", &server, "main"]);
        let hook = desk.path("se:rver/hooks/pre-receive");
        let binary = env!("CARGO_BIN_EXE_mergeproof");
        fs::create_dir_all(hook.parent().unwrap()).unwrap();
        fs::write(&hook, format!("#!/bin/sh\nread old new ref; '{binary}' {check}\n")).unwrap();
        make_executable(&hook);
        let mut push = mergeproof_host::process::isolated("git");
        finish(push.current_dir(&repo).args(["push", &server, "topic"]))
            .exits(1)
            .says("1 blocking finding");
    }
}
