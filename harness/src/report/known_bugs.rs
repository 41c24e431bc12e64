//! `known_bugs.json`: which wrong rows are already understood.

use std::collections::BTreeMap;
use std::path::Path;

use mergeproof_core::{Error, Identity, Result};
use mergeproof_host::files::read_text;
use mergeproof_host::output::write_readable;
use mergeproof_judge::{Class, Reason};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::brief::Brief;
use super::bug::Bug;
use super::read::json_cause;
use super::release::Release;
use super::row::Row;

pub const FILE_NAME: &str = "known_bugs.json";
pub const FORMAT: u32 = 2;
const SIZE_LIMIT: u64 = 64 << 20;

/// The bugs that wrong rows may map to.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct KnownBugs {
    #[serde(rename = "$schema", skip_serializing_if = "Option::is_none")]
    schema: Option<String>,
    format: Format,
    pub bugs: Vec<Bug>,
}

/// The version of this file's format.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "u32")]
struct Format(u32);

impl Default for Format {
    fn default() -> Self {
        Self(FORMAT)
    }
}

impl TryFrom<u32> for Format {
    type Error = String;

    fn try_from(format: u32) -> Result<Self, String> {
        let refusal = || format!("this release reads formats 1 to {FORMAT}, not {format}");
        (1..=FORMAT).contains(&format).then_some(Self(FORMAT)).ok_or_else(refusal)
    }
}

impl KnownBugs {
    /// The file that this binary was built with.
    pub fn embedded() -> Self {
        let text = include_str!("../../../known_bugs.json");
        Self::parse(text, Path::new(FILE_NAME)).expect("a test reads the embedded file")
    }

    pub fn load(path: &Path) -> Result<Self> {
        Self::parse(&read_text(path, SIZE_LIMIT)?, path)
    }

    /// The file at `path`, or the embedded one.
    pub fn load_or_embedded(path: Option<&Path>) -> Result<Self> {
        path.map_or_else(|| Ok(Self::embedded()), Self::load)
    }

    /// Refuses to write what [`KnownBugs::load`] would not read.
    pub fn save(&self, path: &Path) -> Result<()> {
        let text = serde_json::to_string_pretty(self).expect("our maps have text for keys") + "\n";
        write_readable(path, &text, SIZE_LIMIT, |text| Self::parse(text, path))
    }

    fn parse(text: &str, path: &Path) -> Result<Self> {
        if text.trim().is_empty() {
            return Ok(Self::default());
        }
        let known: Self = serde_json::from_str(text).map_err(|error| Error::Input {
            path: path.to_owned(),
            line: error.line(),
            cause: json_cause(&error),
        })?;
        let by_id = BTreeMap::from_iter(known.bugs.iter().map(|bug| (&bug.id, bug)));
        for bug in &known.bugs {
            let is_a_cause = |id: &&String| by_id.get(id).is_some_and(|it| it.same_as.is_none());
            let fault = match bug.same_as.as_ref().filter(|id| !is_a_cause(id)) {
                _ if !std::ptr::eq(by_id[&bug.id], bug) => Some("is there twice".into()),
                Some(id) => {
                    Some(format!("is the same as {id}, which is absent or the same as another"))
                }
                None => bug.fault(),
            };
            if let Some(fault) = fault {
                return Err(Error::Refused(format!("{}: bug {} {fault}", path.display(), bug.id)));
            }
        }
        Ok(known)
    }

    /// Only the entries of these engines.
    pub fn of_engines(mut self, engines: &[Release]) -> Self {
        self.bugs.retain(|bug| engines.iter().any(|it| bug.is_filed_under(it)));
        let kept = Vec::from_iter(self.bugs.iter().map(|bug| bug.id.clone()));
        for bug in &mut self.bugs {
            bug.same_as.take_if(|id| !kept.contains(id));
        }
        self
    }

    /// The id of the bug that a wrong row maps to.
    pub fn matching(&self, row: &Row) -> Option<&str> {
        self.explaining(&row.into()).map(|bug| bug.id.as_str())
    }

    /// If every reason is explained: the bug that pins the row, or else that of its first reason.
    pub fn explaining(&self, row: &Brief) -> Option<&Bug> {
        let bugs: Vec<&Bug> = self.for_each_reason(row).into_iter().collect::<Option<_>>()?;
        let pinning = || bugs.iter().find(|bug| bug.pins(&row.engine.to_string(), &row.id()));
        bugs.first().map(|first| *pinning().unwrap_or(first))
    }

    /// What explains each reason of a wrong row: a bug that pins the row, or else the first.
    pub fn for_each_reason(&self, row: &Brief) -> Vec<Option<&Bug>> {
        if row.class != Class::EngineWrong {
            return Vec::new();
        }
        let reasons: Vec<String> = row.reasons.iter().map(Reason::to_string).collect();
        let (label, id, mut found) = (row.engine.to_string(), row.id(), vec![None; reasons.len()]);
        for bug in &self.bugs {
            let explained = found.iter_mut().zip(bug.explains(row, &reasons)).filter(|it| it.1);
            for (slot, _) in explained {
                if slot.is_none_or(|it: &Bug| bug.pins(&label, &id) && !it.pins(&label, &id)) {
                    *slot = Some(bug);
                }
            }
        }
        found
    }

    /// The entry under which a report counts this one.
    pub fn cause_of<'a>(&'a self, bug: &'a Bug) -> &'a Bug {
        self.bugs.iter().find(|it| Some(&it.id) == bug.same_as.as_ref()).unwrap_or(bug)
    }

    /// The id of the bug that expects this row on exactly this version of the engine.
    pub fn pinned(&self, engine: &Identity, row_id: &str) -> Option<&str> {
        let label = engine.label();
        self.bugs.iter().find(|bug| bug.pins(&label, row_id)).map(|bug| bug.id.as_str())
    }
}
