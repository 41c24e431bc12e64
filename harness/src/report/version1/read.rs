//! Reads a whole row.

use mergeproof_core::Identity;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::case::Direction;
use crate::report::brief::Brief;
use crate::report::row::{EVIDENCE_CLASS, MergeResult, Row, SCHEMA_VERSION};

/// The whole row. Version 1 leaves the shape of some fields open, so one that does not fit ours
/// is left out; none of them bears on the verdict.
pub fn row(line: &str, brief: &Brief) -> serde_json::Result<Row> {
    fn take<T: DeserializeOwned + Default>(fields: &mut Map<String, Value>, key: &str) -> T {
        fields.remove(key).and_then(|value| T::deserialize(value).ok()).unwrap_or_default()
    }
    let fields = &mut serde_json::from_str(line)?;
    let engine = Identity {
        name: brief.engine.name.to_string(),
        version: brief.engine.version.to_string(),
        ..take(fields, "oak")
    };
    Ok(Row {
        operation: None,
        merge_suite_schema_version: SCHEMA_VERSION,
        evidence_class: EVIDENCE_CLASS.to_owned(),
        scenario: brief.scenario.to_string(),
        scenario_version: brief.scenario_version,
        direction: take::<Option<_>>(fields, "direction").unwrap_or(Direction::AB),
        group: brief.group.to_string(),
        origin: take(fields, "origin"),
        upstream: take(fields, "upstream"),
        intent_note: take(fields, "intent_note"),
        engine,
        git: take(fields, "git"),
        harness: take(fields, "harness"),
        shard: take(fields, "shard"),
        run_plan: take(fields, "run_plan"),
        class: brief.class,
        reasons: brief.reasons.to_vec(),
        shapes: brief.shapes.to_vec(),
        allowances: take(fields, "allowances"),
        known_bug: take(fields, "known_bug"),
        oracle_suspect: brief.oracle_suspect,
        laws: brief.laws,
        git_result: take::<Option<MergeResult>>(fields, "git_result"),
        engine_result: take(fields, "oak_result"),
        engine_steps: take(fields, "oak_steps"),
        evidence: take(fields, "evidence"),
        repro: take(fields, "repro"),
        case_dir: take(fields, "case_dir"),
        elapsed_ms: take(fields, "elapsed_ms"),
    })
}
