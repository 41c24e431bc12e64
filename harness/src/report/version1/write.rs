//! Writes rows and summaries.

use serde_json::{Map, Value};

use super::VERSION;
use crate::report::row::Row;
use crate::report::summary::Summary;

/// The name in version 1 of a key, a class or a reason.
fn downgrade_name(name: &str) -> String {
    match name.strip_prefix("engine") {
        Some(rest) if rest.is_empty() || rest.starts_with(['_', '-']) => format!("oak{rest}"),
        _ => name.to_owned(),
    }
}

/// The row as `--schema 1` writes it. The fields that version 1 lacks stay, so nothing is lost.
pub fn to_json(row: &Row) -> Value {
    let mut json = downgraded(row);
    json["class"] = downgrade_name(&row.class.to_string()).into();
    json["reasons"] =
        row.reasons.iter().map(|reason| downgrade_name(&reason.to_string())).collect();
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
