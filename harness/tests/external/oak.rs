//! The adapter against the real Oak. The verdict on each case of the catalog is tested elsewhere.

mod faults;
mod input;
mod setup;

use std::fs;
use std::path::{Path, PathBuf};

use libtest_mimic::Trial;
use serde_json::Value;
use tempfile::TempDir;

use crate::support::{finish, mergeproof};
use crate::{installed_oak, needing};

const OLD: &str = "0.102.1";
const NEW: &str = "0.109.0";

type Test = (&'static str, &'static [&'static str], fn(&Oak));

pub fn trials() -> Vec<Trial> {
    let tests = [faults::TESTS, input::TESTS, setup::TESTS].concat();
    let on_each = |(name, versions, test): Test| {
        versions.iter().map(move |&version| {
            needing(&format!("oak::{name}::{version}"), installed_oak(version), move |binary| {
                test(&Oak { version, binary, folder: TempDir::new().unwrap() })
            })
        })
    };
    tests.into_iter().flat_map(on_each).collect()
}

/// An installed release, and a folder for one test.
struct Oak {
    version: &'static str,
    binary: PathBuf,
    folder: TempDir,
}

impl Oak {
    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn run(&self, engine: &str, args: &[&str]) -> Vec<Value> {
        self.run_binary(&self.binary, engine, args)
    }

    fn run_binary(&self, binary: &Path, engine: &str, args: &[&str]) -> Vec<Value> {
        let mut command = mergeproof(self.folder.path());
        command
            .args(["run", "--jobs", "1", "--engine", engine, "--oak-bin"])
            .arg(binary)
            .args(args);
        let finished = finish(&mut command);
        let rows = finished.rows();
        let is_unjudged = |row: &Value| {
            ["engine-unsupported", "harness-error"].contains(&row["class"].as_str().unwrap())
        };
        assert!(!rows.is_empty(), "{}", finished.stderr);
        assert_eq!(finished.code == Some(2), rows.iter().all(is_unjudged), "{}", finished.stderr);
        rows
    }

    /// Writes a scenario with these edits in O, A and B, and returns the arguments that run it.
    fn scenario(&self, [base, a, b]: [&str; 3]) -> [&'static str; 2] {
        let text = format!(
            r#"format = 1
about = "A test."
commit = [
  {{ id = "O", edits = [{base}] }},
  {{ id = "A", parents = ["O"], edits = [{a}] }},
  {{ id = "B", parents = ["O"], edits = [{b}] }},
]
merge = [{{ sides = ["A", "B"] }}]
"#
        );
        fs::write(self.path("case.toml"), text).unwrap();
        ["--scenarios", "case.toml"]
    }
}

/// Two edits to `f` that merge cleanly.
const APART: [&str; 3] = [
    r#"{ write = "f", lines = 9 }"#,
    r#"{ change = "f", line = 1, text = "a" }"#,
    r#"{ change = "f", line = 9, text = "b" }"#,
];

#[track_caller]
fn assert_verdict(row: &Value, class: &str, reason: &str) {
    assert_eq!(row["class"], class, "{row}");
    assert!(row["reasons"].to_string().contains(reason), "{row}");
}
