//! What changed between two runs.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::Path;

use foldhash::HashMap;
use serde::Serialize;

use super::brief::Release;
use super::read::each_record;
use super::reason;
use super::table::{one_line, section, shortened};
use crate::Result;
use crate::model::Class;

/// The most added or removed cases that the text names.
const LISTED: usize = 20;

/// It displays as text for a terminal.
#[derive(Debug, Serialize)]
pub struct Comparison {
    pub engines: Vec<Pairing>,
}

/// An engine of the old run and its counterpart in the new one.
#[derive(Debug, Serialize)]
pub struct Pairing {
    pub old: Option<String>,
    pub new: Option<String>,
    pub unchanged: usize,
    #[serde(flatten)]
    pub changes: BTreeMap<Kind, Vec<Change>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// Wrong or a harness error now, and neither before.
    Regressions,
    /// Wrong before and right now. To become unsupported or a harness error is no fix.
    Fixes,
    ChangedClasses,
    ChangedReasons,
    /// The `scenario_version` differs, so the verdicts are about different merges.
    Redefined,
    Added,
    Removed,
}

const TITLES: [(Kind, &str); 7] = [
    (Kind::Regressions, "Regressions"),
    (Kind::Fixes, "Fixes"),
    (Kind::ChangedClasses, "Other changes of class"),
    (Kind::ChangedReasons, "Changed reasons"),
    (Kind::Redefined, "Redefined cases"),
    (Kind::Added, "Added cases"),
    (Kind::Removed, "Removed cases"),
];

#[derive(Debug, Serialize)]
pub struct Change {
    pub row: Box<str>,
    pub old: Option<Verdict>,
    pub new: Option<Verdict>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Verdict {
    pub class: Class,
    pub reasons: Box<[String]>,
    pub scenario_version: u32,
}

type Cases = HashMap<Box<str>, Verdict>;
type Run = Vec<(Release<'static>, Cases)>;

impl Comparison {
    pub fn of_runs(old: &Path, new: &Path) -> Result<Self> {
        let (old, new) = std::thread::scope(|scope| {
            let old = scope.spawn(|| read(old));
            let new = read(new);
            (old.join().expect("reading does not panic"), new)
        });
        Ok(Self { engines: pair_engines(old?, new?) })
    }

    pub fn has_regressions(&self) -> bool {
        self.engines.iter().any(|pairing| !pairing.changes[&Kind::Regressions].is_empty())
    }
}

/// Of two rows for one case, the worse counts.
fn read(path: &Path) -> Result<Run> {
    let mut run = Run::new();
    each_record(&[path], |record| {
        let row = &record.brief;
        let seen = run.iter().position(|(engine, _)| *engine == row.engine);
        let index = seen.unwrap_or_else(|| {
            run.push((row.engine.owned(), Cases::default()));
            run.len() - 1
        });
        let (class, scenario_version) = (row.class, row.scenario_version);
        let verdict = || Verdict { class, reasons: (*row.reasons).into(), scenario_version };
        let kept = run[index].1.entry(row.id().into()).or_insert_with(verdict);
        if super::severity(class) > super::severity(kept.class) {
            *kept = verdict();
        }
        Ok(())
    })?;
    run.sort_by_key(|(engine, _)| engine.to_string());
    Ok(run)
}

/// Each new engine is compared with the same release, or else with the latest of its name, or
/// else, if both runs have a single engine, with that one.
fn pair_engines(old: Run, new: Run) -> Vec<Pairing> {
    let counterpart = |engine: &Release| {
        let named = (0..old.len()).filter(|&index| old[index].0.name == engine.name);
        let best = named.max_by_key(|&index| (old[index].0 == *engine, old[index].0.numbers()));
        best.or((old.len() == 1 && new.len() == 1).then_some(0))
    };
    let chosen: Vec<_> = new.iter().map(|(engine, _)| counterpart(engine)).collect();
    let kept = chosen.iter().zip(&new).map(|(&index, new)| (index.map(|at| &old[at]), Some(new)));
    let gone = (0..old.len()).filter(|&index| !chosen.contains(&Some(index)));
    let pairs = kept.chain(gone.map(|index| (Some(&old[index]), None)));
    pairs.map(|(old, new)| Pairing::new(old, new)).collect()
}

impl Pairing {
    fn new(old: Option<&(Release, Cases)>, new: Option<&(Release, Cases)>) -> Self {
        let none = Cases::default();
        let [before, after] = [old, new].map(|side| side.map_or(&none, |(_, cases)| cases));
        let mut changes = BTreeMap::from(TITLES.map(|(kind, _)| (kind, Vec::new())));
        let mut note = |kind, row: &str, old: Option<&Verdict>, new: Option<&Verdict>| {
            let change = Change { row: row.into(), old: old.cloned(), new: new.cloned() };
            changes.entry(kind).or_default().push(change);
        };
        let mut unchanged = 0;
        for (row, new) in after {
            let old = before.get(row);
            match old.map_or(Some(Kind::Added), |old| kind_of_change(old, new)) {
                Some(kind) => note(kind, row, old, Some(new)),
                None => unchanged += 1,
            }
        }
        for (row, old) in before.iter().filter(|(row, _)| !after.contains_key(*row)) {
            note(Kind::Removed, row, Some(old), None);
        }
        for changes in changes.values_mut() {
            changes.sort_unstable_by(|a, b| a.order().cmp(&b.order()));
        }
        let [old, new] = [old, new].map(|side| side.map(|(engine, _)| engine.to_string()));
        Self { old, new, unchanged, changes }
    }
}

fn kind_of_change(old: &Verdict, new: &Verdict) -> Option<Kind> {
    use Class::{DiffersButValid, EngineWrong, EqualToGit, HarnessError};
    match (old.class, new.class) {
        _ if old.scenario_version != new.scenario_version => Some(Kind::Redefined),
        (old_class, new_class) if old_class == new_class => {
            let differ = old.reasons != new.reasons && old.stable_reasons() != new.stable_reasons();
            differ.then_some(Kind::ChangedReasons)
        }
        (EngineWrong, EqualToGit | DiffersButValid) => Some(Kind::Fixes),
        (EngineWrong | HarnessError, _) => Some(Kind::ChangedClasses),
        (_, EngineWrong | HarnessError) => Some(Kind::Regressions),
        _ => Some(Kind::ChangedClasses),
    }
}

impl Verdict {
    fn stable_reasons(&self) -> BTreeSet<Cow<'_, str>> {
        self.reasons.iter().map(|reason| reason::stable(reason)).collect()
    }
}

impl Change {
    /// The worst first, so that a shortened list shows an added case that is wrong.
    fn order(&self) -> impl Ord {
        let severity = self.new.as_ref().map(|new| super::severity(new.class));
        (std::cmp::Reverse(severity), &self.row)
    }
}

impl fmt::Display for Change {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let describe = |verdict: &Verdict| match &*verdict.reasons {
            [] => verdict.class.to_string(),
            reasons => format!("{} ({})", verdict.class, shortened(reasons)),
        };
        let sides: Vec<_> = self.old.iter().chain(&self.new).map(describe).collect();
        write!(out, "{}  {}", self.row, sides.join(" -> "))
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        for (index, pairing) in self.engines.iter().enumerate() {
            let [old, new] =
                [&pairing.old, &pairing.new].map(|it| one_line(it.as_deref().unwrap_or("(none)")));
            let count = |kind| pairing.changes[&kind].len();
            let (regressions, fixes) = (count(Kind::Regressions), count(Kind::Fixes));
            let (gap, unchanged) = (if index == 0 { "" } else { "\n" }, pairing.unchanged);
            write!(out, "{gap}{old} -> {new}: ")?;
            writeln!(out, "{regressions} regressed, {fixes} fixed, {unchanged} unchanged")?;
            for (kind, title) in TITLES {
                let limit = if kind >= Kind::Added { LISTED } else { usize::MAX };
                let changes = pairing.changes[&kind].iter().map(Change::to_string);
                section(title, changes, limit)
                    .iter()
                    .try_for_each(|line| writeln!(out, "{line}"))?;
            }
        }
        Ok(())
    }
}
