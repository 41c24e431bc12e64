//! Whether a node's children are those of a plan, in an order that both sides' lists allow.

use foldhash::{HashMap, HashSet};

use super::merging::{Checker, Versions};
use super::node::{Node, Role, Tree};
use super::plan::{Item, Origin, Plan};
use crate::finding::Side;

pub fn is_kept(checker: &Checker, plan: &Plan, result: &Node) -> bool {
    without_floating(checker, plan, result.parts())
        .is_some_and(|placed| interleaves(checker, &plan.lists, &placed))
}

/// `None` if one that must be there is not.
fn without_floating<'a>(
    checker: &Checker,
    plan: &Plan,
    children: Vec<&'a Tree>,
) -> Option<Vec<&'a Tree>> {
    let mut by_key: HashMap<u64, Vec<usize>> = HashMap::default();
    for (at, child) in children.iter().enumerate() {
        for key in child.name.into_iter().chain([child.hash]) {
            by_key.entry(key).or_default().push(at);
        }
    }
    let is_among_its_kind = |at: usize| {
        let mut neighbours =
            [at.wrapping_sub(1), at + 1].into_iter().filter_map(|it| children.get(it));
        neighbours.any(|it| it.kind == children[at].kind)
    };
    let mut left = Vec::from_iter(children.iter().copied().map(Some));
    let floating = plan.floating.iter().map(|it| (it, false));
    let mut floating = Vec::from_iter(floating.chain(plan.sorted.iter().map(|it| (it, true))));
    floating.sort_by_key(|(it, _)| (it.is_optional, it.versions.settled().is_none()));
    for (Item { versions, is_optional, .. }, is_sorted) in floating {
        let keys = versions.sides.iter().flat_map(|it| it.name).chain(versions.settled());
        let likely = keys.flat_map(|key| by_key.get(&key)).flatten().copied();
        let may_be_any =
            versions.base.is_some() && (versions.settled().is_none() || checker.winner.is_some());
        let candidates = likely.chain(0..if may_be_any { left.len() } else { 0 });
        let mut candidates = candidates.filter(|at| !is_sorted || is_among_its_kind(*at));
        match candidates.find(|at| left[*at].is_some_and(|child| checker.merges(versions, child))) {
            Some(at) => left[at] = None,
            None if *is_optional => {}
            None => return None,
        }
    }
    Some(left.into_iter().flatten().collect())
}

/// Walks both lists and the result at once.
fn interleaves(checker: &Checker, lists: &[Vec<Item>; 2], result: &[&Tree]) -> bool {
    let end = ([lists[0].len(), lists[1].len()], result.len());
    let (mut pending, mut seen) = (vec![([0, 0], 0)], HashSet::default());
    while let Some(state @ (at, done)) = pending.pop() {
        if state == end {
            return true;
        }
        let fits =
            |versions: &Versions| result.get(done).is_some_and(|it| checker.merges(versions, it));
        let mut next = Vec::new();
        for side in Side::BOTH {
            let Some(item) = lists[side.index()].get(at[side.index()]) else { continue };
            let mut past = at;
            past[side.index()] += 1;
            let may_stand = match item.origin {
                Origin::Shared => false,
                Origin::Contested => checker.winner == Some(side),
                Origin::Placed | Origin::Added => !must_wait(item, lists, at, side),
            };
            next.extend(item.is_optional.then_some((past, done)));
            next.extend((may_stand && fits(&item.versions)).then_some((past, done + 1)));
        }
        if let Some((ours, theirs)) = lists[0].get(at[0]).zip(lists[1].get(at[1]))
            && as_one(ours, theirs).is_some_and(|versions| fits(&versions))
        {
            next.push(([at[0] + 1, at[1] + 1], done + 1));
        }
        pending.extend(next.into_iter().filter(|it| seen.insert(*it)));
    }
    false
}

/// The child that these two are, if they may be one.
fn as_one(ours: &Item, theirs: &Item) -> Option<Versions> {
    let sides = [ours.versions.sides[0].clone(), theirs.versions.sides[1].clone()];
    match (ours.origin, theirs.origin) {
        (Origin::Shared, Origin::Shared) => Some(ours.versions.clone()),
        (Origin::Shared, _) | (_, Origin::Shared) => None,
        (Origin::Contested, Origin::Contested) => Some(Versions { base: None, sides }),
        _ => (sides[0].hash == sides[1].hash).then_some(Versions { base: None, sides }),
    }
}

/// Where order is meaning, an addition comes after one at an earlier place, and does not split one.
fn must_wait(item: &Item, lists: &[Vec<Item>; 2], at: [usize; 2], side: Side) -> bool {
    let is_fixed =
        |it: &&Item| it.role == Role::Fixed && it.origin != Origin::Shared && !it.is_optional;
    let (done, to_do) = lists[side.other().index()].split_at(at[side.other().index()]);
    let Some(next) = to_do.first().filter(is_fixed).filter(|_| is_fixed(&item)) else {
        return false;
    };
    let own_last = lists[side.index()][..at[side.index()]].last();
    let has_begun = done.last().filter(is_fixed).is_some_and(|last| {
        last.place == next.place && own_last.is_none_or(|own| as_one(own, last).is_none())
    });
    // An insertion may stand on either side of a replacement that it touches.
    let are_replacements = !next.place.is_empty() && !item.place.is_empty();
    next.place.end < item.place.start + usize::from(are_replacements) || has_begun
}
