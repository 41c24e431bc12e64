//! What an engine's rows cover: which groups and shards, and what the engine could not be asked.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use super::brief::Brief;
use super::reason;
use super::table::rows;
use crate::model::Class;

/// The most missing shards that a warning names.
const NAMED_SHARDS: usize = 20;

#[derive(Default)]
pub struct Coverage {
    /// Rows in each group.
    pub groups: BTreeMap<String, usize>,
    /// Unsupported rows, by the kind of their reason.
    pub unsupported: BTreeMap<String, usize>,
    /// The K seen for each N of `K/N`.
    shards: BTreeMap<u32, BTreeSet<u32>>,
    /// The classes and signatures seen for each row id.
    verdicts: HashMap<String, Vec<(Class, String)>>,
    /// Rows that came again, by the shard they came from.
    repeated: BTreeMap<Option<String>, usize>,
    contradicted: BTreeSet<String>,
}

impl Coverage {
    /// Returns whether the row is news: its case has not been seen with this verdict.
    pub(super) fn add(&mut self, id: &str, row: &Brief) -> bool {
        if let Some((index, count)) = row.shard.as_deref().and_then(parse_shard) {
            self.shards.entry(count).or_default().insert(index);
        }
        let verdict = (row.class, reason::signature(&row.reasons));
        let seen = self.verdicts.entry(id.to_owned()).or_default();
        if !seen.is_empty() {
            *self.repeated.entry(row.shard.as_deref().map(str::to_owned)).or_default() += 1;
            if seen.contains(&verdict) {
                return false;
            }
            self.contradicted.insert(id.to_owned());
        }
        *self.groups.entry(row.group.to_string()).or_default() += 1;
        if row.class == Class::EngineUnsupported {
            *self.unsupported.entry(verdict.1.clone()).or_default() += 1;
        }
        seen.push(verdict);
        true
    }

    /// A sentence for each set of shards that is not whole.
    pub fn missing_shards(&self) -> impl Iterator<Item = String> {
        self.shards.iter().filter_map(|(&count, seen)| {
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

    /// A sentence for each way in which rows came twice.
    pub fn repeats(&self) -> impl Iterator<Item = String> {
        let repeated = self.repeated.iter().map(|(shard, &count)| {
            let cause = match shard {
                Some(shard) => format!("shard {shard} is doubled"),
                None => "cases are doubled".to_owned(),
            };
            format!("{cause} ({}); a case counts once for each verdict it has", rows(count))
        });
        let count = self.contradicted.len();
        let contradicted = self.contradicted.first().map(|first| {
            format!("doubled cases differ in verdict ({count}, first {first}), so a result varies")
        });
        repeated.chain(contradicted)
    }
}

fn parse_shard(text: &str) -> Option<(u32, u32)> {
    let (index, count) = text.split_once('/')?;
    let (index, count) = (index.parse().ok()?, count.parse().ok()?);
    (1..=count).contains(&index).then_some((index, count))
}
