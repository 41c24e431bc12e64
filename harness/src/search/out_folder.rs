//! What a search has found so far, kept on disk as it changes.

use std::collections::{BTreeSet, HashMap};
use std::fmt;
use std::path::{Path, PathBuf};

use mergeproof_core::{IoContext, Result};
use mergeproof_host::cutoff::Cutoff;
use mergeproof_host::output::{WriteLock, write_atomically};
use mergeproof_judge::Shape;
use serde::Serialize;

use super::fuzz::GRACE;
use super::{Category, Group, Groups, Progress, Saved, Specimen};
use crate::case::Direction;
use crate::report::cause::title;
use crate::report::row::Row;
use crate::report::summary::Allowed;
use crate::report::text::one_line;
use crate::run::{Runner, Slot};
use crate::source::user_cases;

/// `findings.json`. It displays as text for a terminal.
#[derive(Serialize)]
pub struct SearchReport {
    engine: String,
    seed: u64,
    /// False while the search goes on, and after it was killed.
    finished: bool,
    #[serde(flatten)]
    pub progress: Progress,
    groups: Vec<GroupReport>,
}

#[derive(Serialize)]
struct GroupReport {
    category: Category,
    /// That of its plainest specimen.
    kind: String,
    shape: Shape,
    failures: usize,
    known_bug: Option<String>,
    specimens: Vec<Saved>,
    #[serde(skip)]
    rows: Vec<Row>,
}

/// The folder of one search, which no other may write to meanwhile.
pub struct OutFolder<'a> {
    path: &'a Path,
    runner: &'a Runner<'a>,
    seed: u64,
    cutoff: Cutoff,
    revision: usize,
    /// By the specimen's name.
    on_disk: HashMap<String, OnDisk>,
    _lock: WriteLock,
}

struct OnDisk {
    saved: Saved,
    /// `None` if the engine had not answered by the end of the grace.
    row: Option<Row>,
    /// An earlier search found it too, so it is not ours to remove.
    was_there: bool,
}

impl<'a> OutFolder<'a> {
    pub fn index_in(folder: &Path) -> PathBuf {
        folder.join("findings.json")
    }

    /// For the first engine of the runner's executor.
    pub fn open(path: &'a Path, runner: &'a Runner, seed: u64, cutoff: Cutoff) -> Result<Self> {
        let _lock = WriteLock::claim(&Self::index_in(path))?;
        Ok(Self { path, runner, seed, cutoff, revision: 0, on_disk: HashMap::new(), _lock })
    }

    pub fn update(&mut self, progress: Progress, groups: &Groups) -> Result<()> {
        if std::mem::replace(&mut self.revision, groups.revision()) != groups.revision() {
            let findings = self.gather(progress, groups)?;
            self.publish(&findings)?;
        }
        Ok(())
    }

    pub fn finish(mut self, progress: Progress, groups: &Groups) -> Result<SearchReport> {
        let findings = SearchReport { finished: true, ..self.gather(progress, groups)? };
        self.publish(&findings).map(|()| findings)
    }

    fn gather(&mut self, progress: Progress, groups: &Groups) -> Result<SearchReport> {
        self.save_new(
            groups.specimens().filter(|it| !self.on_disk.contains_key(&it.name)).collect(),
        )?;
        // An entry without shapes explains a whole row, which it may do only once that is shrunk.
        let known_bug = |it: &Specimen| {
            let of_row = || self.on_disk[&it.name].row.as_ref()?.known_bug.clone();
            it.symptom.known_bug.clone().or_else(of_row)
        };
        let groups = groups.sorted(known_bug).into_iter().map(|group| self.found(group)).collect();
        let engine = self.runner.executor.engines()[0].identity().label();
        Ok(SearchReport { engine, seed: self.seed, finished: false, progress, groups })
    }

    /// The rows come from the saved files, so that what is reported is what a user will get.
    fn save_new(&mut self, specimens: Vec<&Specimen>) -> Result<()> {
        let executor = &self.runner.executor.until(self.cutoff.with_grace(GRACE));
        let (mut cases, mut names) = (Vec::new(), HashMap::new());
        for specimen in specimens {
            let was_there = specimen.files_in(self.path).iter().any(|file| file.exists());
            let saved = specimen.save(executor, self.path)?;
            for case in user_cases(&saved.scenario)? {
                names.insert(case.id.clone(), &specimen.name);
                cases.push(case);
            }
            self.on_disk.insert(specimen.name.clone(), OnDisk { saved, row: None, was_there });
        }
        let wanted = &|slot: Slot| slot.direction == Direction::AB;
        for row in (Runner { executor, wanted, ..self.runner.clone() }).rows(&cases)? {
            let entry = self.on_disk.get_mut(names[&row.scenario]).expect("it was just saved");
            entry.row = Some(row);
        }
        Ok(())
    }

    fn found(
        &self,
        Group { category, known_bug, shape, failures, specimens }: Group,
    ) -> GroupReport {
        let specimens: Vec<_> = specimens.iter().map(|it| &self.on_disk[&it.name]).collect();
        GroupReport {
            category,
            kind: specimens[0].saved.kind.clone(),
            shape,
            failures,
            known_bug,
            rows: specimens.iter().filter_map(|it| it.row.clone()).collect(),
            specimens: specimens.iter().map(|it| it.saved.clone()).collect(),
        }
    }

    /// A specimen's files go only once the index names the smaller one that replaces it.
    fn publish(&mut self, findings: &SearchReport) -> Result<()> {
        write_atomically(&Self::index_in(self.path), |out| {
            serde_json::to_writer_pretty(&mut *out, findings)?;
            writeln!(out)
        })?;
        let listed = || findings.groups.iter().flat_map(|found| &found.specimens);
        let is_replaced =
            |_: &String, it: &mut OnDisk| listed().all(|kept| kept.scenario != it.saved.scenario);
        for (_, OnDisk { saved, .. }) in
            self.on_disk.extract_if(is_replaced).filter(|(_, it)| !it.was_there)
        {
            for file in [saved.scenario, saved.script].iter().filter(|file| file.exists()) {
                std::fs::remove_file(file).at(file)?;
            }
        }
        Ok(())
    }
}

impl SearchReport {
    /// A row for each specimen.
    pub fn rows(&self) -> impl Iterator<Item = &Row> {
        self.groups.iter().flat_map(|found| &found.rows)
    }

    /// Whether the engine was wrong, the harness failed or the judge could not decide.
    pub fn failed(&self, allowed: Allowed) -> bool {
        self.groups.iter().any(|found| match found.category {
            Category::Wrong => !(allowed.known_bugs && found.known_bug.is_some()),
            Category::HarnessError => true,
            Category::Undecided => !allowed.undecided,
            Category::OracleSuspect | Category::FalseConflict | Category::MissedConflict => false,
        })
    }
}

impl fmt::Display for SearchReport {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Progress { cases, wrong, unsupported, combinations, .. } = self.progress;
        write!(
            out,
            "{cases} cases, {wrong} wrong, {unsupported} unsupported; {combinations} combinations of conflict types"
        )?;
        for alike in self.groups.chunk_by(|a, b| a.heading() == b.heading()) {
            write!(out, "\n\n{} ({})", alike[0].heading(), alike.len())?;
            for found in alike {
                let kinds = BTreeSet::from_iter(found.specimens.iter().map(|it| it.kind.as_str()));
                let bug = found.known_bug.as_ref().map_or(String::new(), |bug| format!("{bug}: "));
                let title = one_line(&title(kinds, found.shape));
                write!(out, "\n  {bug}{title} [{} faults]", found.failures)?;
                for line in found.specimens.iter().take(1).flat_map(|smallest| &smallest.findings) {
                    write!(out, "\n      {}", one_line(line))?;
                }
                for specimen in &found.specimens {
                    write!(out, "\n      {}", specimen.scenario.display())?;
                }
            }
        }
        Ok(())
    }
}

impl GroupReport {
    fn heading(&self) -> &'static str {
        match self.category {
            Category::Wrong if self.known_bug.is_some() => "Known bugs",
            Category::Wrong => "New bugs",
            Category::HarnessError => "Harness errors",
            Category::Undecided => "Undecided",
            Category::OracleSuspect => "Faults of Git, the oracle",
            Category::FalseConflict => "Not wrong: conflicts where Git is clean",
            Category::MissedConflict => "Not wrong: clean where Git conflicts",
        }
    }
}
