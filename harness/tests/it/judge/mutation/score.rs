//! What became of the mutants.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Write};

use bstr::ByteSlice;
use mergeproof_core::{Entry, Outcome};
use mergeproof_judge::{Class, Judgement, Merge, Move, Reason, Rule, Verdict};

use super::kinds::Kind;
use super::mutant::Site;

const SHOWN_BYTES: usize = 600;
const SHOWN_PATHS: usize = 12;

pub enum Fate {
    Caught(Vec<Reason>),
    /// With the rules, and the damaged file for a person to read.
    Allowed(Vec<Rule>, String),
    /// It passed without an allowance, or was not decided.
    Missed(String),
}

impl Fate {
    pub fn of(merge: &Merge, verdict: &Verdict, site: &Site, mutant: &Outcome) -> Self {
        if verdict.class == Class::EngineWrong {
            return Self::Caught(verdict.reasons.clone());
        }
        let mut names = vec![merge.undisplaced(&site.path)];
        if let Some(Judgement::Explained { reading, .. }) = &verdict.judgement {
            let moves = reading
                .iter()
                .filter(|it| it.paths().any(|path| merge.undisplaced(path) == site.home));
            names.extend(moves.flat_map(Move::paths).map(|path| merge.undisplaced(path)));
        }
        let here =
            verdict.allowances().iter().filter(|it| names.contains(&merge.undisplaced(&it.path)));
        let rules = Vec::from_iter(BTreeSet::from_iter(here.map(|it| it.rule)));
        let mut story = format!("{} {}", site.path, verdict.class);
        if let Some(Judgement::Explained { reading, allowances }) = &verdict.judgement {
            reading.iter().for_each(|step| write!(story, "\n    {step}").unwrap());
            allowances.iter().for_each(|it| write!(story, "\n    {it}").unwrap());
        }
        let short = |entries: &[Option<Entry>]| {
            Vec::from_iter(entries.iter().map(|it| {
                it.map_or("-".into(), |it| format!("{}:{:.4}", it.mode.octal(), it.id.to_string()))
            }))
            .join(" ")
        };
        let trees = [merge.trees[0], merge.trees[1], mutant.tree];
        for (path, base, entries) in
            merge.ancestry.tree.differences(merge.store, &trees).unwrap().iter().take(SHOWN_PATHS)
        {
            let stages = mutant.stages.get(path).map_or(String::new(), |it| short(&it.versions()));
            let state = if mutant.conflicts.contains_key(path) { "conflicts" } else { "" };
            write!(
                story,
                "\n    {path}: {} {} {state} {stages}",
                short(&[base.entry()]),
                short(entries)
            )
            .unwrap();
        }
        let damaged = merge.store.entry(mutant.tree, &site.path).unwrap();
        let versions: [(_, Option<Entry>); 5] = [
            ("base", site.base),
            ("ours", site.sides[0]),
            ("theirs", site.sides[1]),
            ("correct", site.result),
            ("mutant", damaged),
        ];
        for (name, entry) in versions.into_iter().filter_map(|(name, entry)| Some((name, entry?))) {
            let content = merge.store.content(entry).unwrap();
            let shown = content[..content.len().min(SHOWN_BYTES)].as_bstr();
            write!(story, "\n    {name:7} {} {shown:?}", entry.mode.octal()).unwrap();
        }
        if rules.is_empty() { Self::Missed(story) } else { Self::Allowed(rules, story) }
    }
}

#[derive(Clone, Copy, Default)]
struct Score {
    mutants: usize,
    allowed: usize,
    missed: usize,
}

#[derive(Default)]
pub struct Scores {
    groups: BTreeMap<String, Score>,
    /// The kinds that were caught for the reason that they should give.
    named_rightly: BTreeSet<String>,
    /// By what let them survive, and their kind.
    survivors: BTreeMap<String, Vec<String>>,
}

impl Scores {
    pub fn add(&mut self, kind: &Kind, fate: Fate, groups: &[&str], case: String) {
        for group in groups.iter().chain(&["all"]) {
            let score = self.groups.entry((*group).to_owned()).or_default();
            score.mutants += 1;
            score.allowed += usize::from(matches!(fate, Fate::Allowed(..)));
            score.missed += usize::from(matches!(fate, Fate::Missed(_)));
        }
        let (cause, story) = match fate {
            Fate::Caught(reasons) => {
                let is_right = reasons.iter().any(|it| it.to_string().starts_with(kind.reason));
                return self.named_rightly.extend(is_right.then(|| kind.name.clone()));
            }
            Fate::Allowed(rules, story) => {
                (Vec::from_iter(rules.iter().map(Rule::to_string)).join("+"), story)
            }
            Fate::Missed(story) => ("MISSED".to_owned(), story),
        };
        self.survivors
            .entry(format!("{cause}: {}", kind.name))
            .or_default()
            .push(format!("{case}: {story}"));
    }

    pub fn assert_good(&self, kinds: &[Kind], groups: &[&str]) {
        let has_stages = cfg!(feature = "libgit2");
        let names = kinds
            .iter()
            .map(|kind| &kind.name)
            .filter(|name| has_stages || !name.contains("stage"));
        assert_eq!(
            Vec::from_iter(names.filter(|name| !self.named_rightly.contains(*name))),
            [""; 0]
        );
        assert!(groups.iter().all(|group| self.groups[*group].mutants >= 100));
        for group in ["inside conflicts", "outside conflicts"] {
            let Score { mutants, missed, .. } = self.groups[group];
            assert!(missed * 1000 <= mutants, "{missed} of {mutants} missed {group}");
        }
        let Score { mutants, allowed, .. } = self.groups["all"];
        assert!(allowed * 100 < mutants, "{allowed} of {mutants} allowed");
    }
}

impl fmt::Display for Scores {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        for (cause, stories) in &self.survivors {
            writeln!(out, "## {} {cause}", stories.len())?;
            stories.iter().try_for_each(|story| writeln!(out, "  {story}"))?;
        }
        for (group, Score { mutants, allowed, missed }) in &self.groups {
            writeln!(out, "| {group} | {mutants} mutants | {allowed} allowed | {missed} missed |")?;
        }
        Ok(())
    }
}
