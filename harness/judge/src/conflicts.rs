//! The law for conflicted output: it keeps both sides' content, and markers have their own lines.

use std::rc::Rc;

use bstr::ByteSlice;
use mergeproof_core::{Entry, Result};

use crate::finding::{Flaw, Side};
use crate::survival::Survival;
use crate::table::{GitSays, Row, Table};
use crate::text::markers;

pub struct ConflictLaw<'a> {
    table: &'a Table<'a>,
    survival: Survival<'a>,
}

impl<'a> ConflictLaw<'a> {
    pub fn new(table: &'a Table<'a>) -> Self {
        Self { table, survival: Survival::new(table, |row| row.shown) }
    }

    /// A side found lost may still be excused by [`ConflictLaw::shows_one_opaque_side`].
    pub fn check(&self, row: &Row) -> Result<Option<Flaw>> {
        if let Some((inputs, shown)) = self.texts(row)? {
            let inputs: Vec<&[u8]> = inputs.iter().map(|input| &input[..]).collect();
            if let Some(flaw) = markers::glued(&inputs, &shown) {
                return Ok(Some(flaw));
            }
        }
        for side in Side::BOTH {
            if !self.survival.holds(row, side)? {
                return Ok(Some(Flaw::ConflictLosesContent(side)));
            }
        }
        Ok(None)
    }

    /// Two binaries, symlinks or gitlinks cannot share a file, so showing one of them is enough.
    pub fn shows_one_opaque_side(&self, family: &[&Row]) -> Result<bool> {
        let binary: Vec<_> =
            family.iter().filter(|row| row.git_says == GitSays::BinaryConflict).collect();
        if binary.iter().any(|row| row.shown.is_some() && row.shown == row.git) {
            return Ok(true);
        }
        let inputs = || family.iter().flat_map(|row| row.inputs());
        // Some engines take whatever is not UTF-8 for binary.
        let is_plain = self.table.all_text(inputs())?
            && self.contents(inputs())?.iter().all(|it| it.is_utf8());
        if is_plain && binary.is_empty() {
            return Ok(false);
        }
        for (row, side) in family.iter().flat_map(|row| Side::BOTH.map(|side| (row, side))) {
            let is_work =
                row.changed_by(side) && row.side(side).is_some_and(|it| !it.id.is_empty_blob());
            if is_work && self.survival.holds(row, side)? {
                return Ok(true);
            }
        }
        let versions = self.contents(family.iter().flat_map(|row| row.sides).flatten())?;
        let shown = self.contents(family.iter().filter_map(|row| row.shown))?;
        let shows = |file: &[u8], version: &[u8]| {
            file == version || (!version.is_empty() && file.contains_str(version))
        };
        Ok(shown.iter().any(|file| versions.iter().any(|version| shows(file, version))))
    }

    pub fn markers_break_crlf(&self, row: &Row) -> Result<bool> {
        let complete = row.base.is_some() && !row.sides.contains(&None) && row.rivals.is_empty();
        Ok(self.texts(row)?.filter(|_| complete).is_some_and(|(inputs, shown)| {
            markers::break_crlf(&inputs.iter().map(|input| &input[..]).collect::<Vec<_>>(), &shown)
        }))
    }

    /// The inputs and the shown file, if all are text and the engine wrote the file itself.
    fn texts(&self, row: &Row) -> Result<Option<(Vec<Content>, Content)>> {
        let written = row.shown.filter(|shown| row.inputs().all(|input| input.id != shown.id));
        let Some(shown) = written.map(|shown| self.table.text(shown)).transpose()?.flatten() else {
            return Ok(None);
        };
        let all_text = self.table.all_text(row.inputs())?;
        all_text.then(|| Ok((self.contents(row.inputs())?, shown))).transpose()
    }

    fn contents(&self, entries: impl Iterator<Item = Entry>) -> Result<Vec<Content>> {
        entries.map(|entry| self.table.store.content(entry)).collect()
    }
}

type Content = Rc<[u8]>;
