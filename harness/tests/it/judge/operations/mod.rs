//! Damages what a correct operation left in its checkout, once in each way.

mod kinds;

use std::collections::BTreeMap;

use fastrand::Rng;
use mergeproof::internals::search::Sketch;
use mergeproof_judge::{Class, Subject};

use self::kinds::{KINDS, Mutant};
use super::cases::{self, setting};

#[test]
fn a_damaged_checkout_is_wrong() {
    let mut engines = vec![cases::engine("git")];
    engines.extend(cfg!(feature = "libgit2").then(|| cases::engine("libgit2")));
    let all = cases::in_checkouts(setting("MUTATED", 300) as usize, engines[0].capabilities());
    let rng = &mut Rng::with_seed(cases::seed());
    // For each kind: the mutants, and those that were caught for the reason that it should give.
    let (mut scores, mut missed) = (BTreeMap::<_, [usize; 2]>::new(), Vec::new());
    cases::each_trial(&engines, &all, |store, trial| {
        let valid = trial.judged.iter().filter(|it| !it.verdict.class.is_failure());
        for correct in valid.filter_map(|it| it.attempt.result.as_ref().ok()?.aftermath.as_ref()) {
            let fixture = trial.fixture.as_ref().unwrap();
            let (merge, task) = (fixture.merge(store), &fixture.task);
            for (kind, reason, damage) in KINDS {
                let mut mutant = Mutant { store, task, after: (**correct).clone(), rng };
                if damage(&mut mutant).is_none() || mutant.after == **correct {
                    continue;
                }
                let outcome = mutant.after.into_outcome(store, task, merge.labels).unwrap();
                // Without Git's result, so that the laws stand alone.
                let verdict = merge.judge(&outcome, None, None, Subject::GIT).unwrap();
                let [mutants, named] = scores.entry(*kind).or_default();
                *mutants += 1;
                *named += usize::from(
                    verdict.reasons.iter().any(|it| it.to_string().starts_with(reason)),
                );
                if verdict.class != Class::EngineWrong {
                    let sketch = Sketch::capture(store, task, trial.case).unwrap();
                    missed
                        .push(sketch.to_scenario(format!("{kind}: {}", trial.case.id)).to_string());
                }
            }
        }
    });
    let mutants: usize = scores.values().map(|[mutants, _]| mutants).sum();
    println!("{}{scores:?}\n{} of {mutants} missed", missed.concat(), missed.len());
    assert!(KINDS.iter().all(|(kind, ..)| scores[kind][1] > 0), "{scores:?}");
    assert!(mutants > 5000 && missed.len() * 1000 <= mutants);
}
