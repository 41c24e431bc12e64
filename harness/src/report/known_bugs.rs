//! `known_bugs.json`: which wrong rows are already understood.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use mergeproof_core::{Error, Identity, Result};
use mergeproof_host::files::read_text;
use mergeproof_host::output::write_readable;
use mergeproof_judge::{Class, Reason};
use regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::brief::Brief;
use super::read::json_cause;
use super::release::{Release, numbers};
use super::row::Row;

pub const FILE_NAME: &str = "known_bugs.json";
pub const FORMAT: u32 = 1;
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

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Bug {
    pub id: String,
    /// Names without a version, such as `oak`.
    pub engines: Vec<String>,
    #[serde(default)]
    pub title: String,
    /// The cause, and whatever else a reader should know.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub about: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub link: Option<String>,
    /// The id of the smallest row that shows the bug, or a command that does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repro: Option<String>,
    /// Rows of earlier versions do not map to this bug.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub since: Option<String>,
    /// Rows of this version and later ones do not map to this bug, so its return is news.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fixed_in: Option<String>,
    /// Every reason of a row must match one of these.
    pub reason_patterns: Vec<Pattern>,
    /// Some reason of the row must match this too.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub required_pattern: Option<Pattern>,
    /// If any are given, only rows of these scenarios map. A last `*` stands for any ending.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub scenarios: BTreeSet<String>,
    /// The ids of the rows that show the bug, by `engine@version`.
    #[serde(default)]
    pub expected_rows: BTreeMap<String, BTreeSet<String>>,
}

/// A regular expression, which matches anywhere in a reason unless it is anchored.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
pub struct Pattern(#[schemars(with = "String")] Regex);

impl Pattern {
    pub fn matches(&self, reason: &str) -> bool {
        self.0.is_match(reason)
    }
}

impl TryFrom<String> for Pattern {
    type Error = regex::Error;

    fn try_from(text: String) -> Result<Self, regex::Error> {
        Regex::new(&text).map(Self)
    }
}

impl From<Pattern> for String {
    fn from(pattern: Pattern) -> Self {
        pattern.0.to_string()
    }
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
        let refusal = || format!("this release reads format {FORMAT}, not {format}");
        (format == FORMAT).then_some(Self(format)).ok_or_else(refusal)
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
        let mut ids = BTreeSet::new();
        for bug in &known.bugs {
            let fault =
                if ids.insert(&bug.id) { bug.fault() } else { Some("is there twice".into()) };
            if let Some(fault) = fault {
                return Err(Error::Refused(format!("{}: bug {} {fault}", path.display(), bug.id)));
            }
        }
        Ok(known)
    }

    /// The id of the bug that explains every reason of a wrong row.
    pub fn matching(&self, row: &Row) -> Option<&str> {
        self.explaining(&row.into()).map(|bug| bug.id.as_str())
    }

    /// Of several bugs that explain the row, it is the one that pins it, or else the first.
    pub fn explaining(&self, row: &Brief) -> Option<&Bug> {
        if row.class != Class::EngineWrong {
            return None;
        }
        let reasons: Vec<String> = row.reasons.iter().map(Reason::to_string).collect();
        let mut bugs = self.bugs.iter().filter(|bug| bug.explains(row, &reasons)).peekable();
        let first = *bugs.peek()?;
        let (label, id) = (row.engine.to_string(), row.id());
        Some(bugs.find(|bug| bug.pins(&label, &id)).unwrap_or(first))
    }

    /// The id of the bug that expects this row on exactly this version of the engine.
    pub fn pinned(&self, engine: &Identity, row_id: &str) -> Option<&str> {
        let label = engine.label();
        self.bugs.iter().find(|bug| bug.pins(&label, row_id)).map(|bug| bug.id.as_str())
    }
}

impl Bug {
    pub fn is_filed_under(&self, engine: &Release) -> bool {
        self.engines.iter().any(|name| *name == engine.name)
    }

    /// Whether `engine` is a release that may have the bug.
    pub fn affects(&self, engine: &Release) -> bool {
        let reached = |bound: &String| engine.numbers() >= numbers(bound);
        self.is_filed_under(engine)
            && self.since.as_ref().is_none_or(reached)
            && !self.fixed_in.as_ref().is_some_and(reached)
    }

    pub fn allows(&self, reason: &str) -> bool {
        self.reason_patterns.iter().any(|pattern| pattern.matches(reason))
    }

    /// Patterns are written against the text of the reasons.
    fn explains(&self, row: &Brief, reasons: &[String]) -> bool {
        let is_met = |pattern: &Pattern| reasons.iter().any(|reason| pattern.matches(reason));
        self.affects(&row.engine)
            && !reasons.is_empty()
            && reasons.iter().all(|reason| self.allows(reason))
            && self.required_pattern.as_ref().is_none_or(is_met)
            && self.covers(&row.scenario)
    }

    pub fn covers(&self, scenario: &str) -> bool {
        let ends = scenario.char_indices().map(|(end, _)| end).chain([scenario.len()]);
        let mut wildcards = ends.map(|end| [&scenario[..end], "*"].concat());
        self.scenarios.is_empty()
            || self.scenarios.contains(scenario)
            || wildcards.any(|wildcard| self.scenarios.contains(&wildcard))
    }

    fn pins(&self, label: &str, row_id: &str) -> bool {
        self.expected_rows.get(label).is_some_and(|rows| rows.contains(row_id))
    }

    /// The pins to compare a run with, and whose they are: the release's own, or else those of
    /// the nearest earlier one, or else of the nearest later one.
    pub fn nearest_pins(&self, engine: &Release) -> Option<(&String, &BTreeSet<String>)> {
        let own = self.expected_rows.get_key_value(&engine.to_string());
        let version =
            |(label, _): &(&String, _)| Some(Release::from_label(label, &engine.name)?.numbers());
        let mut pins: Vec<_> =
            self.expected_rows.iter().filter(|pins| version(pins).is_some()).collect();
        pins.sort_by_key(version);
        let earlier = pins.iter().rfind(|pins| version(pins) <= Some(engine.numbers()));
        own.or(earlier.or(pins.first()).copied())
    }

    fn fault(&self) -> Option<String> {
        let is_foreign = |label: &&String| {
            self.engines.iter().all(|name| Release::from_label(label, name).is_none())
        };
        let mut bounds = self.since.iter().chain(&self.fixed_in);
        if self.engines.is_empty() || self.reason_patterns.is_empty() {
            Some("needs at least one of `engines` and of `reason_patterns`".into())
        } else if let Some(bound) = bounds.find(|bound| numbers(bound).is_empty()) {
            Some(format!("has {bound:?} where a version such as 1.2.3 belongs"))
        } else {
            let label = self.expected_rows.keys().find(is_foreign)?;
            Some(format!("pins rows of {label:?}, which is not NAME@VERSION of one of its engines"))
        }
    }
}
