//! An id and a version name one meaning for good, so that runs of any two releases compare.
//!
//! `fingerprints.txt` has a line `ID@VERSION DIGEST` for each that was ever in the catalog.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use mergeproof::internals::case::{Case, Sides};
use mergeproof::internals::scenario::{Provenance, Scenario};
use mergeproof_core::Store;
use mergeproof_engines::Script;
use mergeproof_judge::Expectation;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{cases, embedded_cases};
use crate::support::checkout;

const LIST: &str = "harness/tests/it/catalog/fingerprints.txt";
const ADD: &str = "ADD_FINGERPRINTS";

fn build(case: &Case) -> Sides {
    case.history.build(&Store::in_memory(case.history.hash())).unwrap()
}

fn fingerprint(case: &Case) -> String {
    let sides = build(case);
    let scripted = case.script.iter().flat_map(Script::commits).map(|name| sides.named[name]);
    let commits = [sides.a, sides.b].into_iter().chain(scripted).map(|id| id.to_string());
    let mut meaning = json!([
        Vec::from_iter(commits),
        case.directions,
        case.options.directory_renames,
        case.expect.as_ref().map(statements),
        case.script,
    ]);
    let config = Some(case.options.config()).filter(|config| !config.is_empty());
    meaning.as_array_mut().unwrap().extend(config.map(|config| json!(config)));
    let unsaved = sides.unsaved.map(|it| {
        (
            [it.index, it.files].map(|id| id.to_string()),
            Vec::from_iter(it.excluded.iter().map(hex::encode)),
        )
    });
    meaning.as_array_mut().unwrap().extend(case.operation.map(|it| json!([it, unsaved])));
    hex::encode(&Sha256::digest(meaning.to_string())[..6])
}

/// Only those that are made, so that a new kind of statement changes no fingerprint.
fn statements(expect: &Expectation) -> Vec<(&'static str, Value)> {
    let Expectation {
        label: _,
        clean,
        refused: _,
        conflicts,
        paths,
        present,
        absent,
        executable,
        content,
        contains,
        lacks,
    } = expect;
    let mut made = vec![("clean", json!(clean))];
    for (key, set) in [("conflicts", conflicts), ("paths", paths)] {
        made.extend(set.as_ref().map(|set| (key, set.iter().map(hex::encode).collect())));
    }
    for (key, list) in [("present", present), ("absent", absent), ("executable", executable)] {
        made.extend(list.iter().map(|path| (key, json!(hex::encode(path)))));
    }
    for (key, list) in [("content", content), ("contains", contains), ("lacks", lacks)] {
        made.extend(list.iter().map(|(path, text)| (key, json!([path, text].map(hex::encode)))));
    }
    made
}

/// The operations of A and B, if the case is one of the matrix.
fn operations(case: &Case) -> Option<(&str, &str)> {
    case.id.split_once("matrix/")?.1.split_once("--")
}

#[test]
fn no_id_changes_its_meaning() {
    let file = checkout().join(LIST);
    let text = fs::read_to_string(&file).unwrap();
    let entry = |line: &str| line.rsplit_once(' ').map(|(k, v)| (k.to_owned(), v.to_owned()));
    let mut list: BTreeMap<_, _> = text.lines().map(|line| entry(line).unwrap()).collect();
    let (mut changed, mut new) = (Vec::new(), Vec::new());
    // The matrix needs a line only for each operation against itself; see the next test.
    for case in embedded_cases().iter().filter(|case| operations(case).is_none_or(|(a, b)| a == b))
    {
        let (key, digest) = (format!("{}@{}", case.id, case.version), fingerprint(case));
        match list.insert(key.clone(), digest.clone()) {
            Some(recorded) if recorded != digest => changed.push(key),
            Some(_) => {}
            None => new.push(key),
        }
    }
    assert!(changed.is_empty(), "raise `version` or use a new id; these changed: {changed:#?}");
    if std::env::var_os(ADD).is_some() {
        let lines = list.iter().map(|(key, digest)| format!("{key} {digest}\n"));
        fs::write(&file, String::from_iter(lines)).unwrap();
    } else {
        assert!(new.is_empty(), "run `{ADD}=1 cargo test --test it fingerprints` for {new:#?}");
    }
}

#[test]
fn each_case_of_the_matrix_follows_from_two_fingerprinted_ones() {
    let all = cases("matrix");
    let built: BTreeMap<_, _> =
        all.iter().map(|case| (operations(case).unwrap(), (case, build(case)))).collect();
    for (&(a, b), (case, sides)) in &built {
        let (model, with_a) = &built[&(a, a)];
        assert_eq!([sides.a, sides.b], [with_a.a, built[&(b, b)].1.b], "{}", case.id);
        assert_eq!(case.directions, model.directions);
        assert_eq!((case.options, &case.expect), (model.options, &model.expect));
        assert_eq!((case.version, &case.script), (model.version, &model.script));
    }
}

#[test]
fn a_fingerprint_follows_the_meaning_and_not_the_wording() {
    let of = |text: &str| {
        let scenario = Scenario::parse(text, Path::new("sample")).unwrap();
        fingerprint(&scenario.into_cases(Provenance { id: "", group: "", origin: "" })[0])
    };
    let sample = r#"
        format = 1
        about = "words"
        commit = [
          { id = "O", edits = [{ write = "f", lines = 1 }] },
          { id = "A", parents = ["O"] },
          { id = "B", parents = ["O"] },
        ]
        [[merge]]
        sides = ["A", "B"]
    "#;
    let with = |line: &str| format!("{sample}{line}");
    for same in [
        sample.replace("words", "other words"),
        sample.replace("lines = 1", r#"text = "f line 1\n""#),
        with("git = [{ clean = true }]"),
    ] {
        assert_eq!(of(&same), of(sample), "{same}");
    }
    let mut seen = vec![of(sample)];
    for other in [
        sample.replace("lines = 1", "lines = 2"),
        sample.replace(r#"id = "A","#, r#"id = "A", time = 5,"#),
        sample.replace(r#"["A", "B"]"#, r#"["B", "A"]"#),
        with("one_way = true"),
        with(r#"directory_renames = "true""#),
        with(r#"config = { "merge.favor" = "ours" }"#),
        with(r#"operation = "cherry-pick""#),
        with(r#"worktree.untracked = [{ write = "new", text = "" }]"#),
        with(r#"worktree.ignored = [{ write = "new", text = "" }]"#),
        with("expect.clean = true"),
        with("expect.paths = []"),
        with(r#"expect.present = ["f"]"#),
        with(r#"expect.absent = ["f"]"#),
        with(r#"expect.content.f = "x""#),
        with(r#"script = { fork = "O", steps = [] }"#),
        with(r#"script = { fork = "O", steps = [{ commit = "A" }] }"#),
    ] {
        assert!(!seen.contains(&of(&other)), "{other}");
        seen.push(of(&other));
    }
}
