//! Which added file continues which other file.

use bstr::BString;
use foldhash::{HashMap, HashSet};

use super::lines::keys;
use super::past::{Delta, Past, delta_at};
use crate::Result;
use crate::model::ObjectId;

/// A line that this many files lost says nothing about where a new file came from.
const COMMON_LINE: usize = 16;
/// Finding where a file was split off takes a diff of every file, so larger commits are skipped.
const SPLIT_SEARCH: usize = 32;

/// Pairs each deleted file with the added file that holds at least half of its lines, as indices.
pub fn renames(past: &Past, deltas: &[Delta]) -> Result<Vec<(usize, usize)>> {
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
        pairs.extend(similar(past, deltas, &sources, &unpaired)?);
    }
    Ok(pairs)
}

/// The file that the one which `commit` adds at `path` was renamed from, or else split off from.
pub fn source_of(past: &Past, commit: ObjectId, path: &BString) -> Result<Option<Delta>> {
    let deltas = &past.deltas_of(commit)?;
    if let Some((source, _)) =
        past.renames_of(commit)?.iter().find(|(_, at)| deltas[*at].path == *path)
    {
        return Ok(Some(deltas[*source].clone()));
    }
    let Some(added) = delta_at(deltas, path).filter(|_| deltas.len() <= SPLIT_SEARCH) else {
        return Ok(None);
    };
    giver_of(past, commit, path, &keys(past.lines_of(added)?.added()))
}

/// The other file that `commit` takes most of `lines` out of.
pub fn giver_of(
    past: &Past,
    commit: ObjectId,
    path: &BString,
    lines: &HashSet<u64>,
) -> Result<Option<Delta>> {
    let deltas = &past.deltas_of(commit)?;
    if deltas.len() > SPLIT_SEARCH {
        return Ok(None);
    }
    for delta in deltas.iter().filter(|delta| delta.before.is_some() && delta.path != *path) {
        let edit = past.lines_of(delta)?;
        if keys(edit.removed()).intersection(lines).count() * 2 > lines.len() {
            return Ok(Some(delta.clone()));
        }
    }
    Ok(None)
}

fn similar(
    past: &Past,
    deltas: &[Delta],
    sources: &[usize],
    added: &[usize],
) -> Result<Vec<(usize, usize)>> {
    let lines = |at: usize| -> Result<HashSet<u64>> {
        let edit = past.lines_of(&deltas[at])?;
        Ok(keys(edit.removed().chain(edit.added())))
    };
    let mut holders: HashMap<u64, Vec<usize>> = HashMap::default();
    let mut lengths = HashMap::default();
    for &source in sources {
        let lines = lines(source)?;
        lengths.insert(source, lines.len());
        lines.into_iter().for_each(|key| holders.entry(key).or_default().push(source));
    }
    let mut candidates = Vec::new();
    for &at in added {
        let lines = lines(at)?;
        let mut shared: HashMap<usize, usize> = HashMap::default();
        let telling = lines.iter().filter_map(|key| holders.get(key));
        for source in telling.filter(|holders| holders.len() < COMMON_LINE).flatten() {
            *shared.entry(*source).or_default() += 1;
        }
        candidates.extend(shared.into_iter().filter_map(|(source, shared)| {
            let percent = shared * 100 / lines.len().max(lengths[&source]);
            (percent >= 50).then_some((percent, source, at))
        }));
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
