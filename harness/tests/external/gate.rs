//! The gate on a set of small histories that it was not written with, and its scripts' linters.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::process::Command;

use libtest_mimic::Trial;
use serde::Deserialize;
use serde_json::Value;

use crate::support::{checkout, finish, mergeproof};
use crate::{needing, program, shared};

#[derive(Deserialize)]
struct Expected {
    expect: String,
    undone: BTreeSet<String>,
    title: Option<String>,
}

pub fn trials() -> Vec<Trial> {
    vec![
        needing("gate::every_shape_is_right", shared("guard/shapes.tar.gz"), every_shape_is_right),
        needing("gate::the_scripts_pass_shellcheck", program("shellcheck"), |shellcheck| {
            let mut command = Command::new(shellcheck);
            let scripts = std::fs::read_dir(checkout().join("contrib")).unwrap();
            command.args(scripts.map(|script| script.unwrap().path()));
            assert_eq!(finish(&mut command).stdout, "");
        }),
    ]
}

fn every_shape_is_right(archive: PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let mut tar = Command::new("tar");
    finish(tar.current_dir(&folder).args(["--no-same-owner", "-xzf"]).arg(archive)).exits(0);
    let shapes = folder.path().join("shapes");
    let expected = std::fs::read(shapes.join("expected.json")).unwrap();
    let expected: BTreeMap<String, Expected> = serde_json::from_slice(&expected).unwrap();
    assert!(!expected.is_empty());
    for (name, Expected { expect, undone, title }) in expected {
        let mut command = mergeproof(&shapes);
        command.args(["guard", "--base=main", "--head=topic", "--format=json", "--repo", &name]);
        let done = finish(command.args(["--title", &title.unwrap_or_default()]));
        let code = ["clean", "flag", "refuse"].iter().position(|known| *known == expect);
        assert_eq!(done.code, code.map(|code| code as i32), "{name}: {}", done.stderr);
        let report: Value = serde_json::from_str(&done.stdout).unwrap_or_default();
        let findings = report["findings"].as_array().into_iter().flatten();
        let blocking = findings.filter(|finding| finding["blocking"] == true);
        let named = blocking.flat_map(|finding| finding["undoes"].as_array().unwrap());
        let named: BTreeSet<String> = named.map(|id| id.as_str().unwrap().to_owned()).collect();
        assert_eq!(named, undone, "{name}");
    }
}
