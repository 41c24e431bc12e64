//! What the merge of a node must have for children, given what each side did to the base's.

use std::ops::Range;

use foldhash::{HashMap, HashSet};

use super::merging::{Checker, Versions};
use super::node::{Role, Tree};
use super::pairing::{Pairing, Zeal};
use super::tokens::is_word;
use crate::finding::Side;
use crate::text::is_subsequence;

pub struct Plan {
    /// The children that have a place, in each side's order.
    pub lists: [Vec<Item>; 2],
    /// Those that may stand anywhere.
    pub floating: Vec<Item>,
    /// Those that may stand anywhere beside one of their kind.
    pub sorted: Vec<Item>,
}

#[derive(Clone)]
pub struct Item {
    pub versions: Versions,
    pub origin: Origin,
    pub role: Role,
    /// The base's children in whose stead it stands. Empty for an insertion and what is shared.
    pub place: Range<usize>,
    pub is_optional: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// Both sides have it where it was, so it is in both lists.
    Shared,
    /// The side moved it here, or only this side has it still.
    Placed,
    Added,
    /// The other side wrote in the same stead, so it stands only if that is the same.
    Contested,
}

/// What one side did to the list.
struct Edit<'a> {
    children: Vec<&'a Tree>,
    pairing: Pairing,
    moved: Vec<bool>,
}

impl Plan {
    /// `None` if one side edited a child that the other removed.
    pub fn new(inputs: &Versions, zeal: Zeal, checker: &Checker) -> Option<Self> {
        let base = inputs.base.as_ref().map_or(Vec::new(), |base| base.parts());
        let edits = inputs.sides.each_ref().map(|side| {
            let children = side.parts();
            let pairing = Pairing::new(&base, &children, zeal);
            Edit { children, moved: pairing.moved(), pairing }
        });
        let mut plan = Self { lists: Default::default(), floating: Vec::new(), sorted: Vec::new() };
        for side in Side::BOTH {
            plan.add_side(&base, &edits, side, checker.winner)?;
        }
        plan.join_twins(zeal);
        plan.mark_contested(&base, &edits, inputs.base.is_none(), checker);
        for side in Side::BOTH {
            // What was put beside a child may follow it to where the other side moved it.
            let is_moved = |at: usize| edits[side.other().index()].moved.get(at) == Some(&true);
            let floats = |it: &mut Item| match it.origin {
                Origin::Contested => false,
                _ if it.role == Role::Unordered => true,
                Origin::Shared => false,
                _ => is_moved(it.place.start.wrapping_sub(1)) || is_moved(it.place.end),
            };
            let floating = plan.lists[side.index()].extract_if(.., floats);
            plan.floating
                .extend(floating.filter(|it| it.origin != Origin::Shared || side == Side::Ours));
        }
        Some(plan)
    }

    /// The same, for an engine that sorts new declarations in among the old.
    pub fn sorting(mut self) -> Option<Self> {
        let is_declared = |it: &mut Item| {
            let is_new = it.origin != Origin::Contested && it.versions.base.is_none();
            is_new && it.versions.sides[0].name.is_some()
        };
        for list in &mut self.lists {
            self.sorted.extend(list.extract_if(.., is_declared));
        }
        (!self.sorted.is_empty()).then_some(self)
    }

    fn add_side(
        &mut self,
        base: &[&Tree],
        edits: &[Edit; 2],
        side: Side,
        winner: Option<Side>,
    ) -> Option<()> {
        let (own, other) = (&edits[side.index()], &edits[side.other().index()]);
        let (wins, loses) = (winner == Some(side), winner == Some(side.other()));
        let kept = own.children.iter().zip(&own.pairing.in_base).filter(|it| it.1.is_some());
        let kept = HashSet::from_iter(kept.map(|it| it.0.hash));
        for ((child, old), place) in own.children.iter().zip(&own.pairing.in_base).zip(own.places())
        {
            let alone = |origin, is_optional| Item {
                versions: Versions::added(child),
                origin,
                role: child.role,
                place: place.clone(),
                is_optional,
            };
            let Some(old) = *old else {
                let is_copy = child.name.is_some() && kept.contains(&child.hash);
                self.lists[side.index()].push(alone(Origin::Added, loses || is_copy));
                continue;
            };
            let [Some(ours), Some(theirs)] = edits.each_ref().map(|it| it.version_of(old)) else {
                // To remove all of it is also to remove what the side did.
                let is_edited = child.hash != base[old].hash
                    && !is_subsequence(child.tokens().into_iter(), &base[old].tokens());
                if is_edited && winner.is_none() {
                    return None;
                }
                let may_stay = wins || own.moved[old] && !is_edited;
                self.lists[side.index()]
                    .extend(may_stay.then(|| alone(Origin::Placed, !is_edited)));
                continue;
            };
            let versions = Versions { base: Some(base[old].clone()), sides: [ours, theirs] };
            let item = |origin, is_optional| Item {
                versions: versions.clone(),
                role: base[old].role,
                ..alone(origin, is_optional)
            };
            let is_unordered = base[old].role == Role::Unordered;
            match (own.moved[old], other.moved[old]) {
                (own, other) if is_unordered || !own && !other => {
                    self.lists[side.index()].push(item(Origin::Shared, false));
                }
                (true, true) => self.floating.push(item(Origin::Placed, side == Side::Theirs)),
                (true, false) => self.lists[side.index()].push(item(Origin::Placed, loses)),
                _ => self.lists[side.index()].extend(wins.then(|| item(Origin::Placed, true))),
            }
        }
        Some(())
    }

    /// What both sides added is there once, or if they put it in two places once or twice.
    fn join_twins(&mut self, zeal: Zeal) {
        let key = |item: &Item| {
            let node = &item.versions.sides[0];
            let is_loose = item.origin == Origin::Added && item.role != Role::Fixed;
            let name = node.name.filter(|_| zeal == Zeal::Eager || item.role == Role::Unordered);
            is_loose.then(|| name.map_or(node.hash, |name| name ^ node.kind))
        };
        let mut theirs: HashMap<u64, Vec<usize>> = HashMap::default();
        for (at, item) in self.lists[1].iter().enumerate() {
            key(item).into_iter().for_each(|key| theirs.entry(key).or_default().push(at));
        }
        let mut is_joined = vec![false; self.lists[1].len()];
        for mut item in std::mem::take(&mut self.lists[0]) {
            let meets =
                |at: &usize| item.role == Role::Unordered || item.meets(&self.lists[1][*at]);
            // Lone brackets are alike by chance.
            let has_words = || item.versions.sides[0].tokens().into_iter().any(is_word);
            let twin = key(&item).and_then(|key| theirs.get_mut(&key)).and_then(|twins| {
                let far = || (twins.len() == 1 && has_words()).then_some(0);
                Some(twins.remove(twins.iter().position(meets).or_else(far)?))
            });
            let Some(at) = twin else {
                self.lists[0].push(item);
                continue;
            };
            let (twin, is_near) = (&self.lists[1][at], meets(&at));
            (item.versions.sides[1], is_joined[at]) = (twin.versions.sides[1].clone(), true);
            (item.origin, item.is_optional) = (Origin::Placed, false);
            if is_near {
                self.lists[0].push(item);
            } else {
                self.floating.extend([item.clone(), Item { is_optional: true, ..item }]);
            }
        }
        let mut is_joined = is_joined.into_iter();
        self.lists[1].retain(|_| is_joined.next() == Some(false));
    }

    fn mark_contested(
        &mut self,
        base: &[&Tree],
        edits: &[Edit; 2],
        is_new: bool,
        checker: &Checker,
    ) {
        let is_gone = |at: &usize| edits.iter().all(|it| it.pairing.in_side[*at].is_none());
        let hunks = self.lists.each_ref().map(|list| {
            let added = list.iter().enumerate().filter(|(_, it)| it.origin == Origin::Added);
            let added = Vec::from_iter(added.filter(|(_, it)| it.role != Role::Unordered));
            Vec::from_iter(added.chunk_by(|a, b| a.1.place == b.1.place).map(<[_]>::to_vec))
        });
        let mut contested = Vec::new();
        for ours in &hunks[0] {
            let first = hunks[1].partition_point(|it| it[0].1.place.end < ours[0].1.place.start);
            for theirs in hunks[1][first..].iter().take_while(|it| it[0].1.meets(ours[0].1)) {
                let [a, b] = [&ours[0].1.place, &theirs[0].1.place];
                let gone = (a.start.max(b.start)..a.end.min(b.end)).filter(is_gone);
                let roles = Vec::from_iter(gone.map(|at| base[at].role));
                let hash = |it: &(usize, &Item)| it.1.versions.sides[0].hash;
                let is_same = ours.iter().map(hash).eq(theirs.iter().map(hash));
                // Two declarations with different names can both stand.
                let is_rewrite = |it: &Item| match is_new {
                    true => it.role == Role::Fixed,
                    false => roles.contains(&it.role) && it.versions.sides[0].name.is_none(),
                };
                let rewrites = [(ours, theirs), (theirs, ours)].map(|(own, other)| {
                    let other = HashSet::from_iter(other.iter().map(hash));
                    let own = own
                        .iter()
                        .filter(|it| is_same || is_rewrite(it.1) && !other.contains(&hash(it)));
                    Vec::from_iter(own.map(|it| it.0))
                });
                if rewrites.iter().all(|own| !own.is_empty()) {
                    checker.met_rewrites.set(checker.met_rewrites.get() || !is_same && !is_new);
                    contested.push(rewrites);
                }
            }
        }
        for side in Side::BOTH {
            for at in contested.iter().flat_map(|rewrites| &rewrites[side.index()]) {
                self.lists[side.index()][*at].origin = Origin::Contested;
            }
        }
    }
}

impl Item {
    /// Whether their places overlap or touch.
    pub fn meets(&self, other: &Self) -> bool {
        self.place.start <= other.place.end && other.place.start <= self.place.end
    }
}

impl Edit<'_> {
    fn version_of(&self, old: usize) -> Option<Tree> {
        self.pairing.in_side[old].map(|at| self.children[at].clone())
    }

    /// For each child, the base's children between the nearest two that stay where they were.
    fn places(&self) -> Vec<Range<usize>> {
        let mut places = vec![0..self.moved.len(); self.children.len()];
        let stays = |at: usize| self.pairing.in_base[at].filter(|old| !self.moved[*old]);
        let (mut start, mut end) = (0, self.moved.len());
        for (at, place) in places.iter_mut().enumerate() {
            start = stays(at).map_or(start, |old| old + 1);
            place.start = start;
        }
        for (at, place) in places.iter_mut().enumerate().rev() {
            end = stays(at).unwrap_or(end);
            place.end = end.max(place.start);
        }
        places
    }
}
