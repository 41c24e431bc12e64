//! The weakest law, which holds whatever was renamed: what a side wrote is somewhere.

use std::cell::OnceCell;

use bstr::BString;
use foldhash::HashSet;
use mergeproof_core::{Entry, ObjectId, Result};

use crate::finding::Side;
use crate::similarity::Similarity;
use crate::table::{Row, Table};
use crate::text::bare_lines;

/// Looks for the sides' content in one column of a table.
pub struct Survival<'a> {
    table: &'a Table<'a>,
    column: fn(&Row) -> Option<Entry>,
    /// For each side, what need not be looked for any further.
    ids: [HashSet<ObjectId>; 2],
    lines: [OnceCell<HashSet<BString>>; 2],
}

impl<'a> Survival<'a> {
    pub fn new(table: &'a Table<'a>, column: fn(&Row) -> Option<Entry>) -> Self {
        let ids = Side::BOTH.map(|side| accounted(table, column, side).map(|e| e.id).collect());
        Self { table, column, ids, lines: Default::default() }
    }

    /// Whether all that `side` wrote at this row is found.
    pub fn holds(&self, row: &Row, side: Side) -> Result<bool> {
        let Some(version) = row.side(side).filter(|_| row.changed_by(side)) else {
            return Ok(true);
        };
        if row.sides[0] == row.sides[1] && !row.conflicted && !row.disputed {
            // Neither side can have wished away what both put here, though one may have edited it.
            let kept = |other: &Row| (self.column)(other).is_some_and(|it| it.id == version.id);
            let edited = (self.column)(row)
                .map(|it| Similarity::new(self.table.store).is_plausible(version, it));
            return Ok(edited.transpose()? == Some(true) || self.table.rows.iter().any(kept));
        }
        if self.ids[side.index()].contains(&version.id) {
            return Ok(true);
        }
        if !version.mode.is_regular() {
            return Ok(false);
        }
        // Some engines merge a binary by its lines too.
        let text = self.table.store.content(version)?;
        if text.is_empty() {
            // An emptied file has nothing to lose, but a new empty file can itself be lost.
            return Ok(row.ancestors().next().is_some() || (self.column)(row).is_some());
        }
        let nearby = row.ancestors().chain((self.column)(row)).map(|e| self.table.store.content(e));
        let nearby = nearby.collect::<Result<Vec<_>>>()?;
        let nearby = crate::text::line_set(&nearby);
        let mut missing = bare_lines(&text).filter(|line| !nearby.contains(line)).peekable();
        if missing.peek().is_none() {
            return Ok(true);
        }
        let anywhere = self.all_lines(side)?;
        Ok(missing.all(|line| anywhere.contains(bstr::BStr::new(line))))
    }

    fn all_lines(&self, side: Side) -> Result<&HashSet<BString>> {
        let cell = &self.lines[side.index()];
        if let Some(lines) = cell.get() {
            return Ok(lines);
        }
        let mut lines = HashSet::default();
        for entry in accounted(self.table, self.column, side) {
            lines.extend(bare_lines(&self.table.store.content(entry)?).map(BString::from));
        }
        Ok(cell.get_or_init(|| lines))
    }
}

/// What the column holds, and old content that the other side changed: `side` may only have
/// moved that, so its loss may be the other's wish.
fn accounted(
    table: &Table,
    column: fn(&Row) -> Option<Entry>,
    side: Side,
) -> impl Iterator<Item = Entry> {
    table.rows.iter().flat_map(move |row| {
        let superseded = move |old: &Entry| row.disputed || row.side(side.other()) != Some(*old);
        column(row)
            .into_iter()
            .chain(row.ancestors().filter(superseded))
            .chain(row.older.iter().copied())
    })
}
