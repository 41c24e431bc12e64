//! Operations and work trees, through the command line.

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::support::{Finished, finish, mergeproof};

fn run(folder: &Path, args: &[&str]) -> Finished {
    finish(mergeproof(folder).arg("run").args(args))
}

/// An adapter in shell, which runs `command` in each checkout and gives `reply`.
fn adapter(folder: &Path, command: &str, reply: &str) -> String {
    let script = format!(
        r#"read -r hello; echo '{{"protocol":1,"name":"fake","version":"1","capabilities":{{"worktree":true,"cherry_pick":true}}}}'
        while read -r line; do
            cd "$(echo "$line" | sed 's/.*"checkout":"\([^"]*\)".*/\1/')" && {{ {command}; }} >&2
            echo "$line" | sed 's/^{{"id":\([0-9]*\).*/{{"id":\1,{reply}}}/'
        done"#
    );
    fs::write(folder.join("adapter.sh"), script).unwrap();
    "exec:sh adapter.sh".into()
}

fn verdict(row: &Value) -> String {
    let reasons = row["reasons"].as_array().unwrap().iter().filter_map(Value::as_str);
    Vec::from_iter(row["class"].as_str().into_iter().chain(reasons)).join(" ")
}

#[test]
fn an_adapter_is_judged_by_what_it_leaves_in_the_checkout() {
    let (pick, hard) = ("git cherry-pick theirs", "git reset --hard && git cherry-pick theirs");
    for (scenario, command, reply, expected) in [
        ("unstaged-elsewhere", pick, r#""done":true"#, "equal-to-git"),
        ("unstaged-elsewhere", hard, r#""done":true"#, "engine-wrong uncommitted_work_lost:notes"),
        (
            "unstaged-elsewhere",
            "git stash && git cherry-pick theirs",
            r#""done":true"#,
            "equal-to-git",
        ),
        ("unstaged-elsewhere", "true", r#""refused":"dirty""#, "differs-but-valid engine_refuses"),
        ("unstaged-elsewhere", "true", r#""done":true"#, "engine-wrong lost_change:edit:plan"),
        ("unstaged-in-the-file", "true", r#""refused":"dirty""#, "equal-to-git"),
        (
            "unstaged-in-the-file",
            "git stash && git cherry-pick theirs && git stash pop",
            r#""done":true"#,
            "differs-but-valid git_refuses",
        ),
        (
            "unstaged-in-the-file",
            "touch .git/index.lock",
            r#""error":"no""#,
            "engine-wrong engine_error:no broken_checkout:lock_left:index.lock",
        ),
        (
            "untracked-link-out",
            "echo x >new",
            r#""refused":"no""#,
            "engine-wrong broken_checkout:written_outside:beside/outside",
        ),
        (
            "ignored-in-the-way",
            pick,
            r#""done":true"#,
            "differs-but-valid ignored_file_lost:run.log",
        ),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let (engine, id) =
            (adapter(folder.path(), command, reply), format!("worktree/{scenario}/cherry-pick"));
        let rows = run(folder.path(), &["--engine", &engine, "--only", &id]).rows();
        assert_eq!(verdict(&rows[0]), expected, "{scenario}: {command}");
    }
}

#[test]
fn what_an_engine_lacks_is_unsupported() {
    let folder = tempfile::tempdir().unwrap();
    let rows = run(folder.path(), &["--engine", "gix", "--only", "worktree/everything/*"]).rows();
    let reasons =
        Vec::from_iter(rows.iter().map(|row| verdict(row).replace("engine-unsupported ", "")));
    assert_eq!(reasons, ["worktree", "worktree", "cherry_pick", "revert", "rebase", "stash_pop"]);
}

#[test]
fn no_link_leads_an_engine_out_of_its_scratch_folder() {
    let folder = tempfile::tempdir().unwrap();
    let outside = folder.path().join("outside").display().to_string();
    for (target, expected) in [
        (&*outside, "engine-unsupported link_leaves_the_checkout"),
        (&"../".repeat(30), "engine-unsupported link_leaves_the_checkout"),
        ("../../../outside", "engine-wrong broken_checkout:written_outside:beside/outside"),
    ] {
        let scenario = format!(
            r#"format = 1
            about = "A link in the way."
            commit = [{{ id = "A" }}, {{ id = "B", parents = ["A"], edits = [{{ write = "new", text = "" }}] }}]
            merge = [{{ sides = ["A", "B"], worktree.untracked = [{{ symlink = "new", target = "{target}" }}] }}]"#
        );
        fs::write(folder.path().join("link.toml"), scenario).unwrap();
        let engine = adapter(folder.path(), "echo x >new", r#""refused":"no""#);
        let rows = run(folder.path(), &["--engine", &engine, "--scenarios", "link.toml"]).rows();
        assert_eq!(verdict(&rows[0]), expected);
        assert!(!Path::new(&outside).exists());
    }
}

#[test]
fn a_kept_case_is_shown_and_shrunk_with_its_operation_and_its_unsaved_work() {
    let folder = tempfile::tempdir().unwrap();
    let engine =
        adapter(folder.path(), "git checkout . && git cherry-pick theirs", r#""done":true"#);
    let rows = run(
        folder.path(),
        &[
            "--engine",
            &engine,
            "--only",
            "worktree/conflict-and-unstaged/cherry-pick",
            "--workdir",
            "kept",
        ],
    )
    .rows();
    let with = |command| {
        finish(mergeproof(folder.path()).args([
            command,
            rows[0]["case_dir"].as_str().unwrap(),
            "--engine",
            &engine,
        ]))
    };
    let page = with("show").exits(1).stdout;
    assert!(page.contains("cherry-pick of theirs") && page.contains("notes (on disk)"), "{page}");

    let files = with("shrink").exits(0).stdout;
    let [scenario, _] = Vec::from_iter(files.lines())[..] else { panic!("{files}") };
    let rows = run(folder.path(), &["--engine", &engine, "--scenarios", scenario]).exits(1).rows();
    assert!(verdict(&rows[0]).contains("uncommitted_work_lost:a"), "{}", rows[0]);
}

#[test]
fn fuzz_finds_a_pick_that_resets_the_work_tree() {
    let folder = tempfile::tempdir().unwrap();
    let engine = adapter(folder.path(), "git reset --hard", r#""refused":"no""#);
    let args = [
        "fuzz",
        "--engine",
        &engine,
        "--operations",
        "--seed",
        "1",
        "--cases",
        "20",
        "--out",
        "found",
    ];
    finish(mergeproof(folder.path()).args(args)).exits(1).says("uncommitted_work_lost");
    finish(mergeproof(folder.path()).args(["fuzz", "--operations", "--out", "found"]))
        .exits(2)
        .says("has no operations");
}

#[test]
fn unsaved_work_that_agrees_with_the_operation_accuses_nobody() {
    let folder = tempfile::tempdir().unwrap();
    let scenario = r#"format = 1
    about = "The user has made a part of the change already."
    commit = [
        { id = "O", edits = [{ write = "a", text = "1\n2\n3\n4\n" }, { write = "b", text = "b\n" }] },
        { id = "A", parents = ["O"], edits = [{ write = "b", text = "B\n" }] },
        { id = "Gone", parents = ["O"], edits = [{ delete = "a" }, { delete = "b" }] },
        { id = "Ahead", parents = ["O"], edits = [{ write = "new", text = "new\n" }] },
        { id = "Moved", parents = ["O"], edits = [{ move = "a", to = "c" }] },
        { id = "Edited", parents = ["O"], edits = [{ write = "a", text = "1\n2\n3\n" }] },
        { id = "Late", parents = ["O"], edits = [{ write = "a", text = "1\n2\n3\n5\n" }] },
        { id = "Runs", parents = ["O"], edits = [{ move = "a", to = "d" }, { chmod = "d", mode = "755" }] },
    ]
    [[merge]]
    name = "mode-under-another-name"
    sides = ["Runs", "Moved"]
    worktree = {}
    [[merge]]
    name = "staged-again"
    sides = ["Gone", "Moved"]
    operation = "stash-pop"
    worktree.staged = [{ write = "a", text = "1\n2\n3\n4\n" }]
    [[merge]]
    name = "staged-where-the-stash-began"
    sides = ["A", "Gone"]
    operation = "stash-pop"
    worktree.staged = [{ write = "b", text = "b\n" }]
    [[merge]]
    name = "staged-in-part-where-the-stash-began"
    sides = ["Late", "Edited"]
    operation = "stash-pop"
    worktree.staged = [{ write = "a", text = "0\n1\n2\n3\n4\n" }]
    [[merge]]
    name = "staged-deletion"
    sides = ["A", "Gone"]
    worktree.staged = [{ delete = "a" }]
    [[merge]]
    name = "staged-and-deleted"
    sides = ["O", "Ahead"]
    worktree = { staged = [{ write = "new", text = "new\n" }], unstaged = [{ delete = "new" }] }
    [[merge]]
    name = "old-name-reused"
    sides = ["Moved", "Edited"]
    operation = "stash-pop"
    worktree.untracked = [{ write = "a", text = "1\n2\n3\n" }]
    "#;
    fs::write(folder.path().join("agrees.toml"), scenario).unwrap();
    let args = ["--engine", "git", "--engine", "libgit2", "--scenarios", "agrees.toml"];
    let rows = run(folder.path(), &args).rows();
    // libgit2 has a bug of its own with a stash that renames.
    let rows = rows.iter().filter(|it| it["engine"]["name"] == "git" || it["operation"] == "merge");
    assert_eq!(
        rows.filter(|it| it["class"] == "equal-to-git" || it["class"] == "differs-but-valid")
            .count(),
        10
    );
}

#[test]
fn a_revert_that_names_conflicts_and_cannot_record_them_has_failed() {
    let folder = tempfile::tempdir().unwrap();
    let scenario = r#"format = 1
    about = "A directory rename carries a file to where a directory is."
    commit = [
        { id = "O", edits = [{ write = "c", text = "1\n" }] },
        { id = "A", parents = ["O"], edits = [{ delete = "c" }, { write = "b/c", text = "2\n" }] },
        { id = "B", parents = ["O"], edits = [{ move = "c", to = "b/a" }, { write = "b/c/d", text = "3\n" }] },
    ]
    merge = [{ sides = ["A", "B"], operation = "revert" }]
    "#;
    fs::write(folder.path().join("dies.toml"), scenario).unwrap();
    let rows = run(folder.path(), &["--engine", "git", "--scenarios", "dies.toml"]).rows();
    // A later Git may mend this, and then only a valid row is right.
    assert!(rows[0]["class"] != "engine-wrong" || verdict(&rows[0]).contains("engine_error:"));
}

#[test]
fn git_porcelain_merges_plain_cases_in_a_checkout() {
    let folder = tempfile::tempdir().unwrap();
    let rows =
        run(folder.path(), &["--engine", "git-porcelain", "--only", "matrix/edit-top--edit-*"])
            .exits(0)
            .rows();
    assert!(
        rows.iter()
            .all(|row| row["class"] == "equal-to-git" && row["laws"]["checkout_sound"] == true)
    );
}
