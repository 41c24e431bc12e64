//! The merge of one file of two merge bases.

use mergeproof_core::{Entry, Result, Store, is_binary};

use crate::text::{self, Style};
use crate::three_way::trivial_merge;

/// `None` unless every engine merges it cleanly, and to this.
pub fn merged_file(
    store: &Store,
    base: Option<Entry>,
    sides: [Option<Entry>; 2],
) -> Result<Option<Entry>> {
    let (Some(base), [Some(ours), Some(theirs)]) = (base, sides) else { return Ok(None) };
    let all = [base, ours, theirs];
    let mode = trivial_merge(base.mode, [ours.mode, theirs.mode]);
    let Some(mode) = mode.filter(|_| all.iter().all(|entry| entry.mode.is_regular())) else {
        return Ok(None);
    };
    if let Some(id) = trivial_merge(base.id, [ours.id, theirs.id]) {
        return Ok(Some(Entry { mode, id }));
    }
    let contents = [store.content(base)?, store.content(ours)?, store.content(theirs)?];
    if contents.iter().any(|content| is_binary(content)) {
        return Ok(None);
    }
    let merged = text::merge_beyond_doubt(&contents[0], [&contents[1], &contents[2]]);
    merged.map(|content| store.write_entry(mode, &content)).transpose()
}

/// The merge of two texts, and whether it is clean. `None` unless both sides are texts.
pub fn marked_up(
    store: &Store,
    [base, one, other]: [Option<Entry>; 3],
    style: Style,
) -> Result<Option<(Entry, bool)>> {
    let (Some(one), Some(other)) = (one, other) else { return Ok(None) };
    let base = base.filter(|base| base.mode.is_regular());
    let contents = [
        base.map_or(Ok(Default::default()), |it| store.content(it))?,
        store.content(one)?,
        store.content(other)?,
    ];
    if !one.mode.is_regular() || !other.mode.is_regular() || contents.iter().any(|it| is_binary(it))
    {
        return Ok(None);
    }
    let mode = trivial_merge(base.map(|it| it.mode), [Some(one.mode), Some(other.mode)]).flatten();
    let (text, is_clean) =
        text::merge_with_markers(&contents[0], [&contents[1], &contents[2]], style);
    Ok(Some((store.write_entry(mode.unwrap_or(one.mode), &text)?, is_clean)))
}

/// The merge of the bases' texts as each style gives it, from the first to the last and back.
pub fn in_every_style(
    store: &Store,
    older: Option<Entry>,
    rivals: &[Option<Entry>],
) -> Result<Vec<Entry>> {
    let mut merges = Vec::new();
    for style in [Style::Merge, Style::Diff3, Style::Zdiff3] {
        for order in [rivals.to_vec(), rivals.iter().rev().copied().collect()] {
            let merge = order[1..].iter().try_fold(order[0], |merged, next| {
                match trivial_merge(older, [merged, *next]) {
                    Some(settled) => Ok(settled),
                    None => marked_up(store, [older, merged, *next], style).map(|it| Some(it?.0)),
                }
            });
            merges.extend(merge?);
        }
    }
    Ok(merges)
}
