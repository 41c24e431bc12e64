//! What changed between two runs.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::Path;

use foldhash::HashMap;
use mergeproof_core::Result;
use mergeproof_judge::{Class, Reason};
use serde::Serialize;

use super::brief::Brief;
use super::completeness::{Completeness, Shards};
use super::read::each_record;
use super::release::Release;
use super::signature;
use super::summary::NOTHING_JUDGED;
use super::text::{one_line, section, shortened};

/// The most added or removed cases that the text names.
const LISTED: usize = 20;

/// It displays as text for a terminal.
#[derive(Debug, Serialize)]
pub struct Comparison {
    pub engines: Vec<Pairing>,
    /// The rows and shards that either run lacks, a sentence each.
    pub warnings: Vec<String>,
    /// Why finding no regression would not make this a success.
    #[serde(skip)]
    pub inconclusive: Option<String>,
}

/// A step back that the user accepts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tolerated {
    FalseConflict,
    Unsupported,
    Missing,
}

/// An engine of the old run and its counterpart in the new one.
#[derive(Debug, Serialize)]
pub struct Pairing {
    pub old: Option<String>,
    pub new: Option<String>,
    pub unchanged: usize,
    /// Cases with a verdict in both runs.
    pub compared: usize,
    #[serde(flatten)]
    pub changes: BTreeMap<Kind, Vec<Change>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// Newly wrong, newly a false conflict, or without the verdict that it had.
    Regressions,
    /// Wrong before and right now. A false conflict is no fix.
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
    pub reasons: Box<[Reason]>,
    pub scenario_version: u32,
    /// The engine conflicts where Git is clean.
    pub false_conflict: bool,
    #[serde(skip)]
    conflicts: bool,
}

type Cases = HashMap<Box<str>, Verdict>;

struct EngineRows {
    release: Release<'static>,
    cases: Cases,
    shards: Shards,
}

#[derive(Default)]
struct Run {
    engines: Vec<EngineRows>,
    completeness: Completeness,
}

impl Comparison {
    pub fn of_runs(old: &Path, new: &Path, tolerated: &[Tolerated]) -> Result<Self> {
        let (before, after) = std::thread::scope(|scope| {
            let old = scope.spawn(|| Run::read(old));
            let new = Run::read(new);
            (old.join().expect("reading does not panic"), new)
        });
        let (before, after) = (before?, after?);
        let engines = pair_engines(&before.engines, &after.engines, tolerated);
        let warnings = before.warnings(old).chain(after.warnings(new)).collect();
        let cut_short = after.completeness.cut_short().pop().map(|cut| cut.to_string());
        let inconclusive =
            after.unjudged().or(cut_short.filter(|_| !tolerated.contains(&Tolerated::Missing)));
        let inconclusive = inconclusive.map(|why| one_line(&format!("{}: {why}", new.display())));
        Ok(Self { engines, warnings, inconclusive })
    }

    pub fn has_regressions(&self) -> bool {
        self.engines.iter().any(|pairing| !pairing.changes[&Kind::Regressions].is_empty())
    }

    pub fn compares_nothing(&self) -> bool {
        self.engines.iter().all(|pairing| pairing.compared == 0)
    }
}

impl Run {
    /// Of two rows for one case, the worse counts.
    fn read(path: &Path) -> Result<Self> {
        let mut run = Self::default();
        each_record(&[path], |record| {
            let row = &record.brief;
            run.completeness.add(row);
            let seen = run.engines.iter().position(|engine| engine.release == row.engine);
            let index = seen.unwrap_or_else(|| {
                let (cases, shards) = Default::default();
                run.engines.push(EngineRows { release: row.engine.owned(), cases, shards });
                run.engines.len() - 1
            });
            run.engines[index].shards.add(row);
            let verdict = Verdict::of(row);
            match run.engines[index].cases.entry(row.id().into()) {
                Entry::Occupied(mut kept) if kept.get().severity() < verdict.severity() => {
                    _ = kept.insert(verdict)
                }
                Entry::Occupied(_) => {}
                Entry::Vacant(free) => _ = free.insert(verdict),
            }
            Ok(())
        })?;
        run.engines.sort_by_key(|engine| engine.release.to_string());
        Ok(run)
    }

    fn warnings(&self, path: &Path) -> impl Iterator<Item = String> {
        let shards = self.engines.iter().flat_map(|engine| {
            engine.shards.missing().map(|why| format!("{}: {why}", engine.release))
        });
        let cut_short = self.completeness.cut_short().into_iter().map(|cut| cut.to_string());
        shards.chain(cut_short).map(|why| one_line(&format!("{}: {why}", path.display())))
    }

    fn unjudged(&self) -> Option<String> {
        let is_unjudged =
            |engine: &&EngineRows| !engine.cases.values().any(|it| it.class.is_verdict());
        self.engines
            .iter()
            .find(is_unjudged)
            .map(|engine| format!("{}: {NOTHING_JUDGED}", engine.release))
    }
}

/// Each new engine is compared with the same release, or else with the latest of its name, or
/// else, if both runs have a single engine, with that one.
fn pair_engines(old: &[EngineRows], new: &[EngineRows], tolerated: &[Tolerated]) -> Vec<Pairing> {
    let counterpart = |engine: &Release| {
        let named = (0..old.len()).filter(|&index| old[index].release.name == engine.name);
        let best = named
            .max_by_key(|&index| (old[index].release == *engine, old[index].release.numbers()));
        best.or((old.len() == 1 && new.len() == 1).then_some(0))
    };
    let chosen: Vec<_> = new.iter().map(|engine| counterpart(&engine.release)).collect();
    let kept = chosen.iter().zip(new).map(|(&index, new)| (index.map(|at| &old[at]), Some(new)));
    let gone = (0..old.len()).filter(|&index| !chosen.contains(&Some(index)));
    let pairs = kept.chain(gone.map(|index| (Some(&old[index]), None)));
    pairs.map(|(old, new)| Pairing::new(old, new, tolerated)).collect()
}

impl Pairing {
    fn new(old: Option<&EngineRows>, new: Option<&EngineRows>, tolerated: &[Tolerated]) -> Self {
        let none = Cases::default();
        let [before, after] = [old, new].map(|side| side.map_or(&none, |engine| &engine.cases));
        let mut changes = BTreeMap::from(TITLES.map(|(kind, _)| (kind, Vec::new())));
        let mut note = |kind, row: &str, old: Option<&Verdict>, new: Option<&Verdict>| {
            let change = Change { row: row.into(), old: old.cloned(), new: new.cloned() };
            changes.entry(kind).or_default().push(change);
        };
        let (mut unchanged, mut compared) = (0, 0);
        for (row, new) in after {
            let old = before.get(row);
            compared += usize::from(old.is_some_and(|old| old.compares_with(new)));
            match old.map_or(Some(Kind::Added), |old| kind_of_change(old, new, tolerated)) {
                Some(kind) => note(kind, row, old, Some(new)),
                None => unchanged += 1,
            }
        }
        for (row, old) in before.iter().filter(|(row, _)| !after.contains_key(*row)) {
            let is_loss = old.class.is_verdict() && !tolerated.contains(&Tolerated::Missing);
            note(if is_loss { Kind::Regressions } else { Kind::Removed }, row, Some(old), None);
        }
        for changes in changes.values_mut() {
            changes.sort_unstable_by(|a, b| a.order().cmp(&b.order()));
        }
        let [old, new] = [old, new].map(|side| side.map(|engine| engine.release.to_string()));
        Self { old, new, unchanged, compared, changes }
    }
}

fn kind_of_change(old: &Verdict, new: &Verdict, tolerated: &[Tolerated]) -> Option<Kind> {
    use Class::{DiffersButValid, EngineUnsupported, EngineWrong, EqualToGit, HarnessError};
    let counts = |step_back| !tolerated.contains(&step_back);
    match (old.class, new.class) {
        _ if old.scenario_version != new.scenario_version => Some(Kind::Redefined),
        (EqualToGit | DiffersButValid, DiffersButValid)
            if !old.conflicts && new.false_conflict && counts(Tolerated::FalseConflict) =>
        {
            Some(Kind::Regressions)
        }
        (old_class, new_class) if old_class == new_class => {
            let differ = old.reasons != new.reasons && old.stable_reasons() != new.stable_reasons();
            differ.then_some(Kind::ChangedReasons)
        }
        (EngineWrong, EqualToGit | DiffersButValid) if !new.false_conflict => Some(Kind::Fixes),
        (HarnessError, _) => Some(Kind::ChangedClasses),
        (_, EngineWrong | HarnessError) => Some(Kind::Regressions),
        (_, EngineUnsupported) if counts(Tolerated::Unsupported) => Some(Kind::Regressions),
        _ => Some(Kind::ChangedClasses),
    }
}

impl Verdict {
    fn of(row: &Brief) -> Self {
        let false_conflict =
            row.laws.false_conflict == Some(true) || row.reasons.contains(&Reason::FalseConflict);
        Self {
            class: row.class,
            reasons: (*row.reasons).into(),
            scenario_version: row.scenario_version,
            false_conflict,
            conflicts: false_conflict || row.clean == Some(false),
        }
    }

    fn severity(&self) -> (u8, bool) {
        (self.class.severity(), self.false_conflict)
    }

    fn compares_with(&self, other: &Self) -> bool {
        self.class.is_verdict()
            && other.class.is_verdict()
            && self.scenario_version == other.scenario_version
    }

    fn stable_reasons(&self) -> BTreeSet<String> {
        self.reasons.iter().map(signature::stable).collect()
    }
}

impl Change {
    /// The worst first, so that a shortened list shows an added case that is wrong.
    fn order(&self) -> impl Ord {
        let severity = self.new.as_ref().map(|new| new.class.severity());
        (std::cmp::Reverse(severity), &self.row)
    }
}

impl fmt::Display for Change {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let describe = |verdict: &Verdict| match &*verdict.reasons {
            [] => verdict.class.to_string(),
            reasons => format!("{} ({})", verdict.class, shortened(reasons)),
        };
        let mut sides: Vec<_> = self.old.iter().chain(&self.new).map(describe).collect();
        sides.extend(self.new.is_none().then(|| "missing".to_owned()));
        write!(out, "{}  {}", self.row, sides.join(" -> "))
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.warnings.iter().try_for_each(|warning| writeln!(out, "warning: {warning}"))?;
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
