//! The published schemas, and the samples that every release must read.

use std::fs;
use std::path::{Path, PathBuf};

use jsonschema::Validator;
use mergeproof::internals::report::known_bugs::KnownBugs;
use mergeproof::internals::report::read::each_record;
use mergeproof::internals::report::row::Row;
use mergeproof::internals::report::summary::Summary;
use mergeproof::internals::report::version1;
use mergeproof::internals::scenario::Scenario;
use serde_json::{Value, json};

use super::runs::{Folder, with};
use crate::support::checkout;

fn sample(name: &str) -> PathBuf {
    checkout().join("harness/tests/samples").join(name)
}

fn read_json(path: &Path) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

fn schema(name: &str) -> Value {
    read_json(&checkout().join(format!("schemas/{name}.schema.json")))
}

fn validator(name: &str) -> Validator {
    jsonschema::validator_for(&schema(name)).unwrap()
}

fn rows_of(run: &Path) -> Vec<Row> {
    let mut rows = Vec::new();
    each_record(&[run], |record| record.row().map(|row| rows.push(row))).unwrap();
    rows
}

fn toml_files(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let paths = paths.flat_map(|path| if path.is_dir() { toml_files(&path) } else { vec![path] });
    // The matrix is a list of operations, in a format of its own.
    let paths = paths.filter(|path| !path.ends_with("matrix/operations.toml"));
    paths.filter(|path| path.extension().is_some_and(|it| it == "toml")).collect()
}

#[test]
fn the_committed_schemas_are_current() {
    for name in ["row", "known-bugs", "scenario"] {
        let printed = Folder::new().run(&format!("schema {name}")).exits(0).stdout;
        let is_current = serde_json::from_str::<Value>(&printed).unwrap() == schema(name);
        assert!(is_current, "run: cargo run -- schema {name} > schemas/{name}.schema.json");
    }
}

#[test]
fn real_rows_and_blessed_bugs_fit_their_schemas() {
    let folder = Folder::new();
    let run = folder.run("run --groups matrix --only *chmod* --keep-equal --workdir work");
    let (rows, validator) = (run.rows(), validator("row"));
    rows.iter().for_each(|row| validator.validate(row).unwrap());
    assert!(!validator.is_valid(&with(rows[0].clone(), "class", "fine")));

    folder.rows(
        "run.jsonl",
        &[with(with(rows[0].clone(), "class", "engine-wrong"), "reasons", ["a"])],
    );
    folder.run("bless run.jsonl").exits(0).says("drafted");
    let validator = self::validator("known-bugs");
    for file in [folder.path("known_bugs.json"), sample("known-bugs-1.json")] {
        validator.validate(&read_json(&file)).unwrap();
    }
    assert!(!validator.is_valid(&json!({ "bugs": [{ "id": "x" }] })));
}

#[test]
fn every_scenario_fits_its_schema() {
    let validator = validator("scenario");
    for path in
        toml_files(&checkout().join("scenarios")).into_iter().chain([sample("scenario-1.toml")])
    {
        let scenario: Value = toml::from_str(&fs::read_to_string(&path).unwrap()).unwrap();
        validator.validate(&scenario).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
        assert!(!validator.is_valid(&with(scenario, "comit", json!([]))));
    }
}

#[test]
fn the_sample_scenario_is_read() {
    assert_eq!(Scenario::load(&sample("scenario-1.toml")).unwrap().commits.len(), 3);
}

#[test]
fn version_1_rows_map_to_the_bugs_that_they_were_filed_under() {
    let summary = Summary::of_run(&sample("rows-1.jsonl"), &KnownBugs::embedded()).unwrap();
    let json = version1::write::summary_to_json(&summary);
    assert_eq!(json["engines"]["oak@0.105.0"]["classes"]["oak-wrong"], 4);
    assert_eq!(json["oak_wrong_unmapped_rows"][0]["row"], "sample/server-error/reversed");
    for row in rows_of(&sample("rows-1.jsonl")) {
        assert_eq!(KnownBugs::embedded().matching(&row), row.known_bug.as_deref(), "{}", row.id());
    }
}

#[test]
fn the_sample_bug_explains_its_row() {
    let known = KnownBugs::load(&sample("known-bugs-1.json")).unwrap();
    let summary = Summary::of_run(&sample("rows-1.jsonl"), &known).unwrap();
    assert_eq!(summary.total.known_bugs["sample-1"].describe(), "reproduced as pinned");
}

#[test]
fn version_2_rows_survive_being_written_as_version_1() {
    let rows = rows_of(&sample("rows-2.jsonl"));
    let old: Vec<_> = rows.iter().map(version1::write::to_json).collect();
    assert!(old.iter().any(|row| row["class"] == "oak-wrong" && row["oak"]["name"].is_string()));
    assert!(old.iter().all(|row| row.get("engine_result").is_none()));
    assert_eq!(rows_of(&Folder::new().rows("old.jsonl", &old)), rows);
}
