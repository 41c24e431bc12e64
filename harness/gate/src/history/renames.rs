//! Which added file continues which other file.

use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use mergeproof_core::Result;
use mergeproof_core::similarity::{Index, Profile};

use super::delta::Delta;
use super::lines::{Edit, keys};

/// A line that this many files lost says nothing about where a new file came from.
const COMMON_LINE: usize = 16;

/// Pairs each deleted file with the added file that holds at least half of its lines, as indices.
pub fn renames(
    deltas: &[Delta],
    lines_of: impl Fn(&Delta) -> Result<Rc<Edit>>,
) -> Result<Vec<(usize, usize)>> {
    let numbered = || deltas.iter().enumerate();
    let mut deleted: HashMap<_, Vec<usize>> = HashMap::default();
    for (at, delta) in numbered().rev().filter(|(_, delta)| delta.after.is_none()) {
        deleted.entry(delta.before.map(|entry| entry.id)).or_default().push(at);
    }
    let (mut pairs, mut unpaired) = (Vec::new(), Vec::new());
    for (at, delta) in numbered().filter(|(_, delta)| delta.before.is_none()) {
        match deleted.get_mut(&delta.after.map(|entry| entry.id)).and_then(Vec::pop) {
            Some(source) => pairs.push((source, at)),
            None => unpaired.push(at),
        }
    }
    let sources: Vec<usize> = deleted.into_values().flatten().collect();
    if !unpaired.is_empty() && !sources.is_empty() {
        let profile = |at: usize| {
            let edit = lines_of(&deltas[at])?;
            Ok(Profile::new(
                keys(edit.removed().chain(edit.added())).into_iter().map(|key| (key, 1)),
            ))
        };
        pairs.extend(similar(profile, &sources, &unpaired)?);
    }
    Ok(pairs)
}

fn similar(
    profile: impl Fn(usize) -> Result<Profile>,
    sources: &[usize],
    added: &[usize],
) -> Result<Vec<(usize, usize)>> {
    let mut index = Index::default();
    for &source in sources {
        index.add(source, &profile(source)?);
    }
    let mut candidates = Vec::new();
    for &at in added {
        let scores = index.scores(&profile(at)?, COMMON_LINE).into_iter();
        candidates.extend(
            scores
                .filter(|(_, percent)| *percent >= 50)
                .map(|(source, percent)| (percent, source, at)),
        );
    }
    candidates.sort_unstable_by(|a, b| b.cmp(a));
    let mut taken = HashSet::default();
    let best = candidates.into_iter().filter(|&(_, source, at)| {
        let free = !taken.contains(&source) && !taken.contains(&at);
        taken.extend([source, at].into_iter().filter(|_| free));
        free
    });
    Ok(best.map(|(_, source, at)| (source, at)).collect())
}
