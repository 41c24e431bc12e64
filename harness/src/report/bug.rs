//! One entry of `known_bugs.json`, and the faults that it explains.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::OnceLock;

use foldhash::HashSet;
use mergeproof_judge::Shape;
use regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::brief::Brief;
use super::release::{Release, numbers};

const FEW_PATTERNS: usize = 16;

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Bug {
    pub id: String,
    /// Names without a version, such as `oak`.
    pub engines: Vec<String>,
    #[serde(default)]
    pub title: String,
    /// How far it is the engine's fault. Only bugs count in a report's headline.
    #[serde(default, skip_serializing_if = "Standing::is_bug")]
    pub standing: Standing,
    /// The entry with the same cause, under which reports count this one's rows.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub same_as: Option<String>,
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
    /// The reasons that it explains.
    pub reason_patterns: Patterns,
    /// If any are given, it explains each reason whose shape has all traits of one of them, and
    /// other entries may explain the rest. Without them it must explain every reason of a row.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub shapes: Vec<Shape>,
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

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Standing {
    #[default]
    Bug,
    /// The engine's own tests, tracker or comments name it.
    KnownUpstream,
    /// Its makers chose it.
    Deliberate,
    /// It breaks a law of ours, and may harm nobody.
    Difference,
}

impl Standing {
    pub fn is_bug(&self) -> bool {
        *self == Self::Bug
    }
}

impl fmt::Display for Standing {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(["a bug", "known upstream", "deliberate", "a difference"][*self as usize])
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Patterns {
    all: Vec<Pattern>,
    #[serde(skip)]
    sources: OnceLock<HashSet<String>>,
}

impl Patterns {
    fn match_any(&self, reason: &str) -> bool {
        // An entry may spell out thousands of reasons, and trying each on each would be quadratic.
        let sources = || HashSet::from_iter(self.all.iter().map(|it| it.0.to_string()));
        let is_spelled_out =
            || self.sources.get_or_init(sources).contains(&format!("^{}$", regex::escape(reason)));
        self.all.len() > FEW_PATTERNS && is_spelled_out()
            || self.all.iter().any(|it| it.matches(reason))
    }
}

impl FromIterator<Pattern> for Patterns {
    fn from_iter<T: IntoIterator<Item = Pattern>>(all: T) -> Self {
        Self { all: all.into_iter().collect(), sources: OnceLock::new() }
    }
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

    /// For each reason, given as text, whether it explains that one.
    pub fn explains(&self, row: &Brief, reasons: &[String]) -> Vec<bool> {
        let is_met = |pattern: &Pattern| reasons.iter().any(|reason| pattern.matches(reason));
        let applies = self.affects(&row.engine)
            && self.covers(&row.scenario)
            && self.required_pattern.as_ref().is_none_or(is_met);
        if !applies {
            return Vec::new();
        }
        let matches = |reason: &String| self.reason_patterns.match_any(reason);
        if self.shapes.is_empty() {
            return vec![reasons.iter().all(matches); reasons.len()];
        }
        // A row that was stored without shapes is known by its id.
        let is_pinned = || self.expected_rows.values().any(|rows| rows.contains(&row.id()));
        let fits = |at: usize| match row.shapes.get(at) {
            Some(shape) => self.shapes.iter().any(|own| own.is_within(*shape)),
            None => is_pinned(),
        };
        reasons.iter().enumerate().map(|(at, reason)| matches(reason) && fits(at)).collect()
    }

    fn covers(&self, scenario: &str) -> bool {
        let ends = scenario.char_indices().map(|(end, _)| end).chain([scenario.len()]);
        let mut wildcards = ends.map(|end| [&scenario[..end], "*"].concat());
        self.scenarios.is_empty()
            || self.scenarios.contains(scenario)
            || wildcards.any(|wildcard| self.scenarios.contains(&wildcard))
    }

    pub fn pins(&self, label: &str, row_id: &str) -> bool {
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

    pub fn fault(&self) -> Option<String> {
        let is_foreign = |label: &&String| {
            self.engines.iter().all(|name| Release::from_label(label, name).is_none())
        };
        let mut bounds = self.since.iter().chain(&self.fixed_in);
        if self.engines.is_empty() || self.reason_patterns.all.is_empty() {
            Some("needs at least one of `engines` and of `reason_patterns`".into())
        } else if let Some(bound) = bounds.find(|bound| numbers(bound).is_empty()) {
            Some(format!("has {bound:?} where a version such as 1.2.3 belongs"))
        } else {
            let label = self.expected_rows.keys().find(is_foreign)?;
            Some(format!("pins rows of {label:?}, which is not NAME@VERSION of one of its engines"))
        }
    }
}
