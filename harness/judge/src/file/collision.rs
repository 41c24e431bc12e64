//! The law for two files that meet at one path: each is merged by itself, and then the two are
//! merged as if both sides had added them.

use std::collections::BTreeSet;

use mergeproof_core::{Entry, Mode, Result};

use super::law::{self, Part};
use super::versions::{FileIdentity, Versions};
use crate::allowance::Rule;
use crate::finding::{Flaw, Side};
use crate::ruling::Ruling;
use crate::table::Table;
use crate::text::markup::Markup;

/// `parts` arrive as ours and as theirs.
pub fn check_collision(
    table: &Table,
    parts: [Part; 2],
    place: usize,
    result: Entry,
) -> Result<Ruling> {
    let files = parts.map(|part| Versions::new(table, part.file, place));
    let [ours, theirs] = Side::BOTH
        .map(|side| merges_of(table, parts[side.index()], place, &drafts(&files, side, result)?));
    let (ours, theirs) = (ours?, theirs?);
    let mut ruling = Ruling::from(Flaw::ContentInvented);
    for ((ours, first), (theirs, second)) in
        ours.iter().flat_map(|ours| theirs.iter().map(move |theirs| (ours, theirs)))
    {
        let file = FileIdentity { base: None, sides: [Some(place); 2] };
        let added = Versions {
            table,
            file,
            place,
            base: None,
            sides: [Some(*ours), Some(*theirs)],
            own_bases: files.map(|it| it.base),
        };
        ruling = ruling
            .or(|| Ok(law::whole(&added, Some(result))?.and(first.clone()).and(second.clone())))?;
    }
    // A file that is not shown at all has no merge to find.
    let shown = ours.iter().chain(&theirs).find(|(merged, _)| *merged == result);
    if let Some((_, own)) = shown.filter(|_| table.rows[place].is_conflicted())
        && (files[0].is_opaque()? || files[1].is_opaque()?)
    {
        ruling = ruling.or(|| Ok(own.clone().and(Ruling::by(Rule::OneOpaqueSide))))?;
    }
    Ok(ruling)
}

/// What the merge of one of the files may have been: one of its versions, the result, or one side
/// of the result's outer conflict.
fn drafts(files: &[Versions; 2], side: Side, result: Entry) -> Result<BTreeSet<Entry>> {
    let file = &files[side.index()];
    let mut ids = BTreeSet::from_iter(file.sides.iter().flatten().chain([&result]).map(|it| it.id));
    let inputs = files.iter().flat_map(Versions::inputs).map(|it| file.content(Some(it)));
    let (inputs, shown) = (inputs.collect::<Result<Vec<_>>>()?, file.content(Some(result))?);
    let markup = Markup::parse(
        &shown,
        &Vec::from_iter(inputs.iter().map(|it| &it[..])),
        file.table.merge.labels,
    );
    for size in BTreeSet::from_iter(markup.hunks.values().flatten().map(|hunk| hunk.marker_size)) {
        let text = markup.settled(side, Some(size));
        // The last hunk may have finished its last line.
        let unfinished =
            [&b""[..], b"\n", b"\r\n"].into_iter().filter_map(|end| text.strip_suffix(end));
        for text in unfinished {
            ids.insert(file.table.store.write_entry(Mode::File, text)?.id);
        }
    }
    let modes = BTreeSet::from_iter(file.sides.iter().flatten().map(|it| it.mode));
    let is_readable = |entry: &Entry| {
        file.sides.contains(&Some(*entry))
            || (entry.mode.is_regular() && result.mode.is_regular() && !file.has_two_kinds())
    };
    Ok(ids
        .iter()
        .flat_map(|&id| modes.iter().map(move |&mode| Entry { mode, id }))
        .filter(is_readable)
        .collect())
}

fn merges_of(
    table: &Table,
    part: Part,
    place: usize,
    drafts: &BTreeSet<Entry>,
) -> Result<Vec<(Entry, Ruling)>> {
    let mut merges = Vec::new();
    for &draft in drafts {
        let ruling = law::check(table, part, place, Some(draft))?;
        merges.extend((!ruling.is_broken()).then_some((draft, ruling)));
    }
    Ok(merges)
}
