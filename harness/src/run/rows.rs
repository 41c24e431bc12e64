//! From a judged batch to rows.

use std::sync::OnceLock;

use bstr::ByteSlice;
use mergeproof_core::{Failure, Identity, Outcome, Repo, Result, path};
use mergeproof_host::files::sha256_of_file;
use mergeproof_host::schedule::{Batching, in_order};
use mergeproof_judge::{Class, Reason};
use sha2::{Digest, Sha256};

use super::evidence::evidence;
use super::kept::keep;
use super::{Batch, Fixture, Judged, Runner, Slot, Trial};
use crate::case::Case;
use crate::report::row::{
    EVIDENCE_CLASS, GitIdentity, HarnessIdentity, MergeResult, Row, SCHEMA_VERSION,
};

/// The running binary.
pub fn harness_identity() -> Option<HarnessIdentity> {
    static SHA256: OnceLock<Option<String>> = OnceLock::new();
    let sha256 = SHA256.get_or_init(|| sha256_of_file(&std::env::current_exe().ok()?).ok());
    Some(HarnessIdentity { version: env!("CARGO_PKG_VERSION").to_owned(), sha256: sha256.clone()? })
}

impl Runner<'_> {
    pub fn rows(&self, cases: &[Case]) -> Result<Vec<Row>> {
        let mut rows = Vec::new();
        self.run(cases, |row| {
            rows.push(row);
            Ok(())
        })?;
        Ok(rows)
    }

    /// Gives `sink` the rows in the order of the cases, whatever the number of jobs.
    pub fn run(&self, cases: &[Case], mut sink: impl FnMut(Row) -> Result<()>) -> Result<()> {
        let cases: Vec<&Case> =
            cases.iter().filter(|case| self.wanted_slots(case).next().is_some()).collect();
        let writer = RowWriter::new(self);
        let wanted = |engine, case: &Case| {
            case.directions.iter().any(|&direction| (self.wanted)(Slot { case, direction, engine }))
        };
        let rows_of = |range: std::ops::Range<usize>| {
            let mut rows = Vec::new();
            for alike in cases[range].chunk_by(|a, b| a.history.hash() == b.history.hash()) {
                rows.extend(writer.rows(&self.executor.examine_where(alike, &wanted)?)?);
            }
            Ok(rows)
        };
        in_order(cases.len(), self.jobs, Batching::Timed, rows_of, |rows| {
            rows.into_iter().try_for_each(&mut sink)
        })
    }
}

struct RowWriter<'a> {
    runner: &'a Runner<'a>,
    git: GitIdentity,
    engines: Vec<Identity>,
}

impl<'a> RowWriter<'a> {
    pub fn new(runner: &'a Runner) -> Self {
        let git = runner.executor.git();
        let git = GitIdentity {
            bin: Some(git.bin().display().to_string()),
            sha256: git.sha256(),
            version: git.version().to_owned(),
            role: "oracle".to_owned(),
        };
        let engines = runner.executor.engines().iter().map(|engine| engine.identity()).collect();
        Self { runner, git, engines }
    }

    pub fn rows(&self, batch: &Batch) -> Result<Vec<Row>> {
        let slots = batch.trials.iter().flat_map(|trial| {
            let slot = move |engine| Slot { case: trial.case, direction: trial.direction, engine };
            (0..self.engines.len()).map(move |engine| (trial, slot(engine)))
        });
        let wanted = slots.filter(|(trial, slot)| {
            (self.runner.wanted)(*slot) && !trial.judged[slot.engine].was_skipped()
        });
        wanted.map(|(trial, slot)| self.row(&batch.repo, trial, slot)).collect()
    }

    fn row(&self, repo: &Repo, trial: &Trial, slot: Slot) -> Result<Row> {
        let (case, judged) = (trial.case, &trial.judged[slot.engine]);
        let Judged { attempt, verdict, .. } = judged;
        let oracle_suspect = match &trial.git {
            Ok(reference) => !reference.suspicions.is_empty(),
            Err(failure) => matches!(failure, Failure::Engine(_)),
        };
        let notable =
            verdict.class != Class::EqualToGit || oracle_suspect || self.runner.keep_equal;
        let engine_result = (verdict.class != Class::EngineUnsupported).then(|| MergeResult {
            details: attempt
                .trace
                .details
                .iter()
                .map(|(key, value)| (detail_name(key), value.clone()))
                .collect(),
            ..merge_result(trial, attempt.result.as_ref().ok())
        });
        let mut row = Row {
            merge_suite_schema_version: SCHEMA_VERSION,
            evidence_class: EVIDENCE_CLASS.to_owned(),
            scenario: case.id.clone(),
            scenario_version: case.version,
            direction: trial.direction,
            operation: case.operation,
            group: case.group.clone(),
            origin: case.origin.clone(),
            upstream: case.upstream.clone(),
            intent_note: case.intent_note.clone(),
            engine: self.engines[slot.engine].clone(),
            git: self.git.clone(),
            harness: harness_identity(),
            shard: self.runner.shard.clone(),
            run_plan: None,
            class: verdict.class,
            reasons: verdict
                .reasons
                .iter()
                .map(|reason| relabelled_reason(trial, reason))
                .collect(),
            shapes: judged.shapes.clone(),
            allowances: verdict
                .allowances()
                .iter()
                .map(|it| relabelled(trial, &it.to_string()))
                .collect(),
            known_bug: None,
            oracle_suspect,
            laws: verdict.laws,
            git_result: trial.fixture.is_ok().then(|| merge_result(trial, trial.git_outcome())),
            engine_result,
            engine_steps: if notable { attempt.trace.steps.clone() } else { Vec::new() },
            // What could not be read has made the row a harness error already.
            evidence: notable
                .then(|| evidence(repo.store(), trial, judged).ok())
                .flatten()
                .flatten(),
            repro: (self.runner.repro)(slot),
            case_dir: None,
            elapsed_ms: attempt.elapsed.as_micros() as f64 / 1000.0,
        };
        row.known_bug = self.runner.known_bugs.matching(&row).map(str::to_owned);
        if let Some(folder) = self.runner.evidence_dir.as_ref().filter(|_| notable) {
            let folder = folder.join(folder_name(&row.engine.label())).join(folder_name(&row.id()));
            row.case_dir = keep(repo, trial, judged, &folder)?;
        }
        Ok(row)
    }
}

/// A single file name that is safe, short and different for each id.
fn folder_name(id: &str) -> String {
    let safe = |c: char| if c.is_ascii_alphanumeric() || "-@".contains(c) { c } else { '_' };
    let readable: String = id.chars().take(120).map(safe).collect();
    format!("{readable}-{}", hex::encode(&Sha256::digest(id)[..4]))
}

fn merge_result(trial: &Trial, outcome: Option<&Outcome>) -> MergeResult {
    let (Some(outcome), Ok(fixture)) = (outcome, &trial.fixture) else {
        return MergeResult::default();
    };
    let conflicts = outcome.conflicts.iter();
    let conflicts =
        conflicts.map(|(at, kinds)| (path::display(&fixture.relabelled(at)), kinds.clone()));
    MergeResult {
        clean: Some(outcome.is_clean()),
        conflicts: conflicts.collect(),
        tree_digest: outcome.merged_tree().map(|tree| tree.to_string()),
        refused: outcome.refusal().map(str::to_owned),
        conflict_messages: outcome.messages.iter().map(|it| relabelled(trial, it)).collect(),
        details: serde_json::Map::new(),
    }
}

/// Details stand beside our own fields, and a row with one name twice cannot be read.
fn detail_name(key: &str) -> String {
    let is_ours =
        ["clean", "conflicts", "tree_digest", "refused", "conflict_messages"].contains(&key);
    if is_ours { format!("engine_{key}") } else { key.to_owned() }
}

fn relabelled(trial: &Trial, text: &str) -> String {
    let relabel = |fixture: &Fixture| fixture.relabelled(text.as_bytes()).to_str_lossy().into();
    trial.fixture.as_ref().map_or_else(|_| text.to_owned(), relabel)
}

fn relabelled_reason(trial: &Trial, reason: &Reason) -> Reason {
    let mut reason = reason.clone();
    if let Some(text) = reason.particulars_mut() {
        *text = relabelled(trial, text);
    }
    reason
}
