//! Tries generated histories on one engine, and shrinks what fails.
//!
//! The work goes in rounds. A round depends on the seed and on earlier rounds alone, so a run
//! repeats exactly, with any number of jobs.

use std::collections::BTreeSet;
use std::ops::{ControlFlow, Range};
use std::time::Instant;

use super::generate::{Recipe, draw, recipes};
use super::groups::Interest;
use super::{Groups, Sketch, Symptom, shrink};
use crate::Result;
use crate::model::{Case, Class, Direction};
use crate::run::{Bench, Trial, each_in_parallel, in_batches};

const FIRST_ROUND: usize = 64;
const LARGEST_ROUND: usize = 4096;
const SHRINK_BUDGET: usize = 400;
/// What shrinking one failure is taken to cost, when planning a round's.
const USUAL_SHRINK: usize = 60;
/// One candidate may be tried in shrinking for this many generated cases.
const CASES_PER_CANDIDATE: usize = 10;
const CORPUS_LIMIT: usize = 4096;

#[derive(Clone, Copy, Debug, Default)]
pub struct Limit {
    /// Directional cases; each history gives two.
    pub cases: Option<usize>,
    pub deadline: Option<Instant>,
}

#[derive(Clone, Copy, Debug, Default, serde::Serialize)]
pub struct Progress {
    pub cases: usize,
    pub wrong: usize,
    pub unsupported: usize,
    /// Different combinations of conflict types and verdicts.
    pub combinations: usize,
}

/// Git's conflict types, whether the merge has several bases, and the engine's class.
type Combination = (BTreeSet<String>, bool, Class);

struct Observation {
    recipe: Recipe,
    directions: Vec<(Direction, Combination, BTreeSet<Symptom>)>,
}

pub struct Fuzzer<'a> {
    bench: &'a Bench,
    seed: u64,
    jobs: usize,
    /// Recipes that gave a combination for the first time.
    corpus: Vec<Recipe>,
    combinations: BTreeSet<Combination>,
    groups: Groups,
    progress: Progress,
    shrink_cost: usize,
}

impl<'a> Fuzzer<'a> {
    /// For the bench's first engine.
    pub fn new(bench: &'a Bench, seed: u64, jobs: usize) -> Self {
        let (corpus, combinations, groups, progress) = Default::default();
        Self { bench, seed, jobs, corpus, combinations, groups, progress, shrink_cost: 0 }
    }

    /// `report` may end the run early, as the limit does.
    pub fn run(
        mut self,
        limit: Limit,
        mut report: impl FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<(Progress, Groups)> {
        let total = limit.cases.map_or(usize::MAX, |cases| cases.div_ceil(2));
        let out_of_time = || limit.deadline.is_some_and(|deadline| Instant::now() >= deadline);
        let (mut start, mut stopped) = (0, false);
        while start < total && !stopped {
            let length = start.clamp(FIRST_ROUND, LARGEST_ROUND).min(total - start);
            let (bench, seed, corpus) = (self.bench, self.seed, self.corpus.clone());
            let work = |part: Range<usize>| {
                observe(bench, seed, &corpus, start + part.start..start + part.end)
            };
            let mut failures = Vec::new();
            in_batches(length, self.jobs, work, |observations| {
                observations.into_iter().for_each(|it| self.learn(it, &mut failures));
                stopped = report(self.progress).is_break() || out_of_time();
                Ok(if stopped { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
            })?;
            self.shrink_all(failures, &|| stopped || out_of_time())?;
            start += length;
        }
        Ok((self.progress, self.groups))
    }

    fn learn(&mut self, observation: Observation, failures: &mut Vec<(Interest, Symptom, Sketch)>) {
        let (mut is_new, mut queued) = (false, BTreeSet::new());
        for (direction, combination, symptoms) in observation.directions {
            self.progress.cases += 1;
            self.progress.wrong += usize::from(combination.2 == Class::EngineWrong);
            self.progress.unsupported += usize::from(combination.2 == Class::EngineUnsupported);
            is_new |= self.combinations.insert(combination);
            for symptom in symptoms {
                let interest = self.groups.count(&symptom);
                if interest != Interest::None && queued.insert(symptom.clone()) {
                    failures.push((
                        interest,
                        symptom,
                        observation.recipe.sketch().toward(direction),
                    ));
                }
            }
        }
        self.progress.combinations = self.combinations.len();
        if is_new && self.corpus.len() < CORPUS_LIMIT {
            self.corpus.push(observation.recipe);
        }
    }

    /// The first failure with a symptom is always shrunk; others share what the budget leaves,
    /// each symptom in turn.
    fn shrink_all(
        &mut self,
        mut failures: Vec<(Interest, Symptom, Sketch)>,
        over: &(dyn Fn() -> bool + Sync),
    ) -> Result<()> {
        let mut turns = std::collections::BTreeMap::new();
        failures.sort_by_cached_key(|(interest, symptom, _)| {
            let turn = turns.entry(symptom.clone()).and_modify(|turn| *turn += 1).or_insert(0);
            (*interest != Interest::First, *turn)
        });
        let firsts = failures.partition_point(|(interest, ..)| *interest == Interest::First);
        let allowance =
            (self.progress.cases / CASES_PER_CANDIDATE).saturating_sub(self.shrink_cost);
        failures.truncate(firsts.max(allowance / USUAL_SHRINK));
        let results = each_in_parallel(&failures, self.jobs, |(interest, symptom, sketch)| {
            let worth_it = *interest == Interest::First || !over();
            if worth_it {
                shrink(self.bench, sketch.clone(), symptom, SHRINK_BUDGET)
            } else {
                Ok(None)
            }
        })?;
        for ((interest, symptom, sketch), shrunk) in failures.into_iter().zip(results) {
            match shrunk {
                Some(shrunk) => {
                    self.shrink_cost += shrunk.spent;
                    self.groups.add(&symptom, shrunk.sketch);
                }
                // It did not fail a second time, which is worth seeing too.
                None if interest == Interest::First => self.groups.add(&symptom, sketch),
                None => {}
            }
        }
        Ok(())
    }
}

fn observe(
    bench: &Bench,
    seed: u64,
    corpus: &[Recipe],
    numbers: Range<usize>,
) -> Result<Vec<Observation>> {
    let strategy = (recipes(bench.engines()[0].capabilities()), proptest::num::u32::ANY);
    let recipe = |number: usize| {
        let (fresh, pick) = draw(&strategy, seed, number as u64);
        // Half of the histories are close to one that showed something new.
        let known = corpus.get(pick as usize % (2 * corpus.len() + 1));
        known.map_or_else(|| fresh.clone(), |known| known.crossed_with(&fresh))
    };
    let recipes: Vec<Recipe> = numbers.map(recipe).collect();
    let cases: Vec<Case> = recipes.iter().map(|it| it.sketch().to_case(&Direction::BOTH)).collect();
    let batch = bench.examine(&cases.iter().collect::<Vec<_>>())?;
    let seen = |trial: &Trial| (trial.direction, combination(trial), Symptom::all_in(trial));
    let pairs = recipes.into_iter().zip(batch.trials.chunks(2));
    Ok(pairs
        .map(|(recipe, trials)| Observation {
            recipe,
            directions: trials.iter().map(seen).collect(),
        })
        .collect())
}

fn combination(trial: &Trial) -> Combination {
    let types = trial.git_outcome().into_iter().flat_map(|git| git.conflicts.values().flatten());
    let several_bases = trial.fixture.as_ref().is_some_and(|it| it.ancestry.bases.len() > 1);
    (types.cloned().collect(), several_bases, trial.judged[0].verdict.class)
}
