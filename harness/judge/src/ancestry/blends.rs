//! What an engine that follows a merge base's rename may make of the file.

use mergeproof_core::{Entry, Result, Store};

use super::files::{marked_up, merged_file};
use crate::text::Style;

const MOST_MERGES: usize = 32;

/// Two merge bases met, and one or both may have had the file under another name.
#[derive(Clone, Debug)]
pub struct Meeting {
    pub old: Option<Entry>,
    /// The versions that each of the two may have of the file.
    pub versions: [Vec<Entry>; 2],
}

/// The merges of one file in these meetings, which are in order.
pub fn blends<'a>(
    store: &Store,
    meetings: impl Iterator<Item = &'a Meeting>,
) -> Result<Vec<Entry>> {
    // Conflicts merged with conflicts would double in size with each base, so only these go on.
    let mut clean = Vec::<Entry>::new();
    let mut all = Vec::new();
    for Meeting { old, versions: [ones, others] } in meetings {
        // Older bases, or the first two of three, may have been merged across a rename already.
        let earlier = clean.clone();
        let olds = Vec::from_iter([*old].into_iter().chain(earlier.iter().copied().map(Some)));
        let pairs = ones.iter().chain(&earlier).flat_map(|a| others.iter().map(|b| [*a, *b]));
        let triples = pairs.flat_map(|pair| olds.iter().map(move |old| (*old, pair)));
        for (old, [one, other]) in triples.take(MOST_MERGES) {
            let (merge, is_clean) = match merged_file(store, old, [Some(one), Some(other)])? {
                Some(merge) => (merge, true),
                None => match marked_up(store, [old, Some(one), Some(other)], Style::Merge)? {
                    Some(merge) => merge,
                    None => continue,
                },
            };
            // An engine may know the file by another base, and so give it the other mode.
            for mode in [one.mode, other.mode].into_iter().filter(|it| it.is_regular()) {
                let merge = Entry { mode, ..merge };
                if !all.contains(&merge) {
                    all.push(merge);
                    clean.extend(is_clean.then_some(merge));
                }
            }
        }
    }
    Ok(all)
}
