//! What an engine's rows cover: which groups and shards, and what the engine could not be asked.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use mergeproof_judge::Class;

use super::brief::Brief;
use super::completeness::Shards;
use super::signature;
use super::text::rows;

#[derive(Default)]
pub struct Coverage {
    /// Rows in each group.
    pub groups: BTreeMap<String, usize>,
    /// Unsupported rows, by the kind of their reason.
    pub unsupported: BTreeMap<String, usize>,
    pub shards: Shards,
    /// The classes and signatures seen for each row id.
    verdicts: HashMap<String, Vec<(Class, String)>>,
    /// Rows that came again, by the shard they came from.
    repeated: BTreeMap<Option<String>, usize>,
    contradicted: BTreeSet<String>,
}

impl Coverage {
    /// Returns whether the row is news: its case has not been seen with this verdict.
    pub(super) fn add(&mut self, id: &str, row: &Brief) -> bool {
        self.shards.add(row);
        let verdict = (row.class, signature::of(&row.reasons));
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
