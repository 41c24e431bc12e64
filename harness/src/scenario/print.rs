//! Writing a scenario as a person would: one edit to a line.

use std::fmt;

use serde::Serialize;
use toml_writer::{ToTomlKey, ToTomlValue, TomlStringBuilder};

use super::{CommitSpec, Scenario};

impl fmt::Display for Scenario {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "format = {}", self.format)?;
        key(out, "id", self.id.as_ref())?;
        key(out, "version", self.version)?;
        key(out, "about", Some(&self.about))?;
        key(out, "intent_note", self.intent_note.as_ref())?;
        key(out, "upstream", self.upstream.as_ref())?;
        for commit in &self.commits {
            write_commit(out, commit)?;
        }
        for merge in &self.merges {
            writeln!(out, "\n[[merge]]")?;
            let table = toml::Table::try_from(merge).map_err(|_| fmt::Error)?;
            table.iter().try_for_each(|(name, value)| key(out, name, Some(value)))?;
        }
        Ok(())
    }
}

fn write_commit(out: &mut fmt::Formatter, commit: &CommitSpec) -> fmt::Result {
    writeln!(out, "\n[[commit]]")?;
    key(out, "id", Some(&commit.id))?;
    key(out, "parents", Some(&commit.parents).filter(|parents| !parents.is_empty()))?;
    key(out, "time", commit.time)?;
    if commit.edits.len() < 2 {
        return key(out, "edits", Some(&commit.edits).filter(|edits| !edits.is_empty()));
    }
    writeln!(out, "edits = [")?;
    commit.edits.iter().try_for_each(|edit| writeln!(out, "  {},", inline(edit)?))?;
    writeln!(out, "]")
}

fn key(out: &mut fmt::Formatter, name: &str, value: Option<impl Serialize>) -> fmt::Result {
    value.map_or(Ok(()), |value| writeln!(out, "{name} = {}", inline(&value)?))
}

/// The value on one line: the library would break a string at each of its newlines.
fn inline(value: &impl Serialize) -> Result<String, fmt::Error> {
    use toml::Value;
    let list = |items: Result<Vec<String>, fmt::Error>| items.map(|items| items.join(", "));
    Ok(match Value::try_from(value).map_err(|_| fmt::Error)? {
        Value::String(text) => TomlStringBuilder::new(&text).as_basic().to_toml_value(),
        Value::Array(items) => format!("[{}]", list(items.iter().map(inline).collect())?),
        Value::Table(table) => {
            let pairs =
                table.iter().map(|(k, v)| Ok(format!("{} = {}", k.to_toml_key(), inline(v)?)));
            format!("{{ {} }}", list(pairs.collect())?)
        }
        other => other.to_string(),
    })
}
