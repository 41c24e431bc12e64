//! The judge must accuse no correct engine, and miss no planted fault.

mod path_level;
mod planted;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use mergeproof::internals::case::{Case, Direction};
use mergeproof::internals::run::{Executor, Trial};
use mergeproof::internals::search::generate::{draw, recipes};
use mergeproof::internals::source::Catalog;
use mergeproof_core::{DirectoryRenames, HashKind, MergeOptions, Store};
use mergeproof_engines::{Context, Engine, EngineTable};
use mergeproof_host::oracle::Git;
use mergeproof_judge::{Ancestry, Class};

use self::path_level::PathLevel;
use self::planted::FAULTS;
use crate::support::{finish, mergeproof};

/// `MERGEPROOF_PROOF_CASES=100000` runs the whole proof.
fn generated_cases() -> Vec<Case> {
    let count: u64 = std::env::var("MERGEPROOF_PROOF_CASES").map_or(3000, |n| n.parse().unwrap());
    let strategy = recipes(Default::default());
    let case = |number| Case {
        id: format!("generated number {number}"),
        ..draw(&strategy, 2027, number).sketch().to_case(&Direction::BOTH)
    };
    (0..count / 2).map(case).collect()
}

fn catalog(groups: &[&str]) -> Vec<Case> {
    let groups: Vec<String> = groups.iter().map(|group| (*group).to_owned()).collect();
    Catalog::load(&groups, &[]).unwrap().cases
}

fn each_trial(engines: Vec<Arc<dyn Engine>>, cases: &[Case], mut visit: impl FnMut(&Trial)) {
    let scratch = mergeproof_host::scratch::Scratch::temporary().unwrap();
    let executor = Executor::new(
        Git::locate(None).unwrap(),
        engines,
        scratch.path().into(),
        Duration::from_secs(600),
    );
    for chunk in cases.chunks(256) {
        executor
            .examine(&chunk.iter().collect::<Vec<_>>())
            .unwrap()
            .trials
            .iter()
            .for_each(&mut visit);
    }
}

fn accusations_of_path_level(cases: &[Case]) -> Vec<String> {
    let mut accusations = Vec::new();
    each_trial(vec![Arc::new(PathLevel)], cases, |trial| {
        let verdict = &trial.judged[0].verdict;
        // Git dies on a few generated merges, which leaves nothing to compare with.
        if verdict.class == Class::EngineWrong
            || (verdict.class == Class::HarnessError && trial.git.is_ok())
        {
            accusations.push(format!(
                "{} {:?}",
                trial.case.directional_id(trial.direction),
                verdict.reasons
            ));
        }
    });
    accusations
}

#[test]
fn a_correct_engine_without_renames_is_never_wrong_on_the_catalog() {
    assert_eq!(accusations_of_path_level(&catalog(&[])), [""; 0]);
}

#[test]
fn a_correct_engine_without_renames_is_never_wrong_on_generated_cases() {
    assert_eq!(accusations_of_path_level(&generated_cases()), [""; 0]);
}

#[test]
fn every_planted_fault_is_caught_for_the_right_reason() {
    let mut cases = catalog(&["text", "field", "t64xx", "native"]);
    cases.extend(catalog(&["matrix"]).into_iter().step_by(7));
    // The laws must find them without a scenario's help.
    cases.iter_mut().for_each(|case| case.expect = None);
    let faulty = FAULTS.iter().map(|fault| Arc::new(*fault) as Arc<dyn Engine>);
    let engines = [Arc::new(PathLevel) as Arc<dyn Engine>].into_iter().chain(faulty).collect();
    let (mut caught, mut missed) = (BTreeSet::new(), Vec::new());
    each_trial(engines, &cases, |trial| {
        for (fault, judged) in FAULTS.iter().zip(&trial.judged[1..]) {
            let verdict = &judged.verdict;
            if verdict.class == Class::EngineWrong {
                caught.extend(
                    verdict
                        .reasons
                        .iter()
                        .any(|it| it.to_string().starts_with(fault.reason))
                        .then_some(fault.name),
                );
            } else if is_beyond_doubt(trial)
                && verdict.class != Class::EqualToGit
                && verdict.laws.false_conflict == Some(false)
            {
                missed.push(format!(
                    "{} {} {:?}",
                    fault.name,
                    trial.case.directional_id(trial.direction),
                    verdict.reasons
                ));
            }
        }
    });
    let uncaught: Vec<_> =
        FAULTS.iter().map(|fault| fault.name).filter(|name| !caught.contains(name)).collect();
    assert_eq!(uncaught, [""; 0]);
    assert_eq!(missed, [""; 0]);
    assert!(FAULTS.len() >= 25);
}

/// Git and the correct engine agree on a clean merge, so any other clean result is a fault,
/// unless equal lines leave room for another alignment.
fn is_beyond_doubt(trial: &Trial) -> bool {
    let repeats = ["repeated", "equal-lines"].iter().any(|word| trial.case.id.contains(word));
    let correct = &trial.judged[0];
    let is_clean = correct.attempt.result.as_ref().is_ok_and(|outcome| outcome.is_clean());
    correct.verdict.class == Class::EqualToGit && is_clean && !repeats
}

#[test]
fn git_is_wrong_on_the_catalog_only_by_its_known_bugs() {
    let folder = tempfile::tempdir().unwrap();
    let args = ["run", "--engine", "git", "--allow-known-bugs"];
    finish(mergeproof(folder.path()).args(args)).exits(0);
}

#[test]
fn git_is_wrong_on_generated_cases_only_where_a_confirmed_bug_can_strike() {
    let (cases, mut suspects) = (generated_cases(), Vec::new());
    each_trial(vec![git_engine()], &cases, |trial| {
        if trial.judged[0].verdict.class.is_failure() && !has_shape_of_a_git_bug(trial) {
            let options = MergeOptions { directory_renames: DirectoryRenames::False };
            suspects.push(Case {
                options,
                directions: vec![trial.direction],
                ..trial.case.clone()
            });
        }
    });
    // What is left must be a fault of Git's directory renames, and so go away with them.
    each_trial(vec![git_engine()], &suspects, |trial| {
        let verdict = &trial.judged[0].verdict;
        let id = trial.case.directional_id(trial.direction);
        assert!(
            !verdict.class.is_failure() || has_shape_of_a_git_bug(trial),
            "{id} {:?}",
            verdict.reasons
        );
    });
}

fn git_engine() -> Arc<dyn Engine> {
    let context = Context { scratch: std::env::temp_dir(), git: Git::locate(None).unwrap() };
    EngineTable::built_in().open("git", &context).unwrap()
}

/// Each shape is that of a `git-` entry of `known_bugs.json`.
fn has_shape_of_a_git_bug(trial: &Trial) -> bool {
    let reasons = &trial.judged[0].verdict.reasons;
    let all = |start: &str| reasons.iter().all(|reason| reason.to_string().starts_with(start));
    let store = Store::in_memory(HashKind::Sha1);
    let sides = trial.case.history.build(&store).unwrap();
    let base = Ancestry::of(&store, sides.a, sides.b).unwrap().tree;
    let [a, b] = [sides.a, sides.b].map(|side| store.commit(side).unwrap().tree);
    let paths = base.differences(&store, &[a, b]).unwrap();
    // A rename lands on a path that the other side also fills, with the same content or none.
    let collides = paths.iter().any(|(_, old, sides)| match sides[..] {
        [Some(a), Some(b)] if old.entry().is_none() => {
            a == b || a.id.is_empty_blob() || b.id.is_empty_blob()
        }
        _ => false,
    });
    let removes = paths.iter().any(|(_, old, sides)| !old.is_absent() && sides.contains(&None));
    all("engine_error:git ended with signal")
        || all("lost_change:resolution:")
        || (collides && removes)
}

#[test]
fn a_file_that_the_bases_dispute_may_follow_a_renamed_directory() {
    let scenario = r#"
        format = 1
        about = "The bases disagree on `dir/x`. A keeps it as a file, and B dissolves `dir`."
        commit = [
          { id = "O" },
          { id = "L", parents = ["O"], edits = [{ write = "dir/x", text = "" }, { write = "dir/y", lines = 3 }] },
          { id = "R", parents = ["O"], edits = [{ write = "dir/x/x", text = "" }] },
          { id = "A", parents = ["R", "L"], edits = [{ take = "dir", from = "L" }] },
          { id = "B", parents = ["L", "R"], edits = [{ delete = "dir/x" }, { move = "dir/y", to = "dir" }] },
        ]
        merge = [{ sides = ["A", "B"], one_way = true, directory_renames = "true", git = [{ may_abort = true }] }]
    "#;
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("case.toml"), scenario).unwrap();
    let rows =
        finish(mergeproof(folder.path()).args(["run", "--scenarios", "case.toml"])).exits(0).rows();
    let files = rows[0]["evidence"]["files"].as_array().unwrap();
    assert!(
        files.iter().any(|file| file["path"] == "x" && file["engine"].is_object()),
        "{files:?}"
    );
}
