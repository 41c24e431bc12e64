//! Damages each correct merge of a driver once in every way, where no merge of lines gives it.

use std::collections::BTreeMap;

use bstr::ByteSlice;
use fastrand::Rng;
use mergeproof::internals::run::Trial;
use mergeproof_core::{FileMerge, Mode, Outcome, Store};
use mergeproof_judge::{Class, Rule, Subject, Unit};

use super::damage::{INDENTS, KINDS, Target};
use crate::cases::{self, setting};

/// The number of mutants, and of those that were caught.
type Scores = BTreeMap<String, [usize; 2]>;

pub fn prove(spec: &str) {
    let (driver, count) = (cases::engine(spec), setting("MUTATED", 300));
    let mut catalog = cases::catalog();
    catalog.retain(|case| case.id.starts_with("syntax/"));
    let generated = cases::generated(count, driver.capabilities());
    let (mut scores, mut rng) = (Scores::new(), Rng::with_seed(cases::seed()));
    for (source, cases) in
        [("catalog", catalog), ("generated", generated), ("real", cases::real(count / 4))]
    {
        cases::each_trial(std::slice::from_ref(&driver), &cases, |store, trial| {
            mutate(store, trial, &mut rng, &mut |groups, is_caught| {
                for group in groups.iter().chain(&[source, "all"]) {
                    let [mutants, caught] = scores.entry((*group).to_owned()).or_default();
                    (*mutants, *caught) = (*mutants + 1, *caught + usize::from(is_caught));
                }
            });
        });
    }
    for (group, [mutants, caught]) in &scores {
        println!("| {group} | {mutants} mutants | {} survived |", mutants - caught);
    }
    assert!(KINDS.iter().chain(INDENTS).all(|(kind, _)| scores[*kind][1] > 0));
    let [mutants, caught] = scores["clean"];
    assert!(mutants > 2000 && caught * 100 >= mutants * 99, "{caught} of {mutants} caught");
}

fn mutate(store: &Store, trial: &Trial, rng: &mut Rng, record: &mut dyn FnMut([&str; 2], bool)) {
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
        let is_indented = [".py", ".yml", ".yaml"].iter().any(|it| file.path.ends_with_str(it));
        for (kind, damage) in KINDS.iter().chain(INDENTS.iter().filter(|_| is_indented)) {
            let mut target = Target { base: &base, sides: [&ours, &theirs], text: &text, rng };
            let Some(mutant) = damage(&mut target).filter(|it| !is_the_same(file, it, &text))
            else {
                continue;
            };
            let result = store.write_entry(Mode::File, &mutant).unwrap();
            let verdict = judge(FileMerge { result, ..file.clone() });
            let is_caught = verdict.class == Class::EngineWrong;
            if !is_caught {
                let id = trial.case.directional_id(trial.direction);
                println!("## {kind}: {id} {} {}", file.path, verdict.class);
                print_difference(&text, &mutant);
            }
            record([kind, if file.is_clean { "clean" } else { "conflicted" }], is_caught);
        }
    }
}

/// The same data, to a reader that is not the judge's, is no damage.
fn is_the_same(file: &FileMerge, mutant: &[u8], text: &[u8]) -> bool {
    let data = |text: &[u8]| match file.path.ends_with(b".toml") {
        true => toml::from_slice::<serde_json::Value>(text).ok().filter(|_| !text.contains(&b'#')),
        false => serde_json::from_slice(text).ok(),
    };
    mutant == text || data(text).is_some_and(|correct| data(mutant) == Some(correct))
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
