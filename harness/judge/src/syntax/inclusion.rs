//! Whether one side has made all of the other's changes too, and more.

use bstr::ByteSlice;
use foldhash::HashSet;

use super::node::digest;
use super::pairing::diff;
use crate::finding::Side;
use crate::text::Texts;

pub fn has_both(texts: &Texts, is_result: impl Fn(Side) -> bool) -> bool {
    Side::BOTH.into_iter().any(|side| is_result(side) && includes_other(texts, side))
}

/// By lines, since the sides' trees may pair the same change with different nodes.
fn includes_other(texts: &Texts, side: Side) -> bool {
    let [own, other] = [side, side.other()].map(|it| texts.sides[it.index()]);
    let [base, own, other] = [texts.base, own, other].map(|text| {
        Vec::from_iter(text.lines().filter(|it| !it.trim_ascii().is_empty()).map(digest))
    });
    let between = |old: &[u64], new: &[u64]| diff(old.iter().copied(), new.iter().copied());
    let (theirs, onward) = (between(&base, &other), between(&other, &own));
    let removed =
        HashSet::from_iter((0..).zip(&base).filter(|it| theirs.is_removed(it.0)).map(|it| it.1));
    let mut added = (0..).zip(&other).filter(|it| theirs.is_added(it.0));
    let mut more = (0..).zip(&own).filter(|it| onward.is_added(it.0));
    // New lines where the other only removed some may be those lines, edited.
    let mut gaps = theirs.hunks().filter(|it| it.after.is_empty()).map(|it| it.after.start);
    let is_filled = |gap| {
        onward
            .hunks()
            .any(|it| !it.after.is_empty() && (it.before.start..=it.before.end).contains(&gap))
    };
    // A diff may take either of two lines for the one that moved. That is harmless if only new
    // lines come on top.
    let old = HashSet::from_iter(&base);
    let only_adds =
        onward.count_removals() == 0 && more.clone().all(|(_, line)| !old.contains(line));
    added.all(|(at, line)| !onward.is_removed(at) && (only_adds || !removed.contains(line)))
        && !more.any(|(_, line)| removed.contains(line))
        && !gaps.any(is_filled)
}
