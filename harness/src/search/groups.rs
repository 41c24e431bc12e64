//! Sorts failures into bugs.
//!
//! One specimen is kept for each kind of fault and each shape that has no other within it. Every
//! failure counts towards a specimen whose shape it has, and specimens are grouped by their cause.

use std::collections::BTreeMap;

use mergeproof_judge::Shape;
use sha2::{Digest, Sha256};

use super::{Category, Sketch, Symptom};
use crate::report::cause::{Cause, Causes};

#[derive(Default)]
pub struct Groups {
    /// With the failures that each stands for.
    specimens: Vec<(Specimen, usize)>,
    /// Counts the changes to the specimens.
    revision: usize,
}

#[derive(Clone)]
pub struct Specimen {
    /// Fit for a file, and the same whenever the same specimen is found.
    pub name: String,
    pub symptom: Symptom,
    pub sketch: Sketch,
    /// What goes wrong, in words.
    pub findings: Vec<String>,
}

pub struct Group<'a> {
    pub category: Category,
    pub known_bug: Option<String>,
    /// What its specimens share.
    pub shape: Shape,
    pub failures: usize,
    /// The plainest first.
    pub specimens: Vec<&'a Specimen>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Key {
    New(Cause),
    Known(String),
}

impl Groups {
    /// Counts the failure if a specimen stands for it, and says whether one does.
    pub fn absorb(&mut self, symptom: &Symptom) -> bool {
        let is_alike = |it: &Symptom| match symptom.known_bug {
            Some(_) => symptom.family() == it.family(),
            None => symptom.reduces_to(it),
        };
        let found = self.specimens.iter_mut().find(|(it, _)| is_alike(&it.symptom));
        found.map(|(_, failures)| *failures += 1).is_some()
    }

    /// It takes the place of those that reduce to it, and stands for so many `more` failures.
    pub fn add(&mut self, new: Specimen, more: usize) {
        let replaced =
            self.specimens.extract_if(.., |(old, _)| old.symptom.reduces_to(&new.symptom));
        let failures = more + replaced.map(|(_, failures)| failures).sum::<usize>();
        self.specimens.push((new, failures));
        self.revision += 1;
    }

    pub fn revision(&self) -> usize {
        self.revision
    }

    pub fn specimens(&self) -> impl Iterator<Item = &Specimen> {
        self.specimens.iter().map(|(specimen, _)| specimen)
    }

    /// By category, new before known, and then the commonest first. `known_bug` names a specimen's.
    pub fn sorted(&self, known_bug: impl Fn(&Specimen) -> Option<String>) -> Vec<Group<'_>> {
        let mut causes = BTreeMap::<Category, Causes>::new();
        let mut specimens =
            Vec::from_iter(self.specimens.iter().map(|(it, count)| (it, *count, known_bug(it))));
        for (Specimen { symptom, .. }, ..) in specimens.iter().filter(|it| it.2.is_none()) {
            causes.entry(symptom.category).or_default().add(&symptom.sign);
        }
        specimens.sort_by_key(|(it, ..)| (it.symptom.sign.shape.names().count(), &it.name));
        let mut groups = BTreeMap::new();
        for (specimen, failures, known_bug) in specimens {
            let Symptom { category, ref sign, .. } = specimen.symptom;
            let new = || Key::New(causes[&category].of(sign).0);
            let key = (category, known_bug.clone().map_or_else(new, Key::Known));
            let empty = Group {
                category,
                known_bug,
                shape: sign.shape,
                failures: 0,
                specimens: Vec::new(),
            };
            let group = groups.entry(key).or_insert(empty);
            (group.shape, group.failures) = (group.shape & sign.shape, group.failures + failures);
            group.specimens.push(specimen);
        }
        let mut groups = Vec::from_iter(groups.into_values());
        groups.sort_by_key(|it| {
            (it.category, it.known_bug.is_some(), std::cmp::Reverse(it.failures))
        });
        groups
    }
}

impl Specimen {
    pub fn new(symptom: Symptom, sketch: Sketch, findings: Vec<String>) -> Self {
        let kind = &symptom.sign.kind;
        let words = kind.split(|c: char| !c.is_ascii_alphanumeric()).filter(|it| !it.is_empty());
        let digest = Sha256::digest(sketch.to_scenario(format!("{symptom:?}")).to_string());
        let name = format!(
            "{}-{}",
            words.take(7).collect::<Vec<_>>().join("-"),
            hex::encode(&digest[..4])
        );
        Self { name: name.to_ascii_lowercase(), symptom, sketch, findings }
    }
}
