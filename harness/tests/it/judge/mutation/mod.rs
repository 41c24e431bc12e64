//! Damages correct results once each. Every mutant must break a law, or survive by an allowance at
//! the damaged path.

mod kinds;
mod mutant;
mod score;

use std::sync::Arc;

use fastrand::Rng;
use mergeproof::internals::case::Case;
use mergeproof::internals::run::Trial;
use mergeproof_core::{BString, Entry, Outcome, Store};
use mergeproof_judge::{BaseVersion, Judgement, Merge, Subject};

use self::kinds::Kind;
use self::mutant::{Mutant, Site};
use self::score::{Fate, Scores};
use super::cases::{self, setting};
use super::path_level::PathLevel;

/// How many paths each kind is tried on before it is given up for a result.
const TRIES: usize = 6;

#[test]
fn a_damaged_result_is_wrong_or_has_an_allowance() {
    let folder = tempfile::tempdir().unwrap();
    let mut engines = Vec::from(cases::git_in_each_style(folder.path()));
    engines.push(Arc::new(PathLevel));
    engines.extend(cfg!(feature = "libgit2").then(|| cases::engine("libgit2")));
    let count = setting("MUTATED", 300);
    let mut rng = Rng::with_seed(cases::seed());
    let catalog = rng.choose_multiple(cases::catalog(), count as usize / 2);
    let sources: [(_, Vec<Case>); 3] = [
        ("catalog", catalog),
        ("generated", cases::generated(count, Default::default())),
        ("real", cases::real(count / 4)),
    ];

    let (kinds, mut scores) = (kinds::all(), Scores::default());
    for (source, cases) in sources {
        cases::each_trial(&engines, &cases, |store, trial| {
            let engine = rng.usize(..engines.len());
            let name = engines[engine].identity().name;
            mutate(store, trial, engine, &kinds, &mut rng, &mut |kind, fate, groups| {
                let id =
                    format!("{} by {name} {engine}", trial.case.directional_id(trial.direction));
                scores.add(kind, fate, &[groups, &[source, &name]].concat(), id);
            });
        });
    }
    println!("{scores}");
    scores.assert_good(
        &kinds,
        &["inside conflicts", "outside conflicts", "near renames", "several bases"],
    );
}

fn mutate(
    store: &Store,
    trial: &Trial,
    engine: usize,
    kinds: &[Kind],
    rng: &mut Rng,
    record: &mut dyn FnMut(&Kind, Fate, &[&str]),
) {
    let (Ok(fixture), Ok(correct)) = (&trial.fixture, &trial.judged[engine].attempt.result) else {
        return;
    };
    let merge = fixture.merge(store);
    // Without Git's result, so that the laws stand alone.
    let judge = |outcome: &Outcome| merge.judge(outcome, None, None, Subject::GIT).unwrap();
    let Some(Judgement::Explained { reading, .. }) = judge(correct).judgement else { return };
    let has_renames = !reading.is_empty()
        || trial
            .git_outcome()
            .is_some_and(|git| git.conflicts.values().flatten().any(|it| it.contains("rename")));
    let mut sites = sites(&merge, correct, rng);
    for kind in kinds {
        // One-sided changes are many, and easy.
        rng.shuffle(&mut sites);
        sites.sort_by_cached_key(|site| {
            site.sides.contains(&site.base)
                && !correct.conflicts.contains_key(&site.path)
                && rng.u8(..4) > 0
        });
        let damage = |site| {
            let mut mutant = Mutant { store, outcome: correct.clone(), site, rng };
            (kind.apply)(&mut mutant)?;
            let outcome = mutant.outcome;
            // What some engine did, and the laws accept, is no damage.
            let is_answer = |other: &Outcome| {
                (other.tree, &other.stages) == (outcome.tree, &outcome.stages)
                    && other.conflicts.keys().eq(outcome.conflicts.keys())
            };
            let mut valid = trial.judged.iter().filter(|it| !it.verdict.class.is_failure());
            (!valid.any(|it| it.attempt.result.as_ref().is_ok_and(is_answer)))
                .then_some((site, outcome))
        };
        let Some((site, outcome)) = sites.iter().take(TRIES).find_map(damage) else { continue };
        let mut groups = vec![match site.conflicts_in(correct).next().is_some() {
            true => "inside conflicts",
            false => "outside conflicts",
        }];
        groups.extend(has_renames.then_some("near renames"));
        groups.extend((fixture.ancestry.bases.len() > 1).then_some("several bases"));
        record(kind, Fate::of(&merge, &judge(&outcome), site, &outcome), &groups);
    }
}

/// Every path that differs anywhere, and one file that does not.
fn sites(merge: &Merge, correct: &Outcome, rng: &mut Rng) -> Vec<Site> {
    // A partial clone may lack it.
    let bystander = rng.choice(merge.store.files(correct.tree).unwrap());
    let bystander =
        bystander.filter(|(_, entry)| merge.store.content(*entry).is_ok()).map(|(path, _)| path);
    let trees = [merge.trees[0], merge.trees[1], correct.tree];
    let named = bystander.into_iter().chain(correct.stages.keys().cloned());
    let paths = merge.ancestry.tree.differences_and(merge.store, &trees, named).unwrap();
    let site = |(path, _, at): &(BString, BaseVersion, Vec<Option<Entry>>)| {
        let home = paths.iter().find(|it| it.0 == merge.undisplaced(path));
        let (base, sides) =
            home.map_or((None, [None; 2]), |(_, base, at)| (base.entry(), [at[0], at[1]]));
        Site {
            path: path.clone(),
            home: merge.undisplaced(path).into(),
            base,
            sides,
            result: at[2],
        }
    };
    paths.iter().map(site).collect()
}
