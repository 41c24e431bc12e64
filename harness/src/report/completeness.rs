//! Whether every run among some rows has all the rows that it set out to write.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::hash::BuildHasher;

use foldhash::HashSet;
use foldhash::quality::FixedState;
use serde::Serialize;

use super::brief::Brief;
use super::release::Release;

/// The most missing shards that a warning names.
const NAMED_SHARDS: usize = 20;

#[derive(Default)]
pub struct Completeness {
    /// By the id of their plan.
    runs: BTreeMap<String, Run>,
}

struct Run {
    planned: usize,
    shard: Option<String>,
    engines: Vec<Release<'static>>,
    /// Hashes, since a doubled row must not make up for a missing one.
    seen: HashSet<u64>,
}

/// A run that lacks rows.
#[derive(Clone, Debug, Serialize)]
pub struct CutShort {
    /// The labels of the engines that it has rows of.
    pub engines: Vec<String>,
    pub shard: Option<String>,
    pub rows: usize,
    pub planned_rows: usize,
}

impl Completeness {
    /// A row without a plan says nothing either way.
    pub fn add(&mut self, row: &Brief) {
        let Some(plan) = &row.run_plan else { return };
        let run = match self.runs.get_mut(&*plan.id) {
            Some(run) => run,
            None => self.runs.entry(plan.id.to_string()).or_insert(Run {
                planned: 0,
                shard: row.shard.as_deref().map(str::to_owned),
                engines: Vec::new(),
                seen: HashSet::default(),
            }),
        };
        // Resuming with more cases raises the number.
        run.planned = run.planned.max(plan.rows);
        if !run.engines.contains(&row.engine) {
            run.engines.push(row.engine.owned());
        }
        run.seen.insert(FixedState::default().hash_one((
            &row.engine,
            &row.scenario,
            &row.direction,
        )));
    }

    /// How many different rows carry this plan's id.
    pub fn rows_of(&self, plan: &str) -> usize {
        self.runs.get(plan).map_or(0, |run| run.seen.len())
    }

    pub fn cut_short(&self) -> Vec<CutShort> {
        let lacking = self.runs.values().filter(|run| run.seen.len() < run.planned);
        let describe = |run: &Run| CutShort {
            engines: run.engines.iter().map(Release::to_string).collect(),
            shard: run.shard.clone(),
            rows: run.seen.len(),
            planned_rows: run.planned,
        };
        lacking.map(describe).collect()
    }
}

impl fmt::Display for CutShort {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { rows, planned_rows, .. } = self;
        let name = self.shard.as_ref().map_or("a run".to_owned(), |shard| format!("shard {shard}"));
        write!(
            out,
            "{name} is cut short, with {rows} of {planned_rows} rows; finish it with --resume"
        )
    }
}

/// The shards that one engine's rows come from.
#[derive(Default)]
pub struct Shards {
    /// The K seen for each N of `K/N`.
    seen: BTreeMap<u32, BTreeSet<u32>>,
}

impl Shards {
    pub fn add(&mut self, row: &Brief) {
        if let Some((index, count)) = row.shard.as_deref().and_then(parse_shard) {
            self.seen.entry(count).or_default().insert(index);
        }
    }

    /// A sentence for each set of shards that is not whole.
    pub fn missing(&self) -> impl Iterator<Item = String> {
        self.seen.iter().filter_map(|(&count, seen)| {
            let missing = (1..=count).filter(|index| !seen.contains(index)).take(NAMED_SHARDS);
            let named: Vec<_> = missing.map(|index| format!("{index}/{count}")).collect();
            let list = named.join(", ");
            match count as usize - seen.len() {
                0 => None,
                1 => Some(format!("shard {list} is missing")),
                2..=NAMED_SHARDS => Some(format!("shards {list} are missing")),
                all => Some(format!("{all} shards are missing, first {list}")),
            }
        })
    }
}

fn parse_shard(text: &str) -> Option<(u32, u32)> {
    let (index, count) = text.split_once('/')?;
    let (index, count) = (index.parse().ok()?, count.parse().ok()?);
    (1..=count).contains(&index).then_some((index, count))
}
