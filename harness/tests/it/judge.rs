//! The judge must accuse no correct engine, and miss no damage.

mod accusations;
mod allowances;
mod cases;
mod mutation;
mod path_level;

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
