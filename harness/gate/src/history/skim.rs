//! Finds a file's next change far back in a history, by reading only a few of the trees.

use bstr::BString;
use mergeproof_core::Result;

use super::cache::HistoryCache;
use super::timeline::{Step, Timeline};

/// As [`Timeline::step`], but it may pass over a change that was soon taken back.
pub fn step(
    history: &HistoryCache,
    timeline: &Timeline,
    path: &BString,
    from: usize,
    to: usize,
) -> Result<Option<Step>> {
    if from >= to || timeline.landing(from + 1)?.is_none() {
        return Ok(None);
    }
    let version = |position| history.store.entry(timeline.at(position).tree, path);
    // As in a skip list, but by the id, so that all searches read the same trees.
    let level = |position| {
        let id = timeline.at(position).id;
        id.as_bytes()[..4]
            .iter()
            .fold(0u32, |bits, byte| bits << 8 | u32::from(*byte))
            .leading_zeros()
    };
    let (after, mut same, mut other) = (version(from)?, from, from + 1);
    loop {
        let is_last = other == to || timeline.landing(other + 1)?.is_none();
        if is_last || level(other) + 1 >= (other - from).ilog2() {
            if version(other)? != after {
                break;
            }
            same = other;
        }
        if is_last {
            return Ok(None);
        }
        other += 1;
    }
    while let Some(middle) = (same + 1..other).max_by_key(|position| level(*position)) {
        *(if version(middle)? == after { &mut same } else { &mut other }) = middle;
    }
    Ok(Some(Step { position: same, path: path.clone(), before: version(other)?, after }))
}

#[cfg(test)]
mod tests {
    use mergeproof_core::{Commit, HashKind, Mode, Store};
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(mergeproof_core::seeded(32))]

        #[test]
        fn it_finds_every_change_to_a_new_content(
            lifetimes in prop::collection::vec(1..90usize, 1..6),
            (from, length) in (0..200usize, 0..400usize),
        ) {
            let (store, path, mut tip) = (Store::in_memory(HashKind::Sha1), BString::from("a/b"), None);
            for (version, lifetime) in (0..).zip(lifetimes) {
                let entry = store.write_entry(Mode::File, &[version]).unwrap();
                let tree = store.write_tree(&[(path.clone(), entry)].into()).unwrap();
                for _ in 0..lifetime {
                    let commit = Commit { tree, parents: Vec::from_iter(tip), time: 0, message: "".into() };
                    tip = Some(store.write_commit(&commit).unwrap());
                }
            }
            let history = HistoryCache::new(&store, &[]);
            let timeline = Timeline::new(&history, tip.unwrap());
            let found = [step(&history, &timeline, &path, from, from + length), timeline.step(&path, from, from + length)];
            let [skimmed, read] = found.map(|it| it.unwrap().map(|it| (it.position, it.before, it.after)));
            prop_assert_eq!(skimmed, read);
        }
    }
}
