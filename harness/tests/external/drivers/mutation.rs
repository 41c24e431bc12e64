//! Damages each correct merge of a driver once in every way, where no merge of lines gives it.

use std::collections::BTreeMap;

use bstr::ByteSlice;
use fastrand::Rng;
use mergeproof::internals::run::Trial;
use mergeproof_core::{FileMerge, Mode, Outcome, Store};
use mergeproof_judge::{Class, Rule, Subject, Unit};

use super::damage::{INDENTS, KINDS, Target};
use super::sameness::{is_indented, is_the_same};
use crate::cases::{self, setting};

/// The classes of the mutants in each group.
type Scores = BTreeMap<String, Vec<Class>>;

pub fn prove(spec: &str) {
    let (driver, count) = (cases::engine(spec), setting("MUTATED", 1200));
    let mut catalog = cases::catalog();
    catalog.retain(|case| case.id.starts_with("syntax/"));
    let generated = cases::generated(count, driver.capabilities());
    let (mut scores, mut rng) = (Scores::new(), Rng::with_seed(cases::seed()));
    for (source, cases) in
        [("catalog", catalog), ("generated", generated), ("real", cases::real(count / 4))]
    {
        cases::each_trial(std::slice::from_ref(&driver), &cases, |store, trial| {
            mutate(store, trial, &mut rng, &mut |groups, class| {
                for group in groups.iter().chain(&[source, "all"]) {
                    scores.entry((*group).to_owned()).or_default().push(class);
                }
            });
        });
    }
    let count = |group: &str, class| scores[group].iter().filter(|it| **it == class).count();
    for (group, mutants) in &scores {
        let [wrong, undecided] =
            [Class::EngineWrong, Class::HarnessError].map(|it| count(group, it));
        println!("| {group} | {} mutants | {wrong} wrong | {undecided} undecided |", mutants.len());
    }
    assert!(KINDS.iter().chain(INDENTS).all(|(kind, _)| count(kind, Class::EngineWrong) > 0));
    for (group, percent) in [("clean", 99), ("conflicted", 90)] {
        let (mutants, caught) = (scores[group].len(), count(group, Class::EngineWrong));
        assert!(
            mutants > 1000 && caught * 100 >= mutants * percent,
            "{caught} of {mutants} {group}"
        );
    }
}

fn mutate(store: &Store, trial: &Trial, rng: &mut Rng, record: &mut dyn FnMut([&str; 2], Class)) {
    let (Ok(fixture), Ok(correct)) = (&trial.fixture, &trial.judged[0].attempt.result) else {
        return;
    };
    let judge = |file: FileMerge| {
        let outcome = Outcome { file_merges: vec![file], ..correct.clone() };
        let subject = Subject { unit: Unit::Syntax, ..Subject::GIT };
        fixture.merge(store).judge(&outcome, None, None, subject).unwrap()
    };
    for file in &correct.file_merges {
        let by_syntax = [Rule::MergedBySyntax, Rule::LaidOutAnew];
        if !judge(file.clone()).allowances().iter().any(|it| by_syntax.contains(&it.rule)) {
            continue;
        }
        let [ours, theirs, text] =
            [file.sides[0], file.sides[1], file.result].map(|it| store.content(it).unwrap());
        let base = file.base.map_or(Default::default(), |it| store.content(it).unwrap());
        for (kind, damage) in KINDS.iter().chain(INDENTS.iter().filter(|_| is_indented(&file.path)))
        {
            let mut target = Target { base: &base, sides: [&ours, &theirs], text: &text, rng };
            let Some(mutant) =
                damage(&mut target).filter(|it| !is_the_same(&file.path, kind, [it, &text]))
            else {
                continue;
            };
            let result = store.write_entry(Mode::File, &mutant).unwrap();
            let verdict = judge(FileMerge { result, ..file.clone() });
            if verdict.class != Class::EngineWrong {
                let id = trial.case.directional_id(trial.direction);
                println!("## {kind}: {id} {} {}", file.path, verdict.class);
                print_difference(&text, &mutant);
            }
            record([kind, if file.is_clean { "clean" } else { "conflicted" }], verdict.class);
        }
    }
}

fn print_difference(text: &[u8], mutant: &[u8]) {
    let same = text.lines().zip(mutant.lines()).take_while(|(a, b)| a == b).count();
    for (sign, text) in [('-', text), ('+', mutant)] {
        text.lines()
            .skip(same)
            .take(4)
            .for_each(|line| println!("  {sign} {:.120}", line.as_bstr()));
    }
}
