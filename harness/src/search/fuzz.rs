//! Tries generated histories on one engine, and shrinks what fails.
//!
//! The work goes in rounds. A round depends on the seed and on earlier rounds alone, so a run
//! repeats exactly, with any number of jobs.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::time::Duration;

use mergeproof_core::Result;
use mergeproof_host::cutoff::Cutoff;
use mergeproof_host::schedule::{Batching, in_order};
use mergeproof_judge::Class;

use super::generate::{Recipe, draw, recipes};
use super::{Groups, Specimen, Symptom, Triage, shrink};
use crate::case::{Case, Direction};
use crate::run::{Executor, Trial};

const FIRST_ROUND: usize = 64;
/// What fails in the last round of a timed search stays unshrunk, so rounds are short.
const LARGEST_ROUND: usize = 2048;
const SHRINK_BUDGET: usize = 400;
const CORPUS_LIMIT: usize = 4096;
/// A checkout costs as much as so many plain cases.
const CHECKOUTS: u32 = 32;

/// How long after the search new failures may still be shrunk and saved.
pub const GRACE: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, Debug)]
pub struct Limit {
    /// Directional cases; a plain merge gives two.
    pub cases: Option<usize>,
    pub cutoff: Cutoff,
}

#[derive(Clone, Copy, Debug, Default, serde::Serialize)]
pub struct Progress {
    pub cases: usize,
    /// The cases with a verdict on the engine.
    pub judged: usize,
    pub wrong: usize,
    pub unsupported: usize,
    /// Different combinations of conflict types and verdicts.
    pub combinations: usize,
}

/// Git's conflict types, whether the merge has several bases, and the engine's class.
type Combination = (BTreeSet<String>, bool, Class);

struct Observation {
    recipe: Recipe,
    /// Each symptom comes with what it means here, in words.
    directions: Vec<(Direction, Combination, BTreeMap<Symptom, Vec<String>>)>,
}

/// Hears of every step, so that nothing found is lost with the process.
pub type Observer<'a> = dyn FnMut(Progress, &Groups) -> Result<()> + 'a;

pub struct Fuzzer<'a> {
    executor: &'a Executor,
    triage: Triage<'a>,
    seed: u64,
    jobs: usize,
    /// One history in so many is tried in a checkout.
    checkouts: u32,
    /// Recipes that gave a combination for the first time.
    corpus: Vec<Recipe>,
    combinations: BTreeSet<Combination>,
    groups: Groups,
    progress: Progress,
}

impl<'a> Fuzzer<'a> {
    /// For the executor's first engine.
    pub fn new(executor: &'a Executor, triage: Triage<'a>, seed: u64, jobs: usize) -> Self {
        let (corpus, combinations, groups, progress) = Default::default();
        Self {
            executor,
            triage,
            seed,
            jobs,
            checkouts: CHECKOUTS,
            corpus,
            combinations,
            groups,
            progress,
        }
    }

    pub fn only_in_checkouts(self, only: bool) -> Self {
        Self { checkouts: if only { 1 } else { CHECKOUTS }, ..self }
    }

    pub fn run(mut self, limit: Limit, observer: &mut Observer) -> Result<(Progress, Groups)> {
        let total = limit.cases.unwrap_or(usize::MAX);
        let (executor, seed, checkouts) =
            (&self.executor.until(limit.cutoff), self.seed, self.checkouts);
        let mut start = 0;
        while self.progress.cases < total && !executor.is_past_cutoff() {
            let length = start
                .clamp(FIRST_ROUND, LARGEST_ROUND * checkouts as usize / CHECKOUTS as usize)
                .min((total - self.progress.cases).div_ceil(2));
            let (corpus, triage) = (self.corpus.clone(), self.triage);
            let work = |part: Range<usize>| {
                observe(
                    (executor, triage),
                    (seed, checkouts),
                    &corpus,
                    start + part.start..start + part.end,
                )
            };
            let mut failures = Vec::new();
            // Past the cutoff a batch is empty at once, and the other threads' may still hold a
            // failure.
            in_order(length, self.jobs, Batching::Timed, work, |observations| {
                for mut observation in observations {
                    // The last history may have one direction more than was asked for.
                    observation.directions.truncate(total - self.progress.cases);
                    self.learn(observation, &mut failures);
                }
                observer(self.progress, &self.groups)
            })?;
            self.shrink_all(failures, limit.cutoff, observer)?;
            start += length;
        }
        Ok((self.progress, self.groups))
    }

    fn learn(&mut self, observation: Observation, failures: &mut Vec<Specimen>) {
        let mut is_new = false;
        for (direction, combination, symptoms) in observation.directions {
            self.progress.cases += 1;
            self.progress.judged += usize::from(combination.2.is_verdict());
            self.progress.wrong += usize::from(combination.2 == Class::EngineWrong);
            self.progress.unsupported += usize::from(combination.2 == Class::EngineUnsupported);
            is_new |= self.combinations.insert(combination);
            for (symptom, findings) in symptoms {
                // It stands for its like at once, so that a kill does not lose it.
                if !self.groups.absorb(&symptom) {
                    let sketch = observation.recipe.sketch().toward(direction);
                    let specimen = Specimen::new(symptom, sketch, findings);
                    self.groups.add(specimen.clone(), 1);
                    failures.push(specimen);
                }
            }
        }
        self.progress.combinations = self.combinations.len();
        if is_new && self.corpus.len() < CORPUS_LIMIT {
            self.corpus.push(observation.recipe);
        }
    }

    /// Shrinks one failure of each kind at a time, since what is left of it may stand for others.
    fn shrink_all(
        &mut self,
        mut failures: Vec<Specimen>,
        cutoff: Cutoff,
        observer: &mut Observer,
    ) -> Result<()> {
        // Half of the grace is left for saving.
        let (executor, triage) = (self.executor.until(cutoff.with_grace(GRACE / 2)), self.triage);
        failures.sort_by_key(|it| it.symptom.sign.shape.names().count());
        while !failures.is_empty() && !executor.is_past_cutoff() {
            let mut wave: Vec<Specimen> = Vec::new();
            failures.retain(|it| {
                let is_kept = self.groups.specimens().any(|kept| kept.name == it.name);
                let waits = wave.iter().any(|other| other.symptom.family() == it.symptom.family());
                wave.extend((is_kept && !waits).then(|| it.clone()));
                is_kept && waits
            });
            let work = |at: Range<usize>| {
                let Specimen { symptom, sketch, .. } = wave[at.start].clone();
                shrink((&executor, triage), sketch, symptom, SHRINK_BUDGET)
            };
            // What does not fail a second time stays as it is, which is worth seeing too.
            in_order(wave.len(), self.jobs, Batching::Singly, work, |shrunk| {
                shrunk.into_iter().for_each(|it| self.groups.add(it, 0));
                observer(self.progress, &self.groups)
            })?;
        }
        Ok(())
    }
}

fn observe(
    (executor, triage): (&Executor, Triage),
    (seed, checkouts): (u64, u32),
    corpus: &[Recipe],
    numbers: Range<usize>,
) -> Result<Vec<Observation>> {
    if executor.is_past_cutoff() {
        return Ok(Vec::new());
    }
    let can = executor.engines()[0].capabilities();
    let strategy = (recipes(can), proptest::num::u32::ANY);
    let recipe = |number: usize| {
        let (fresh, pick) = draw(&strategy, seed, number as u64);
        // Half of the histories are close to one that showed something new.
        let known = corpus.get(pick as usize % (2 * corpus.len() + 1));
        let recipe = known.map_or_else(|| fresh.clone(), |known| known.crossed_with(&fresh));
        recipe.in_checkout((pick >> 16) % checkouts == 0, can)
    };
    let recipes: Vec<Recipe> = numbers.map(recipe).collect();
    let cases: Vec<Case> = recipes.iter().map(|it| it.sketch().to_case(&Direction::BOTH)).collect();
    let batch = executor.examine(&cases.iter().collect::<Vec<_>>())?;
    let seen = |trial: &Trial| {
        let explained = |symptom: Symptom| (symptom.clone(), symptom.explained(trial));
        (
            trial.direction,
            combination(trial),
            triage.symptoms(trial).into_iter().map(explained).collect(),
        )
    };
    let pairs = recipes.into_iter().zip(batch.trials.chunk_by(|a, b| std::ptr::eq(a.case, b.case)));
    Ok(pairs
        .map(|(recipe, trials)| Observation {
            recipe,
            directions: trials
                .iter()
                .filter(|trial| !trial.judged[0].was_skipped())
                .map(seen)
                .collect(),
        })
        .collect())
}

fn combination(trial: &Trial) -> Combination {
    let types = trial.git_outcome().into_iter().flat_map(|git| git.conflicts.values().flatten());
    let several_bases = trial.fixture.as_ref().is_ok_and(|it| it.ancestry.bases.len() > 1);
    (types.cloned().collect(), several_bases, trial.judged[0].verdict.class)
}
