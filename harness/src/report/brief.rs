//! The few fields of a row that counting needs. Reading only these is what makes large runs quick.

use std::borrow::Cow;

use mergeproof_core::Identity;
use mergeproof_judge::{Class, Laws, Reason, Shape};
use serde::Deserialize;

use super::release::Release;
use super::row::{Row, SCHEMA_VERSION};
use super::version1;

/// A row's verdict, in the words of the current format whichever one it was written in.
#[derive(Clone, Debug, PartialEq)]
pub struct Brief<'a> {
    pub scenario: Cow<'a, str>,
    pub scenario_version: u32,
    /// Text, because version 1 does not fix the names of the directions.
    pub direction: Cow<'a, str>,
    pub group: Cow<'a, str>,
    pub engine: Release<'a>,
    pub shard: Option<Cow<'a, str>>,
    pub run_plan: Option<Planned<'a>>,
    pub class: Class,
    pub reasons: Cow<'a, [Reason]>,
    pub shapes: Cow<'a, [Shape]>,
    pub oracle_suspect: bool,
    pub laws: Laws,
    /// Whether the engine's merge was clean, if the row says.
    pub clean: Option<bool>,
}

/// A `RunPlan`, borrowed from its line.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct Planned<'a> {
    #[serde(borrow)]
    pub id: Cow<'a, str>,
    pub rows: usize,
}

/// The fields as either version writes them.
#[derive(Deserialize)]
#[serde(expecting = "a row")]
struct Written<'a> {
    merge_suite_schema_version: u32,
    #[serde(borrow)]
    scenario: Cow<'a, str>,
    scenario_version: Option<u32>,
    #[serde(borrow)]
    direction: Cow<'a, str>,
    #[serde(borrow, default)]
    group: Cow<'a, str>,
    #[serde(borrow, default)]
    origin: Cow<'a, str>,
    #[serde(borrow, alias = "oak")]
    engine: Option<Release<'a>>,
    shard: Option<String>,
    #[serde(borrow)]
    run_plan: Option<Planned<'a>>,
    #[serde(borrow)]
    class: Cow<'a, str>,
    reasons: Option<Vec<String>>,
    #[serde(default)]
    shapes: Vec<Shape>,
    #[serde(default)]
    oracle_suspect: bool,
    laws: Option<Laws>,
    engine_result: Option<Cleanness>,
}

#[derive(Deserialize)]
struct Cleanness {
    clean: Option<bool>,
}

impl<'a> Brief<'a> {
    /// Returns the row's format version too.
    pub(super) fn parse(line: &'a str) -> serde_json::Result<(u32, Self)> {
        use serde::de::{Error, IntoDeserializer};
        let mut row: Written = serde_json::from_str(line)?;
        let mut reasons = row.reasons.unwrap_or_default();
        match row.merge_suite_schema_version {
            SCHEMA_VERSION => {}
            version1::VERSION => {
                row.engine = Some(version1::release(row.engine.unwrap_or_default()));
                if row.group.is_empty() {
                    row.group = version1::group(&row.origin).to_owned().into();
                }
                reasons.iter_mut().for_each(version1::upgrade_name);
            }
            other => {
                return Err(Error::custom(format_args!(
                    "this release reads schema versions 1 to {SCHEMA_VERSION}, not {other}"
                )));
            }
        }
        let class = match row.merge_suite_schema_version {
            version1::VERSION => version1::upgrade_class(&row.class),
            _ => &row.class,
        };
        let class =
            Class::deserialize(class.into_deserializer()).map_err(|_: serde_json::Error| {
                Error::custom(format_args!("unknown class {:?}", row.class))
            })?;
        let brief = Self {
            scenario: row.scenario,
            scenario_version: row.scenario_version.unwrap_or(1),
            direction: row.direction,
            group: row.group,
            engine: row.engine.ok_or_else(|| Error::missing_field("engine"))?,
            shard: row.shard.map(Cow::Owned),
            run_plan: row.run_plan,
            class,
            reasons: reasons.into_iter().map(Reason::from).collect(),
            shapes: row.shapes.into(),
            oracle_suspect: row.oracle_suspect,
            laws: row.laws.unwrap_or_default(),
            clean: row.engine_result.and_then(|result| result.clean),
        };
        Ok((row.merge_suite_schema_version, brief))
    }

    /// For a wrong result that has no row.
    pub fn of_wrong(
        engine: &'a Identity,
        scenario: &'a str,
        reasons: &'a [Reason],
        shapes: &'a [Shape],
    ) -> Self {
        Self {
            scenario: scenario.into(),
            scenario_version: 1,
            direction: "".into(),
            group: "".into(),
            engine: engine.into(),
            shard: None,
            run_plan: None,
            class: Class::EngineWrong,
            reasons: reasons.into(),
            shapes: shapes.into(),
            oracle_suspect: false,
            laws: Laws::default(),
            clean: None,
        }
    }

    /// As [`Row::id`].
    pub fn id(&self) -> String {
        [&*self.scenario, "/", &self.direction].concat()
    }
}

impl<'a> From<&'a Row> for Brief<'a> {
    fn from(row: &'a Row) -> Self {
        Self {
            scenario: (&row.scenario).into(),
            scenario_version: row.scenario_version,
            direction: row.direction.to_string().into(),
            group: (&row.group).into(),
            engine: (&row.engine).into(),
            shard: row.shard.as_deref().map(Cow::Borrowed),
            run_plan: row
                .run_plan
                .as_ref()
                .map(|plan| Planned { id: (&plan.id).into(), rows: plan.rows }),
            class: row.class,
            reasons: (&row.reasons).into(),
            shapes: (&row.shapes).into(),
            oracle_suspect: row.oracle_suspect,
            laws: row.laws,
            clean: row.engine_result.as_ref().and_then(|result| result.clean),
        }
    }
}
