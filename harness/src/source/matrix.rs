//! Every pair of a list of small operations on one base.

use std::sync::Arc;

use mergeproof_core::{Commit, Operation, Result, Store};
use serde::Deserialize;

use crate::case::{Case, History, Sides};
use crate::scenario::{CommitSpec, Edit, Scenario};

const OPERATIONS: &str = include_str!("../../../scenarios/matrix/operations.toml");

#[derive(Deserialize)]
struct Operations {
    base: Vec<Edit>,
    #[serde(rename = "operation")]
    all: Vec<Change>,
}

#[derive(Deserialize)]
struct Change {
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
            scenario.build(store, &scenario.merges[0])
        }));
        Case::new(id, "matrix", "native-matrix", history)
    };
    pairs.map(case).collect()
}

/// Each pair as the three-way step of every other operation. Half of them take the mirrored pair.
pub fn under_each_operation() -> Vec<Case> {
    let under = |operation: Operation, case: &Case| {
        let id = format!("operations/{operation}/{}", case.id);
        let plain = case.history.clone();
        let history = History::Built(Arc::new(move |store| {
            let Sides { a, b, .. } = plain.build(store)?;
            match operation {
                Operation::Rebase => Ok(Sides::new(b, a)),
                Operation::Revert => as_revert(store, Sides::new(b, a)),
                _ => Ok(Sides::new(a, b)),
            }
        }));
        Case::new(id, "operations", "native-matrix", history).under(operation)
    };
    let pairs = cases();
    Operation::ALL[1..].iter().flat_map(|it| pairs.iter().map(|case| under(*it, case))).collect()
}

/// A line of history in which taking B back from A is the merge of these sides.
fn as_revert(store: &Store, Sides { a, b, .. }: Sides) -> Result<Sides> {
    let base = store.commit(b)?.parents[0];
    let mut line = Vec::new();
    for (at, (model, name)) in (0..).zip([(b, "O\n"), (base, "B\n"), (a, "A\n")]) {
        let (tree, time) = (store.commit(model)?.tree, store.commit(base)?.time + 60 * at);
        let parents = line.last().copied().into_iter().collect();
        line.push(store.write_commit(&Commit { tree, parents, time, message: name.into() })?);
    }
    Ok(Sides::new(line[2], line[1]))
}
