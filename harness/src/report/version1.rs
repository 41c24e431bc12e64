//! The rows of Oak's own merge suite, which say `oak` wherever ours say `engine`.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::brief::{Brief, Release};
use super::row::{EVIDENCE_CLASS, MergeResult, Row, SCHEMA_VERSION};
use super::summary::Summary;
use crate::engine::Identity;
use crate::model::Direction;

pub const VERSION: u32 = 1;

/// Our names for the classes, and version 1's.
const CLASSES: [(&str, &str); 2] =
    [("engine-wrong", "oak-wrong"), ("engine-unsupported", "oak-unsupported")];

pub(super) fn upgrade_class(class: &str) -> &str {
    CLASSES.iter().find(|(_, old)| *old == class).map_or(class, |(new, _)| new)
}

/// Turns a reason of version 1 into ours.
pub(super) fn upgrade_name(name: &mut String) {
    if name.starts_with("oak_") {
        name.replace_range(.."oak".len(), "engine");
    }
}

/// The name in version 1 of a key, a class or a reason.
fn downgrade_name(name: &str) -> String {
    match name.strip_prefix("engine") {
        Some(rest) if rest.is_empty() || rest.starts_with(['_', '-']) => format!("oak{rest}"),
        _ => name.to_owned(),
    }
}

/// Version 1 names no engine, and its version may be all that `oak --version` printed.
pub(super) fn release(mut release: Release) -> Release {
    if release.name.is_empty() {
        release.name = "oak".into();
    }
    let is_number = |word: &&str| word.starts_with(|first: char| first.is_ascii_digit());
    if let Some(number) = release.version.split_whitespace().find(is_number) {
        release.version = number.to_owned().into();
    }
    release
}

/// Version 1 records the origin, which implies the group.
pub(super) fn group(origin: &str) -> &str {
    match origin {
        "gitoxide-tree-baseline" => "gix-tree",
        "gitoxide-cartesian" => "gix-cartesian",
        "gitoxide-text-baseline" => "gix-text",
        "git-t64xx-reimplemented" => "t64xx",
        "native-incident" => "native",
        "generated-law" => "generated",
        other => other,
    }
}

/// The whole row. Version 1 leaves the shape of some fields open, so one that does not fit ours
/// is left out; none of them bears on the verdict.
pub(super) fn row(line: &str, brief: &Brief) -> serde_json::Result<Row> {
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

/// The row as `--schema 1` writes it. The fields that version 1 lacks stay, so nothing is lost.
pub fn to_json(row: &Row) -> Value {
    let mut json = downgraded(row);
    json["class"] = downgrade_name(&row.class.to_string()).into();
    json["reasons"] = row.reasons.iter().map(|reason| downgrade_name(reason)).collect();
    json
}

/// The summary as `--schema 1` writes it.
pub fn summary_to_json(summary: &Summary) -> Value {
    fn downgrade_tally(tally: &mut Value) {
        downgrade_keys(tally);
        downgrade_keys(&mut tally["classes"]);
    }
    let mut json = downgraded(summary);
    downgrade_tally(&mut json);
    let engines = json["engines"].as_object_mut().into_iter().flat_map(Map::values_mut);
    engines.for_each(downgrade_tally);
    json
}

fn downgraded(record: &impl serde::Serialize) -> Value {
    let mut json = serde_json::to_value(record).expect("our maps have text for keys");
    downgrade_keys(&mut json);
    json["merge_suite_schema_version"] = VERSION.into();
    json
}

fn downgrade_keys(json: &mut Value) {
    if let Value::Object(fields) = json {
        let renamed = |(key, value): (String, Value)| (downgrade_name(&key), value);
        *fields = std::mem::take(fields).into_iter().map(renamed).collect();
    }
}
