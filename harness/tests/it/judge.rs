//! The judge must accuse no correct engine, and miss no damage.

mod accusations;
mod allowances;
mod cases;
mod mutation;
mod operations;
mod path_level;
mod shapes;

use crate::support::{finish, mergeproof};

#[test]
fn git_is_wrong_on_the_catalog_only_by_its_known_bugs() {
    let folder = tempfile::tempdir().unwrap();
    let args = ["run", "--engine", "git", "--allow-known-bugs"];
    finish(mergeproof(folder.path()).args(args)).exits(0);
}

#[test]
fn a_file_that_the_bases_dispute_may_follow_a_renamed_directory() {
    let scenario = r#"
        format = 1
        about = "The bases disagree on `dir/x`. A keeps it as a file, and B dissolves `dir`."
        commit = [
          { id = "O" },
          { id = "L", parents = ["O"], edits = [{ write = "dir/x", text = "" }, { write = "dir/y", lines = 3 }] },
          { id = "R", parents = ["O"], edits = [{ write = "dir/x/x", text = "" }] },
          { id = "A", parents = ["R", "L"], edits = [{ take = "dir", from = "L" }] },
          { id = "B", parents = ["L", "R"], edits = [{ delete = "dir/x" }, { move = "dir/y", to = "dir" }] },
        ]
        merge = [{ sides = ["A", "B"], one_way = true, directory_renames = "true", git = [{ may_abort = true }] }]
    "#;
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("case.toml"), scenario).unwrap();
    let rows =
        finish(mergeproof(folder.path()).args(["run", "--scenarios", "case.toml"])).exits(0).rows();
    let files = rows[0]["evidence"]["files"].as_array().unwrap();
    assert!(
        files.iter().any(|file| file["path"] == "x" && file["engine"].is_object()),
        "{files:?}"
    );
}

#[cfg(feature = "libgit2")]
#[test]
fn a_faint_rename_between_the_bases_does_not_excuse_a_file_that_comes_back() {
    let scenario = r#"
        format = 1
        about = "L deletes `a` and reuses a little of it, and R edits it. A and B settle that apart."
        commit = [
          { id = "O", edits = [{ write = "a", text = "1\n2\n3\n4\n" }] },
          { id = "L", parents = ["O"], edits = [{ delete = "a" }, { write = "b", text = "1\n6\n7\n8\n" }] },
          { id = "R", parents = ["O"], edits = [{ write = "a", text = "1\n2\n3\n5\n" }] },
          { id = "A", parents = ["L", "R"] },
          { id = "B", parents = ["R", "L"], edits = [{ take = "b", from = "L" }] },
        ]
        merge = [{ sides = ["A", "B"], one_way = true }]
    "#;
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("case.toml"), scenario).unwrap();
    let args = ["run", "--engine", "libgit2", "--scenarios", "case.toml"];
    let rows = finish(mergeproof(folder.path()).args(args)).exits(1).rows();
    assert_eq!(rows[0]["reasons"][0], "lost_change:resolution:a");
}
