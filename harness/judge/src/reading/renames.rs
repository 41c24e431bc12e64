//! Which added files may be renamed copies of a removed one.
//!
//! Engines disagree on what counts as a rename, so this lists every plausible one.

use std::cmp::Reverse;

use bstr::BStr;
use foldhash::HashMap;
use mergeproof_core::similarity::Index;
use mergeproof_core::{Entry, Result, path};

use crate::finding::Side;
use crate::similarity::{PLAUSIBLE, Similarity};
use crate::table::{Row, Table};

/// Many identical files would otherwise be paired in every way.
const MOST_TARGETS: usize = 32;

#[derive(Clone, Debug, Default)]
pub struct Targets {
    /// Rows, likeliest first, each with how alike it is in percent.
    pub rows: Vec<(usize, usize)>,
    /// There are more.
    pub is_partial: bool,
}

/// The files that one side added.
pub struct Added<'a> {
    table: &'a Table<'a>,
    side: Side,
    rows: Vec<usize>,
    /// Only for more rows than are worth comparing one by one.
    index: Option<Index>,
    /// By the ends of their paths: the name, the name with its directory, and so on.
    namesakes: HashMap<&'a BStr, Vec<usize>>,
    similarity: Similarity<'a>,
}

impl<'a> Added<'a> {
    pub fn new(table: &'a Table<'a>, side: Side) -> Result<Self> {
        let added =
            |(at, row): (usize, &Row)| Some((at, row.side(side).filter(|_| row.may_lack_base())?));
        let added: Vec<(usize, Entry)> = table.rows.iter().enumerate().filter_map(added).collect();
        let (mut similarity, mut namesakes) =
            (Similarity::new(table.store), HashMap::<_, Vec<_>>::default());
        let mut index = (added.len() > MOST_TARGETS).then(Index::default);
        if let Some(index) = &mut index {
            for &(at, entry) in &added {
                index.add(at, similarity.profile(entry)?);
                endings(&table.rows[at].path)
                    .for_each(|ending| namesakes.entry(ending).or_default().push(at));
            }
        }
        Ok(Self {
            table,
            side,
            rows: added.into_iter().map(|(at, _)| at).collect(),
            index,
            namesakes,
            similarity,
        })
    }

    /// Where the side may have the file that the base has at `source`.
    pub fn like(&mut self, source: usize) -> Result<Targets> {
        let (table, row) = (self.table, &self.table.rows[source]);
        if self.rows.is_empty() {
            return Ok(Targets::default());
        }
        let ancestors = table.moved_ancestors(row)?;
        let (candidates, is_partial) = self.candidates(source, ancestors)?;
        let mut rows = Vec::new();
        for at in candidates {
            let Some(new) = table.rows[at].side(self.side) else { continue };
            let percent = self.similarity.highest_percent(ancestors, &[new])?;
            rows.extend((percent >= PLAUSIBLE).then_some((at, percent)));
        }
        let shared_end = |at: usize| {
            table.rows[at]
                .path
                .iter()
                .rev()
                .zip(row.path.iter().rev())
                .take_while(|(a, b)| a == b)
                .count()
        };
        rows.sort_by_cached_key(|&(at, percent)| (Reverse((percent, shared_end(at))), at));
        Ok(Targets { rows, is_partial })
    }

    /// Among many files, those that share a rare line or the end of their path with the source.
    fn candidates(&mut self, source: usize, ancestors: &[Entry]) -> Result<(Vec<usize>, bool)> {
        let Some(index) = &self.index else { return Ok((self.rows.clone(), false)) };
        let (mut found, mut is_partial) = (Vec::new(), false);
        for old in ancestors {
            let profile = self.similarity.profile(*old)?;
            let common = index.percent_common(profile, MOST_TARGETS);
            let mut scores = index.scores(profile, MOST_TARGETS);
            scores.retain(|(_, percent)| percent + common + 1 >= PLAUSIBLE);
            scores.sort_unstable_by_key(|&(at, percent)| (Reverse(percent), at));
            is_partial |= common >= PLAUSIBLE || scores.len() > MOST_TARGETS;
            found.extend(scores.into_iter().take(MOST_TARGETS).map(|(at, _)| at));
        }
        let namesakes =
            endings(&self.table.rows[source].path).filter_map(|ending| self.namesakes.get(ending));
        found.extend(namesakes.filter(|rows| rows.len() <= MOST_TARGETS).flatten());
        found.sort_unstable();
        found.dedup();
        Ok((found, is_partial))
    }
}

/// The path from each of its directories on, down to the bare name.
fn endings(path: &[u8]) -> impl Iterator<Item = &BStr> {
    path::ancestors(path).map(|directory| &path[directory.len() + 1..]).chain([path]).map(BStr::new)
}
