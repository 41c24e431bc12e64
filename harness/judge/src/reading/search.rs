//! Covers every version and every file of the result with steps, each exactly once.
//!
//! Each row starts with its path-level step. One for which that fails is opened, and so is every
//! row that a step for an open row takes something from. Rows are explained a few at a time, and
//! an earlier explanation is taken back only if it stands in a later one's way.

use std::collections::BTreeSet;
use std::collections::hash_map::Entry;

use foldhash::HashMap;
use mergeproof_core::Result;

use super::moves::Moves;
use super::steps::Step;
use crate::file::{FileIdentity, Part};
use crate::finding::Side;
use crate::ruling::Ruling;
use crate::table::Table;

/// Steps that may be tried for one row, beyond a share of a large table's.
const BUDGET: usize = 5_000;
const BUDGET_PER_ROW: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unexplained {
    /// No reading has it.
    Wrong,
    /// Not every reading was tried.
    Undecided,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Item {
    Base(usize),
    Version(Side, usize),
    Result(usize),
}

/// The rows that were explained together, and how.
#[derive(Clone, Default)]
struct Cluster {
    opened: Vec<usize>,
    steps: Vec<Step>,
}

pub struct Search<'a> {
    table: &'a Table<'a>,
    moves: &'a Moves<'a>,
    rulings: HashMap<Step, Ruling>,
    clusters: Vec<Cluster>,
    /// The rows whose path-level steps fail.
    suspects: BTreeSet<usize>,
    /// The cluster that opened each row.
    opened: HashMap<usize, usize>,
    /// The cluster whose step has taken each version or result.
    taken: HashMap<Item, usize>,
    /// The file that each base and version belongs to, with the clusters of the steps that say so.
    owners: HashMap<Item, (FileIdentity, Vec<usize>)>,
    in_the_way: BTreeSet<usize>,
    /// Rows that have no explanation, and so no longer hold up others.
    given_up: BTreeSet<usize>,
    budget: usize,
}

impl<'a> Search<'a> {
    pub fn new(table: &'a Table<'a>, moves: &'a Moves<'a>) -> Self {
        let (rulings, clusters, suspects, opened, taken, owners, in_the_way, given_up) =
            Default::default();
        let budget = BUDGET + BUDGET_PER_ROW * table.rows.len();
        Self {
            table,
            moves,
            rulings,
            clusters,
            suspects,
            opened,
            taken,
            owners,
            in_the_way,
            given_up,
            budget,
        }
    }

    /// The steps of the best reading with their rulings, and the rows that it leaves unexplained.
    pub fn run(mut self) -> Result<Reading> {
        let (table, mut plain, mut failed) = (self.table, Vec::new(), Vec::new());
        for at in 0..table.rows.len() {
            let step = Step::path_level(table, at);
            plain.push((step, step.check(self.moves, table)?));
        }
        self.suspects = (0..table.rows.len()).filter(|at| plain[*at].1.is_broken()).collect();
        for at in self.suspects.clone() {
            if !self.opened.contains_key(&at) && !self.explain(at)? {
                self.given_up.insert(at);
                failed.push((at, self.doubt_at(at)));
            }
        }
        // A row may have failed only for a neighbour's fault. At least one row is at fault.
        let mut unexplained = Vec::new();
        for (index, &(at, why)) in failed.iter().enumerate() {
            self.given_up.remove(&at);
            let is_last_suspect = unexplained.is_empty() && index + 1 == failed.len();
            if is_last_suspect || !self.explain(at)? {
                self.given_up.insert(at);
                unexplained.push((at, why));
            }
        }
        let is_plain = |at: &usize| !self.opened.contains_key(at) && !self.given_up.contains(at);
        let plain =
            plain.into_iter().enumerate().filter(|(at, _)| is_plain(at)).map(|(_, step)| step);
        let found = self.clusters.iter().flat_map(|cluster| &cluster.steps);
        let steps = plain.chain(found.map(|step| (*step, self.rulings[step].clone()))).collect();
        Ok(Reading { steps, unexplained })
    }

    fn doubt_at(&self, at: usize) -> Unexplained {
        let row = &self.table.rows[at];
        let may_be_target = row.may_lack_base() && row.result.is_some() && row.sides != [None; 2];
        let is_partial = self.moves.is_partial_at(at) || (may_be_target && self.moves.is_partial());
        if is_partial || self.budget == 0 { Unexplained::Undecided } else { Unexplained::Wrong }
    }

    /// Explains the row, together with the rows of whichever clusters turn out to be in its way.
    fn explain(&mut self, seed: usize) -> Result<bool> {
        let (mut seeds, mut dissolved) = (vec![seed], Vec::new());
        loop {
            let id = self.clusters.len();
            self.clusters.push(Cluster::default());
            self.in_the_way = seeds.iter().filter_map(|at| self.opened.get(at)).copied().collect();
            if self.in_the_way.is_empty() {
                seeds.iter().for_each(|at| self.open(id, *at));
                if self.cover(id, 0)? {
                    return Ok(true);
                }
            }
            self.dissolve(id);
            self.in_the_way.remove(&id);
            if self.in_the_way.is_empty() || self.budget == 0 {
                dissolved.into_iter().for_each(|(id, cluster)| self.restore(id, cluster));
                return Ok(false);
            }
            for other in std::mem::take(&mut self.in_the_way) {
                let cluster = self.dissolve(other);
                seeds.extend(cluster.opened.iter().filter(|at| self.suspects.contains(at)));
                dissolved.push((other, cluster));
            }
        }
    }

    /// Covers the items of the cluster's rows, from the `done`th that it opened.
    fn cover(&mut self, id: usize, mut done: usize) -> Result<bool> {
        let item = loop {
            let Some(&at) = self.clusters[id].opened.get(done) else { return Ok(true) };
            match self.items(at).find(|item| !self.taken.contains_key(item)) {
                Some(item) if !self.given_up.contains(&at) => break item,
                _ => done += 1,
            }
        };
        let places = self.places(item);
        let alone = self.alone(item, &places);
        Ok(self.try_each(id, done, alone)?
            || self.try_each(id, done, self.in_pairs(item, &places))?)
    }

    fn try_each(&mut self, id: usize, done: usize, mut steps: Vec<Step>) -> Result<bool> {
        // The fewer rows a step unsettles, the likelier it is.
        let is_settled = |at: &usize| {
            !self.opened.contains_key(at)
                && !self.suspects.contains(at)
                && self.items(*at).next().is_some()
        };
        steps.sort_by_cached_key(|step| step.rows().filter(is_settled).count());
        for step in steps {
            let Some(left) = self.budget.checked_sub(1) else { break };
            self.budget = left;
            let obstacles = self.obstacles(step);
            if obstacles.contains(&id) || !self.holds(step)? {
                continue;
            }
            let opened_by_others =
                step.rows().filter_map(|at| self.opened.get(&at)).filter(|it| **it != id);
            if !obstacles.is_empty() {
                self.in_the_way.extend(obstacles.into_iter().chain(opened_by_others.copied()));
                continue;
            }
            let opened = self.clusters[id].opened.len();
            self.take(id, step);
            step.rows().for_each(|at| self.open(id, at));
            if self.cover(id, done)? {
                return Ok(true);
            }
            self.release(id, opened);
        }
        Ok(false)
    }

    fn holds(&mut self, step: Step) -> Result<bool> {
        if !self.rulings.contains_key(&step) {
            self.rulings.insert(step, step.check(self.moves, self.table)?);
        }
        Ok(!self.rulings[&step].is_broken())
    }

    /// The rows at which a step for the item could put a file.
    fn places(&self, item: Item) -> Vec<usize> {
        let mut places = match item {
            Item::Version(side, at) => {
                let versions = self
                    .moves
                    .files_with((side, at))
                    .into_iter()
                    .flat_map(|file| Part::whole(file).sides());
                versions.flat_map(|version| self.moves.places_of(version)).collect()
            }
            Item::Base(at) | Item::Result(at) => vec![at],
        };
        let mut seen = BTreeSet::new();
        places.retain(|at| self.table.rows[*at].result.is_some() && seen.insert(*at));
        places
    }

    fn alone(&self, item: Item, places: &[usize]) -> Vec<Step> {
        let arrivals = places.iter().flat_map(|&at| {
            self.moves.arriving_at(at).into_iter().map(move |(_, part)| Step::Arrives(part, at))
        });
        let files = match item {
            Item::Version(side, at) => self.moves.files_with((side, at)),
            _ => Vec::new(),
        };
        let mut seen = foldhash::HashSet::default();
        arrivals
            .chain(files.into_iter().map(Step::Vanishes))
            .filter(|step| takes(*step).any(|it| it == item) && seen.insert(*step))
            .collect()
    }

    fn in_pairs(&self, item: Item, places: &[usize]) -> Vec<Step> {
        let mut steps = Vec::new();
        for &at in places {
            let parts = self.moves.arriving_at(at);
            for &(one_side, one) in &parts {
                // Where one side brings both, either may be shown first.
                let others = parts
                    .iter()
                    .filter(|(side, _)| (one_side, *side) != (Side::Theirs, Side::Ours));
                let others = others.filter(|(_, other)| {
                    members(one.file).all(|it| members(other.file).all(|other| it != other))
                });
                let pairs = others.map(|&(_, other)| Step::Meet([one, other], at));
                steps.extend(
                    pairs.filter(|step| takes(*step).any(|it| it == item)).take(self.budget),
                );
            }
        }
        steps
    }

    /// What a row has that needs a step. A base that no file claims was deleted by both sides.
    fn items(&self, at: usize) -> impl Iterator<Item = Item> + use<'a> {
        let row = &self.table.rows[at];
        let versions = Side::BOTH
            .into_iter()
            .filter_map(move |side| row.side(side).map(|_| Item::Version(side, at)));
        row.result.map(|_| Item::Result(at)).into_iter().chain(versions)
    }

    /// The clusters with a step that rules this one out.
    fn obstacles(&self, step: Step) -> Vec<usize> {
        let mut found: Vec<usize> =
            takes(step).filter_map(|item| self.taken.get(&item)).copied().collect();
        for Part { file, .. } in step.parts() {
            let others = members(file)
                .filter_map(|item| self.owners.get(&item))
                .filter(|(owner, _)| *owner != file);
            found.extend(others.flat_map(|(_, clusters)| clusters));
        }
        found
    }

    fn open(&mut self, id: usize, at: usize) {
        if let Entry::Vacant(unopened) = self.opened.entry(at) {
            unopened.insert(id);
            self.clusters[id].opened.push(at);
        }
    }

    fn take(&mut self, id: usize, step: Step) {
        self.taken.extend(takes(step).map(|item| (item, id)));
        for Part { file, .. } in step.parts() {
            members(file)
                .for_each(|item| self.owners.entry(item).or_insert((file, Vec::new())).1.push(id));
        }
        self.clusters[id].steps.push(step);
    }

    /// Takes back the cluster's last step, and closes all but its first `opened` rows.
    fn release(&mut self, id: usize, opened: usize) {
        for at in self.clusters[id].opened.split_off(opened) {
            self.opened.remove(&at);
        }
        let Some(step) = self.clusters[id].steps.pop() else { return };
        takes(step).for_each(|item| _ = self.taken.remove(&item));
        for item in step.parts().flat_map(|part| members(part.file)) {
            let (_, clusters) = self.owners.get_mut(&item).expect("the step owns it");
            clusters.remove(clusters.iter().position(|it| *it == id).expect("the step owns it"));
            if clusters.is_empty() {
                self.owners.remove(&item);
            }
        }
    }

    fn dissolve(&mut self, id: usize) -> Cluster {
        let cluster = self.clusters[id].clone();
        (0..=cluster.steps.len()).for_each(|_| self.release(id, 0));
        cluster
    }

    fn restore(&mut self, id: usize, cluster: Cluster) {
        cluster.steps.into_iter().for_each(|step| self.take(id, step));
        cluster.opened.into_iter().for_each(|at| self.open(id, at));
    }
}

pub struct Reading {
    pub steps: Vec<(Step, Ruling)>,
    pub unexplained: Vec<(usize, Unexplained)>,
}

/// The versions and the result that a step uses up.
fn takes(step: Step) -> impl Iterator<Item = Item> {
    let versions =
        step.parts().flat_map(|part| part.sides()).map(|(side, at)| Item::Version(side, at));
    versions.chain(step.place().map(Item::Result))
}

fn members(file: FileIdentity) -> impl Iterator<Item = Item> {
    let versions = Part::whole(file).sides().map(|(side, at)| Item::Version(side, at));
    versions.chain(file.base.map(Item::Base))
}
