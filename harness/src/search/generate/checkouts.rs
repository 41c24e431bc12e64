//! Operations, and unsaved work that gets in their way.

use mergeproof_core::{Mode, Operation};
use mergeproof_engines::Capabilities;

use super::operations::{Choice, Editor, Operation as Change};
use super::{FORK, Graph, LONG_FORK, MOST_COMMITS, Recipe};
use crate::search::Sketch;
use crate::search::sketch::Tree;

const LONG_BRANCH: Graph = &[&[], &[0], &[1], &[0], &[2]];
const FAST_FORWARD: Graph = &[&[], &[0], &[1]];

#[derive(Clone, Copy, Debug)]
pub struct InCheckout {
    operation: Operation,
    has_index: bool,
}

impl Recipe {
    /// With one of the engine's operations if that `is_wanted`, and else plain.
    pub fn in_checkout(self, is_wanted: bool, can: Capabilities) -> Self {
        let operations = Operation::ALL.into_iter().filter(|it| is_wanted && can.has(*it));
        let operation = { self.steps[MOST_COMMITS - 3][0] }.among(operations);
        Self {
            checkout: operation.map(|operation| InCheckout { operation, has_index: can.index }),
            ..self
        }
    }

    pub(super) fn of_checkout(&self, InCheckout { operation, has_index }: InCheckout) -> Sketch {
        let choice = &mut { self.steps[MOST_COMMITS - 1][0] };
        let graph = match operation {
            Operation::Merge if choice.below(6) == 0 => FAST_FORWARD,
            Operation::Merge => self.graph,
            Operation::Rebase => [FORK, LONG_FORK, LONG_BRANCH][choice.below(3)],
            // Ours is built on the commit to take back.
            Operation::Revert => FAST_FORWARD,
            Operation::CherryPick | Operation::StashPop => [FORK, LONG_FORK][choice.below(2)],
        };
        let mut sketch = Sketch { operation: Some(operation), ..self.of_trees(graph) };
        if operation == Operation::Revert {
            sketch.commits.swap(1, 2);
            sketch.commits[1].parents = vec![0];
        }
        let ours = &sketch.commits[sketch.commits.len() - 2].files;
        let edited = |tree: &Tree, steps: &[Choice]| {
            let mut editor = Editor::new(tree.clone(), &sketch.commits);
            for mut choice in steps.iter().copied().take(2) {
                let changes =
                    self.palette.iter().chain(&[Change::Add, Change::ChangeLine, Change::Revert]);
                editor.apply(choice.among(changes.copied()).unwrap_or(Change::Add), choice);
            }
            editor.finish()
        };
        let [stages, edits] = [
            has_index && choice.below(3) == 0,
            choice.below(3) > 0 || operation == Operation::Merge,
        ];
        let index = edited(ours, if stages { &self.steps[MOST_COMMITS - 2] } else { &[] });
        let files = edited(&index, if edits { &self.steps[MOST_COMMITS - 1] } else { &[] });
        let gitlinks = |tree: &Tree| {
            Vec::from_iter(
                tree.iter()
                    .filter(|(_, it)| it.mode == Mode::Gitlink)
                    .map(|(path, it)| (path.clone(), it.clone())),
            )
        };
        let files = if gitlinks(&files) == gitlinks(&index) { files } else { index.clone() };
        Sketch { unsaved: vec![index, files], ..sketch }
    }
}
