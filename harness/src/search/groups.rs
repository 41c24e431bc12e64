//! Sorts shrunk failures into bugs.
//!
//! A group is one symptom with one set of ingredients, such as a rename or several merge bases.
//! Within it, one specimen is kept for each different pattern of changes.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use mergeproof_core::{Operation, path};
use sha2::{Digest, Sha256};

use super::shrink::Size;
use super::sketch::{Sketch, Tree};
use super::{Category, Symptom};

/// After this many shrinks that showed nothing new, a symptom is only sampled.
const PATIENCE: usize = 12;
const SPECIMENS_KEPT: usize = 5;

#[derive(Default)]
pub struct Groups {
    by_symptom: BTreeMap<Symptom, Tally>,
    /// Counts the changes to the specimens.
    revision: usize,
}

#[derive(Default)]
struct Tally {
    seen: usize,
    fruitless: usize,
    /// The first failure, which stands for the symptom until one is shrunk.
    unshrunk: Option<Specimen>,
    by_ingredients: BTreeMap<Vec<&'static str>, Family>,
}

#[derive(Default)]
struct Family {
    shrunk: usize,
    by_pattern: BTreeMap<String, Specimen>,
}

pub struct Group<'a> {
    pub symptom: &'a Symptom,
    pub ingredients: Vec<&'static str>,
    /// Failures that were not shrunk count towards the largest group of their symptom.
    pub failures: usize,
    /// Smallest first.
    pub specimens: Vec<&'a Specimen>,
}

#[derive(Clone)]
pub struct Specimen {
    /// Fit for a file, and the same whenever the same specimen is found.
    pub name: String,
    pub sketch: Sketch,
    /// What goes wrong, in words.
    pub findings: Vec<String>,
}

/// How much another failure with some symptom could teach.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interest {
    First,
    Some,
    None,
}

impl Groups {
    pub fn count(&mut self, symptom: &Symptom) -> Interest {
        let tally = self.by_symptom.entry(symptom.clone()).or_default();
        tally.seen += 1;
        let keen = tally.fruitless < PATIENCE && symptom.category == Category::Wrong;
        match tally.seen {
            1 => Interest::First,
            seen if keen || (seen.is_power_of_two() && seen.ilog2() % 2 == 0) => Interest::Some,
            _ => Interest::None,
        }
    }

    pub fn revision(&self) -> usize {
        self.revision
    }

    pub fn add_unshrunk(&mut self, symptom: &Symptom, specimen: Specimen) {
        self.by_symptom.entry(symptom.clone()).or_default().unshrunk = Some(specimen);
        self.revision += 1;
    }

    pub fn add(&mut self, symptom: &Symptom, shrunk: Specimen) {
        let tally = self.by_symptom.entry(symptom.clone()).or_default();
        tally.unshrunk = None;
        let family = tally.by_ingredients.entry(ingredients(symptom, &shrunk.sketch)).or_default();
        family.shrunk += 1;
        let before: Vec<String> = family.by_pattern.keys().cloned().collect();
        let name = shrunk.name.clone();
        let kept =
            family.by_pattern.entry(pattern(&shrunk.sketch)).or_insert_with(|| shrunk.clone());
        if shrunk.size() < kept.size() {
            *kept = shrunk;
        }
        if family.by_pattern.len() > SPECIMENS_KEPT {
            let largest = family.by_pattern.iter().max_by_key(|(_, specimen)| specimen.size());
            let largest = largest.map(|(pattern, _)| pattern.clone()).unwrap_or_default();
            family.by_pattern.remove(&largest);
        }
        tally.fruitless =
            if family.by_pattern.keys().eq(&before) { tally.fruitless + 1 } else { 0 };
        self.revision += usize::from(family.by_pattern.values().any(|kept| kept.name == name));
    }

    /// By category, and within one the commonest first.
    pub fn sorted(&self) -> Vec<Group<'_>> {
        let mut groups = Vec::new();
        for (symptom, tally) in &self.by_symptom {
            groups.extend(tally.unshrunk.iter().map(|specimen| Group {
                symptom,
                ingredients: ingredients(symptom, &specimen.sketch),
                failures: tally.seen,
                specimens: vec![specimen],
            }));
            let mut families: Vec<_> = tally.by_ingredients.iter().collect();
            families.sort_by_key(|(_, family)| Reverse(family.shrunk));
            let mut unshrunk =
                tally.seen.saturating_sub(families.iter().map(|(_, it)| it.shrunk).sum());
            for (ingredients, family) in families {
                let mut specimens: Vec<&Specimen> = family.by_pattern.values().collect();
                specimens.sort_by_cached_key(|specimen| specimen.size());
                let failures = family.shrunk + std::mem::take(&mut unshrunk);
                groups.push(Group {
                    symptom,
                    ingredients: ingredients.clone(),
                    failures,
                    specimens,
                });
            }
        }
        groups.sort_by_key(|group| (group.symptom.category, Reverse(group.failures)));
        groups
    }
}

impl Specimen {
    pub fn new(symptom: &Symptom, sketch: Sketch, findings: Vec<String>) -> Self {
        let words =
            symptom.kind.split(|c: char| !c.is_ascii_alphanumeric()).filter(|it| !it.is_empty());
        let digest = Sha256::digest(sketch.to_scenario(format!("{symptom:?}")).to_string());
        let name = format!(
            "{}-{}",
            words.take(7).collect::<Vec<_>>().join("-"),
            hex::encode(&digest[..4])
        );
        Self { name: name.to_ascii_lowercase(), sketch, findings }
    }

    fn size(&self) -> Size {
        Size::of(&self.sketch)
    }
}

fn ingredients(symptom: &Symptom, sketch: &Sketch) -> Vec<&'static str> {
    if symptom.is_self_explaining {
        return Vec::new();
    }
    let paths = sketch.paths();
    let renames = |at: usize| {
        let (before, after) = (sketch.start_of(at), &sketch.commits[at].files);
        let only_in = |one: &Tree, other: &Tree| one.keys().any(|path| !other.contains_key(path));
        only_in(before, after) && only_in(after, before)
    };
    let clashes = paths.iter().any(|file| paths.iter().any(|other| path::is_below(other, file)));
    let found = [
        ("a rename", (0..sketch.commits.len()).any(renames)),
        ("file against directory", clashes),
        ("merges in the history", sketch.commits.iter().any(|commit| commit.parents.len() > 1)),
    ];
    let operation = sketch.operation.map(|operation| match operation {
        Operation::Merge => "a merge in a checkout",
        Operation::CherryPick => "a cherry-pick",
        Operation::Revert => "a revert",
        Operation::Rebase => "a rebase",
        Operation::StashPop => "a stash",
    });
    operation
        .into_iter()
        .chain(found.into_iter().filter_map(|(name, present)| present.then_some(name)))
        .collect()
}

/// What each commit does to each path, whatever the names, the content and the direction.
fn pattern(sketch: &Sketch) -> String {
    let change =
        |at: usize, path| match (sketch.start_of(at).get(path), sketch.commits[at].files.get(path))
        {
            (old, new) if old == new => '.',
            (None, _) => 'A',
            (_, None) => 'D',
            (Some(old), Some(new)) if old.mode != new.mode => 'T',
            _ => 'M',
        };
    let count = sketch.commits.len();
    let spelled = |sides: [usize; 2]| {
        let of = |path| (0..count - 2).chain(sides).map(|at| change(at, path)).collect::<String>();
        let mut words: Vec<String> = sketch.paths().into_iter().map(of).collect();
        words.sort();
        words.join(" ")
    };
    BTreeSet::from([[count - 2, count - 1], [count - 1, count - 2]].map(spelled))
        .pop_first()
        .unwrap_or_default()
}
