//! Sharing set-up changes no row, and nothing is left behind.

use std::fs;
use std::process::Command;

use serde_json::Value;

use super::{NEW, OLD, Oak, Test};
use crate::support::{finish, mergeproof};

pub const TESTS: &[Test] = &[
    ("shared_setup_gives_the_rows_of_fresh_setup", &[OLD, NEW], shared_setup_gives_the_same_rows),
    (
        "a_findings_script_shows_it_without_mergeproof",
        &[OLD, NEW],
        a_findings_script_shows_it_without_mergeproof,
    ),
];

/// Every pair of three sides: clean, conflicted and failing merges that share all three kinds of
/// set-up.
const SIDES: &str = r#"format = 1
about = "A test."
commit = [
  { id = "O", edits = [{ write = "f", text = "1\n2" }, { write = "g", lines = 3 }] },
  { id = "A", parents = ["O"], edits = [{ append = "f", text = "a" }, { write = "d", lines = 1 }] },
  { id = "B", parents = ["O"], edits = [{ append = "f", text = "b" }, { chmod = "g", mode = "755" }] },
  { id = "C", parents = ["O"], edits = [{ write = "d/x", lines = 1 }, { symlink = "l", target = "g" }] },
]
merge = [
  { name = "ab", sides = ["A", "B"] },
  { name = "ac", sides = ["A", "C"] },
  { name = "bc", sides = ["B", "C"] },
]
"#;

fn shared_setup_gives_the_same_rows(oak: &Oak) {
    fs::write(oak.path("sides.toml"), SIDES).unwrap();
    let args = ["--scenarios", "sides.toml"];
    let shared = oak.run("oak", &args);
    let steps = shared.iter().filter_map(|row| row["engine_steps"].as_array());
    let mut skipped = steps.map(|steps| steps.iter().take_while(|step| step["ms"] == 0.0).count());
    assert!(skipped.any(|count| count == 4), "main, the fork and the commit were not all shared");
    assert_eq!(shared.len(), 6);
    for row in shared {
        let id =
            format!("{}/{}", row["scenario"].as_str().unwrap(), row["direction"].as_str().unwrap());
        let fresh = oak.run("oak", &[&args[..], &["--only", &id]].concat()).remove(0);
        assert_eq!(lasting(fresh), lasting(row));
    }
}

/// The row without its timings, its folder and the law that needs the other direction.
fn lasting(mut row: Value) -> Value {
    row["run_plan"].take();
    for step in row["engine_steps"].as_array_mut().into_iter().flatten() {
        step["ms"].take();
    }
    row["elapsed_ms"].take();
    row["case_dir"].take();
    row["laws"]["symmetric"].take();
    row
}

fn a_findings_script_shows_it_without_mergeproof(oak: &Oak) {
    let folder = oak.folder.path();
    let server =
        mergeproof_oak::RELEASES.installed(NEW).unwrap().expect("both releases are needed");
    for case in ["matrix/edit-top--chmod/A-B", "worktree/unstaged-in-the-file/merge"] {
        let mut shrink = mergeproof(folder);
        shrink.args(["shrink", case, "--budget", "2", "--oak-bin"]).arg(&oak.binary);
        let files = finish(&mut shrink).exits(0).stdout;
        let mut shell = Command::new("sh");
        shell.current_dir(folder).env("OAK_SERVER", &server).env("TMPDIR", folder);
        finish(shell.arg(files.lines().last().unwrap())).exits(1);
    }
}
