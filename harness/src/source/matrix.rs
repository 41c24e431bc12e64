//! Every pair of a list of small operations on one base.

use std::sync::Arc;

use serde::Deserialize;

use crate::case::{Case, History};
use crate::scenario::{CommitSpec, Edit, Scenario};

const OPERATIONS: &str = include_str!("../../../scenarios/matrix/operations.toml");

#[derive(Deserialize)]
struct Operations {
    base: Vec<Edit>,
    #[serde(rename = "operation")]
    all: Vec<Operation>,
}

#[derive(Deserialize)]
struct Operation {
    name: String,
    edits: Vec<Edit>,
}

pub fn cases() -> Vec<Case> {
    let sides = Arc::new(["A", "B"].map(|side| {
        let text = OPERATIONS.replace("SIDE", side);
        toml::from_str::<Operations>(&text).expect("a test reads the embedded file")
    }));
    let count = sides[0].all.len();
    // A case runs in both directions, which covers the mirrored pair.
    let pairs = (0..count).flat_map(|a| (a..count).map(move |b| [a, b]));
    let case = |[a, b]: [usize; 2]| {
        let id = format!("matrix/{}--{}", sides[0].all[a].name, sides[1].all[b].name);
        let sides = sides.clone();
        let history = History::Built(Arc::new(move |store| {
            let commit = |id: &str, parents: &[&str], edits: &[Edit]| CommitSpec {
                id: id.to_owned(),
                parents: parents.iter().map(|parent| (*parent).to_owned()).collect(),
                time: None,
                edits: edits.to_vec(),
            };
            let commits = vec![
                commit("O", &[], &sides[0].base),
                commit("A", &["O"], &sides[0].all[a].edits),
                commit("B", &["O"], &sides[1].all[b].edits),
            ];
            let scenario = Scenario::new(String::new(), commits);
            scenario.build(store, &scenario.merges[0].sides)
        }));
        Case::new(id, "matrix", "native-matrix", history)
    };
    pairs.map(case).collect()
}
