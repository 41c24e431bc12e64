//! Cuts a failing history down for as long as it fails in the same way.

mod reductions;

use std::time::Duration;

use foldhash::HashSet;
use mergeproof_core::Result;
use mergeproof_judge::has_syntax_error;

pub use self::reductions::Size;
use self::reductions::{PASSES, tidied};
use super::{Sketch, Specimen, Symptom, Triage};
use crate::case::{Case, Direction};
use crate::run::Executor;

/// Candidates tried at once on an engine so quick that starting Git is most of the cost.
const WIDE: usize = 16;
const QUICK: Duration = Duration::from_millis(5);

/// `sketch` shows `symptom` from A to B on the executor's first engine, and so does the result,
/// which has no trait more. `None` if it does not. The result depends on `budget`, and on timing
/// only by the executor's cutoff.
pub fn shrink(
    (executor, triage): (&Executor, Triage),
    sketch: Sketch,
    symptom: Symptom,
    budget: usize,
) -> Result<Option<Specimen>> {
    let mut shrinker = Shrinker {
        executor,
        triage,
        symptom,
        left: budget + 1,
        width: 1,
        passed: HashSet::default(),
        findings: Vec::new(),
    };
    let Some((_, mut best)) = shrinker.first_failing([sketch].into_iter().enumerate())? else {
        return Ok(None);
    };
    // On a file that does not parse, such an engine takes another way, with other faults.
    let keeps_syntax = executor.engines()[0].capabilities().reformats && is_well_formed(&best);
    let mut size = None;
    while size.replace(Size::of(&best)) != Some(Size::of(&best)) {
        for pass in PASSES {
            // After a success the list is made anew, and what came before need not be tried again.
            let mut skip = 0;
            loop {
                let (reductions, size) = (pass(&best), Size::of(&best));
                let candidates = reductions.iter().enumerate().skip(skip);
                let candidates =
                    candidates.filter_map(|(at, reduction)| Some((at, reduction.apply(&best)?)));
                let is_better =
                    |it: &Sketch| Size::of(it) < size && (!keeps_syntax || is_well_formed(it));
                match shrinker.first_failing(candidates.filter(|(_, it)| is_better(it)))? {
                    Some(found) => (skip, best) = found,
                    None => break,
                }
            }
        }
    }
    for tidy in tidied() {
        shrinker.left = 1;
        let tidy = tidy(&best).filter(|it| !keeps_syntax || is_well_formed(it));
        if let Some((_, tidy)) = shrinker.first_failing(tidy.into_iter().enumerate())? {
            best = tidy;
        }
    }
    Ok(Some(Specimen::new(shrinker.symptom, best, shrinker.findings)))
}

struct Shrinker<'a> {
    executor: &'a Executor,
    triage: Triage<'a>,
    /// As the last candidate that failed has it.
    symptom: Symptom,
    left: usize,
    width: usize,
    passed: HashSet<u64>,
    /// Of the last candidate that failed.
    findings: Vec<String>,
}

impl Shrinker<'_> {
    fn first_failing(
        &mut self,
        mut candidates: impl Iterator<Item = (usize, Sketch)>,
    ) -> Result<Option<(usize, Sketch)>> {
        loop {
            let mut in_window = HashSet::default();
            let is_new = |(_, sketch): &(_, Sketch)| {
                !self.passed.contains(&key(sketch)) && in_window.insert(key(sketch))
            };
            let window: Vec<_> =
                candidates.by_ref().filter(is_new).take(self.width.min(self.left)).collect();
            if window.is_empty() || self.executor.is_past_cutoff() {
                return Ok(None);
            }
            let cases: Vec<Case> =
                window.iter().map(|(_, it)| it.to_case(&[Direction::AB])).collect();
            let batch = self.executor.examine(&cases.iter().collect::<Vec<_>>())?;
            let engine_time: Duration =
                batch.trials.iter().map(|it| it.judged[0].attempt.elapsed).sum();
            self.width = if engine_time < QUICK * window.len() as u32 { WIDE } else { 1 };
            for (candidate, trial) in window.into_iter().zip(&batch.trials) {
                self.left -= 1;
                let alike = self
                    .triage
                    .symptoms(trial)
                    .into_iter()
                    .filter(|it| self.symptom.reduces_to(it));
                if let Some(symptom) = alike.min_by_key(|it| it.sign.shape.names().count()) {
                    (self.findings, self.symptom) = (symptom.explained(trial), symptom);
                    return Ok(Some(candidate));
                }
                self.passed.insert(key(&candidate.1));
            }
        }
    }
}

fn is_well_formed(sketch: &Sketch) -> bool {
    let mut files = sketch.commits.iter().flat_map(|commit| &commit.files);
    !files.any(|(path, file)| has_syntax_error(path, &file.content))
}

fn key(sketch: &Sketch) -> u64 {
    std::hash::BuildHasher::hash_one(&foldhash::quality::FixedState::default(), sketch)
}
