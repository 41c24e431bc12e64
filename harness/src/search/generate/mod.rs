//! Random histories in which the two sides get in each other's way.
//!
//! A [`Recipe`] is a list of choices with no meaning of its own, so any change to one still
//! gives a valid history.

mod checkouts;
mod dialects;
mod operations;
mod program;

use mergeproof_core::{DirectoryRenames, MergeOptions, Mode};
use mergeproof_engines::Capabilities;
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use sha2::{Digest, Sha256};

use self::checkouts::InCheckout;
use self::dialects::DIALECTS;
use self::operations::{Choice, Editor, OPERATIONS, Operation};
use self::program::Program;
use super::sketch::{File, Sketch, Snapshot, Tree};

/// The parents of each commit.
type Graph = &'static [&'static [usize]];

const FORK: Graph = &[&[], &[0], &[0]];
const LONG_FORK: Graph = &[&[], &[0], &[1], &[1], &[2], &[3]];
const SYNCED: Graph = &[&[], &[0], &[0], &[1, 2], &[3], &[2]];
const MERGED_SIDE_BRANCH: Graph = &[&[], &[0], &[0], &[2, 1], &[1], &[3]];
const CRISS_CROSS: Graph = &[&[], &[0], &[0], &[1, 2], &[2, 1]];
const THREE_BASES: Graph = &[&[], &[0], &[0], &[0], &[1, 2], &[3, 2], &[4, 3], &[5, 1]];
const TWICE_CROSSED: Graph = &[&[], &[0], &[0], &[1, 2], &[2, 1], &[3, 4], &[4, 3]];
const UNRELATED: Graph = &[&[], &[]];
const MOST_COMMITS: usize = 8;
const MOST_OPERATIONS: usize = 7;

#[derive(Clone, Debug)]
pub struct Recipe {
    graph: Graph,
    /// The few operations that this history uses. Leaving most out makes the rest collide.
    palette: Vec<Operation>,
    first_files: Vec<Choice>,
    steps: Vec<Vec<Choice>>,
    clock: Option<Vec<i32>>,
    options: MergeOptions,
    /// The history is a plain fork of one file of code or data.
    is_syntactic: bool,
    checkout: Option<InCheckout>,
}

/// Recipes for the histories that an engine with these capabilities can merge.
pub fn recipes(can: Capabilities) -> impl Strategy<Value = Recipe> + use<> {
    let mut graphs = [[FORK; 12].as_slice(), &[LONG_FORK, SYNCED, MERGED_SIDE_BRANCH]].concat();
    if can.several_merge_bases {
        graphs.extend([CRISS_CROSS, CRISS_CROSS, CRISS_CROSS, THREE_BASES, TWICE_CROSSED]);
    }
    graphs.extend(can.unrelated_histories.then_some(UNRELATED));
    let mut operations = OPERATIONS.to_vec();
    operations.extend(can.gitlinks.then_some(Operation::ToGitlink));
    let renames = prop_oneof![
        3 => Just(DirectoryRenames::Conflict),
        3 => Just(DirectoryRenames::True),
        1 => Just(DirectoryRenames::False),
    ];
    let parts = (
        prop::sample::select(graphs),
        prop::collection::vec(prop::sample::select(operations), 2..9),
        prop::collection::vec(choices(), 1..6),
        prop::collection::vec(prop::collection::vec(choices(), 1..5), MOST_COMMITS),
        prop::option::weighted(0.15, prop::collection::vec(0..4, MOST_COMMITS)),
        renames,
    );
    parts.prop_map(move |(graph, palette, first_files, steps, clock, directory_renames)| {
        let is_syntactic = can.reformats && { steps[0][0] }.below(4) > 0;
        Recipe {
            graph: if is_syntactic { FORK } else { graph },
            palette,
            first_files,
            steps,
            clock,
            options: MergeOptions { directory_renames, ..MergeOptions::default() },
            is_syntactic,
            checkout: None,
        }
    })
}

fn choices() -> impl Strategy<Value = Choice> {
    any::<u64>().prop_map(Choice)
}

/// The same `seed` and `number` always draw the same value.
pub fn draw<S: Strategy>(strategy: &S, seed: u64, number: u64) -> S::Value {
    let digest = Sha256::digest([seed.to_le_bytes(), number.to_le_bytes()].concat());
    let rng = TestRng::from_seed(RngAlgorithm::XorShift, &digest[..16]);
    let tree = strategy.new_tree(&mut TestRunner::new_with_rng(Config::default(), rng));
    tree.expect("our strategies reject nothing").current()
}

impl Recipe {
    /// This recipe with a little of `other` in it.
    pub fn crossed_with(&self, other: &Self) -> Self {
        let mut crossed = self.clone();
        for steps in other.steps.iter().take(1 + other.first_files.len() % 3) {
            let mut choice = steps[0];
            let target = &mut crossed.steps[1 + choice.below(self.graph.len() - 1)];
            let at = choice.below(target.len());
            match choice.below(4) {
                0 if target.len() > 1 => drop(target.remove(at)),
                1 => target[at] = choice,
                _ => target.insert(at + choice.below(2), choice),
            }
            target.truncate(MOST_OPERATIONS);
        }
        if other.palette.len().is_multiple_of(3) {
            crossed.palette[other.palette.len() % self.palette.len()] = other.palette[0];
        }
        crossed
    }

    pub fn sketch(&self) -> Sketch {
        match self.checkout {
            Some(checkout) => self.of_checkout(checkout),
            None if self.is_syntactic => self.of_one_file(),
            None => self.of_trees(self.graph),
        }
    }

    fn of_one_file(&self) -> Sketch {
        let choice = &mut { self.first_files[0] };
        let (dialect, base) = (&DIALECTS[choice.below(DIALECTS.len())], Program::new(choice));
        let commit = |(at, parents): (usize, &&[usize])| {
            let program = base.edited(at, if parents.is_empty() { &[] } else { &self.steps[at] });
            let file =
                File { mode: Mode::File, content: program.written_in(dialect).into_bytes().into() };
            Snapshot {
                parents: parents.to_vec(),
                time: None,
                files: [(dialect.path.into(), file)].into(),
            }
        };
        Sketch::plain(FORK.iter().enumerate().map(commit).collect(), MergeOptions::default())
    }

    fn of_trees(&self, graph: Graph) -> Sketch {
        let mut commits: Vec<Snapshot> = Vec::new();
        for (at, parents) in graph.iter().enumerate() {
            let start =
                parents.first().map_or_else(Tree::new, |parent| commits[*parent].files.clone());
            let mut editor = Editor::new(start, &commits);
            let mut steps = &self.steps[at][..];
            if parents.is_empty() {
                self.first_files.iter().for_each(|choice| editor.apply(Operation::Add, *choice));
            }
            if let Some(other) = parents.get(1) {
                editor.merge(&commits[*other].files, steps[0]);
                steps = &steps[1..];
            }
            for mut choice in steps.iter().copied().filter(|_| at > 0) {
                editor.apply(self.palette[choice.below(self.palette.len())], choice);
            }
            // A side that changes nothing would waste the case.
            if matches!(parents, [parent] if *editor.tree() == commits[*parent].files) {
                editor.apply(Operation::Add, steps[0]);
            }
            let time = self.clock.as_ref().map(|days| days[at] * 86_400);
            commits.push(Snapshot { parents: parents.to_vec(), time, files: editor.finish() });
        }
        Sketch::plain(commits, self.options)
    }
}
