//! Choosing some of the cases.

use std::fmt;
use std::str::FromStr;

use globset::{GlobBuilder, GlobSet};
use mergeproof_core::{Error, Result};
use sha2::{Digest, Sha256};

use crate::case::{Case, Direction};

/// Patterns for a scenario's id, or for that id with `/A-B` or `/B-A`. With none, all match.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    literals: Vec<String>,
    globs: GlobSet,
}

impl Filter {
    pub fn new(patterns: &[String]) -> Result<Self> {
        let refuse = |error: globset::Error| Error::Refused(error.to_string());
        let globs = patterns
            .iter()
            .map(|pattern| GlobBuilder::new(pattern).backslash_escape(false).build());
        let globs = globs.collect::<Result<Vec<_>, _>>().map_err(refuse)?;
        Ok(Self { literals: patterns.to_vec(), globs: GlobSet::new(globs).map_err(refuse)? })
    }

    pub fn matches_any(&self, case: &Case) -> bool {
        case.directions.iter().any(|direction| self.matches(case, *direction))
    }

    pub fn matches(&self, case: &Case, direction: Direction) -> bool {
        let matches = |id: &String| self.literals.contains(id) || self.globs.is_match(id);
        self.literals.is_empty() || matches(&case.id) || matches(&case.directional_id(direction))
    }
}

/// Part `index` of `count`, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    index: u64,
    count: u64,
}

impl Shard {
    /// Depends on the scenario's id alone, so both directions stay together, on every machine and
    /// in every release.
    pub fn holds(&self, scenario: &str) -> bool {
        let digest = Sha256::digest(scenario);
        let hash = u64::from_be_bytes(std::array::from_fn(|at| digest[at]));
        hash % self.count + 1 == self.index
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = text.split_once('/').and_then(|(k, n)| k.parse().ok().zip(n.parse().ok()));
        let shard = numbers.map(|(index, count)| Self { index, count });
        shard
            .filter(|shard| (1..=shard.count).contains(&shard.index))
            .ok_or("give K/N, with K from 1 to N")
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}/{}", self.index, self.count)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn the_hash_is_pinned() {
        // The SHA-256 of "abc" starts ba7816bf8f01cfea.
        assert!(Shard { index: 0xba78_16bf_8f01_cfea % 1000 + 1, count: 1000 }.holds("abc"));
    }

    proptest! {
        #![proptest_config(mergeproof_core::seeded(128))]

        #[test]
        fn exactly_one_shard_holds_a_scenario(count in 1..9u64, id in any::<u32>()) {
            let shards = (0..=count + 1).filter_map(|k| format!("{k}/{count}").parse::<Shard>().ok());
            let shards: Vec<Shard> = shards.collect();
            prop_assert_eq!(shards.len() as u64, count);
            prop_assert_eq!(shards.iter().filter(|shard| shard.holds(&id.to_string())).count(), 1);
        }
    }
}
