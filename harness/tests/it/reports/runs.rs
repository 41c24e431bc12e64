//! Run files made up for a test.

// Two test binaries share this file, and each uses a part of it.
#![allow(dead_code)]

use std::fs;
use std::path::PathBuf;

use mergeproof::internals::report::known_bugs::KnownBugs;
use mergeproof::internals::report::summary::Summary;
use serde_json::{Value, json};

use crate::support::{Finished, finish, mergeproof};

/// A row of `engine@version` for the case `scenario` in direction `A-B`.
pub fn row(engine: &str, scenario: &str, class: &str, reasons: &[&str]) -> Value {
    let (name, version) = engine.split_once('@').unwrap();
    json!({
        "merge_suite_schema_version": 2, "evidence_class": "diagnostic_merge_correctness",
        "scenario": scenario, "scenario_version": 1, "direction": "A-B",
        "group": "matrix", "origin": "test", "engine": { "name": name, "version": version },
        "git": { "version": "2.47.3" }, "class": class, "reasons": reasons,
        "oracle_suspect": false, "laws": {}, "repro": "mergeproof run --only it", "elapsed_ms": 1,
    })
}

pub fn equal(engine: &str, scenario: &str) -> Value {
    row(engine, scenario, "equal-to-git", &[])
}

pub fn wrong(engine: &str, scenario: &str, reasons: &[&str]) -> Value {
    row(engine, scenario, "engine-wrong", reasons)
}

/// A wrong row of `e@1`, from its reasons with their shapes.
pub fn shaped(scenario: &str, faults: &[(&str, &str)]) -> Value {
    let (reasons, shapes): (Vec<_>, Vec<_>) = faults.iter().copied().unzip();
    with(wrong("e@1", scenario, &reasons), "shapes", shapes)
}

pub fn with(mut record: Value, field: &str, value: impl Into<Value>) -> Value {
    record[field] = value.into();
    record
}

/// A bug of the engine `e`.
pub fn bug(id: &str, pattern: &str) -> Value {
    json!({ "id": id, "engines": ["e"], "title": "A title", "reason_patterns": [pattern] })
}

pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        fs::write(self.path(name), content).unwrap();
        self.path(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn rows(&self, name: &str, rows: &[Value]) -> PathBuf {
        self.write(name, rows.iter().map(|row| format!("{row}\n")).collect::<String>())
    }

    /// Writes `known_bugs.json`.
    pub fn bugs(&self, bugs: &[Value]) -> KnownBugs {
        let file = json!({ "format": 1, "bugs": bugs }).to_string();
        KnownBugs::load(&self.write("known_bugs.json", file)).unwrap()
    }

    pub fn summary(&self, rows: &[Value], known: &KnownBugs) -> Summary {
        Summary::of_run(&self.rows("run.jsonl", rows), known).unwrap()
    }

    /// Runs the binary here. No argument holds a space.
    pub fn run(&self, args: &str) -> Finished {
        finish(mergeproof(self.0.path()).args(args.split(' ')))
    }
}
