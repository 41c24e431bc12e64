//! One file, followed through the three inputs.

use std::rc::Rc;

use mergeproof_core::{Entry, Mode, Result};

use crate::attributes::Driver;
use crate::finding::{Flaw, Side};
use crate::merge::Unit;
use crate::table::{Row, Table};
use crate::text::{Texts, markers};
use crate::three_way::trivial_merge;

/// The rows of the table at which the base and each side have one file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FileIdentity {
    pub base: Option<usize>,
    pub sides: [Option<usize>; 2],
}

impl FileIdentity {
    /// Whatever the inputs have at one path.
    pub fn at(row: usize, table: &Table) -> Self {
        let own = &table.rows[row];
        Self {
            base: own.may_have_base().then_some(row),
            sides: own.sides.map(|side| side.map(|_| row)),
        }
    }

    pub fn side(&self, side: Side) -> Option<usize> {
        self.sides[side.index()]
    }

    pub fn rows(&self) -> impl Iterator<Item = usize> + use<> {
        self.base.into_iter().chain(self.sides.into_iter().flatten())
    }

    /// Whether the side chose a name for it.
    pub fn is_named_by(&self, side: Side) -> bool {
        self.side(side).is_some_and(|row| Some(row) != self.base)
    }

    pub fn entries(&self, table: &Table) -> [Option<Entry>; 2] {
        Side::BOTH.map(|side| table.rows[self.side(side)?].side(side))
    }
}

/// A file's three versions, and the row at which a result is held against them.
#[derive(Clone, Copy)]
pub struct Versions<'a> {
    pub table: &'a Table<'a>,
    pub file: FileIdentity,
    pub place: usize,
    pub base: Option<Entry>,
    pub sides: [Option<Entry>; 2],
    /// What a hunk may quote as the base: one of another kind too, and either of two files that
    /// met.
    pub own_bases: [Option<Entry>; 2],
}

impl<'a> Versions<'a> {
    pub fn new(table: &'a Table<'a>, file: FileIdentity, place: usize) -> Self {
        let base = file.base.and_then(|row| table.rows[row].base.entry());
        Self { table, file, place, base, sides: file.entries(table), own_bases: [base, None] }
    }

    pub fn row(&self) -> &'a Row {
        &self.table.rows[self.place]
    }

    pub fn inputs(&self) -> impl Iterator<Item = Entry> + use<> {
        self.base.into_iter().chain(self.sides.into_iter().flatten())
    }

    /// Those of all its names.
    pub fn rows(&self) -> Vec<usize> {
        self.file.rows().chain([self.place]).collect()
    }

    /// Whether some name of it does.
    pub fn asks_for(&self, driver: Driver) -> Result<bool> {
        Ok(self.table.drivers(&self.rows())?.contains(&driver))
    }

    pub fn is_by_syntax(&self) -> bool {
        self.table.subject.unit == Unit::Syntax
    }

    /// Whether the engine was told, under each of its names, to leave the content alone.
    pub fn is_unmergeable(&self) -> Result<bool> {
        Ok(self.table.subject.reads_attributes
            && self.table.drivers(&self.rows())?.iter().all(|it| *it == Driver::Binary))
    }

    /// Whether it is one that engines do not merge by lines.
    pub fn is_opaque(&self) -> Result<bool> {
        for entry in self.sides.into_iter().flatten().chain(self.base_of_content()) {
            if self.table.text(entry)?.is_none() {
                return Ok(true);
            }
        }
        self.asks_for(Driver::Binary)
    }

    pub fn has_two_kinds(&self) -> bool {
        matches!(self.sides, [Some(ours), Some(theirs)] if !same_kind(ours.mode, theirs.mode))
    }

    /// The mode that keeps both sides' changes, if there is one.
    pub fn merged_mode(&self) -> Option<Mode> {
        let modes = self.sides.map(|side| side.map(|it| it.mode));
        match modes {
            [Some(_), Some(_)] => trivial_merge(self.base.map(|it| it.mode), modes).flatten(),
            [ours, theirs] => ours.or(theirs),
        }
    }

    /// Calls `law` with the contents. A side that lacks the file has an empty one.
    pub fn with_texts<T>(&self, result: Entry, law: impl FnOnce(&Texts) -> T) -> Result<T> {
        let [base, ours, theirs, result] =
            [self.base_of_content(), self.sides[0], self.sides[1], Some(result)]
                .map(|it| self.content(it));
        Ok(law(&Texts { base: &base?, sides: [&ours?, &theirs?], result: &result? }))
    }

    pub fn content(&self, entry: Option<Entry>) -> Result<Rc<[u8]>> {
        entry.map_or(Ok(Rc::default()), |entry| self.table.store.content(entry))
    }

    /// The flaw of a clean result with markers that no input had.
    pub fn markers(&self, result: Entry) -> Result<Option<Flaw>> {
        self.with_texts(result, |texts| {
            markers::committed(&texts.inputs(), texts.result, result.mode)
        })
    }

    /// The text that Git's result has here.
    pub fn merged_by_git(&self) -> Result<Option<Rc<[u8]>>> {
        let entry = self.row().git.and_then(|git| git.entry);
        entry.map_or(Ok(None), |entry| self.table.text(entry))
    }

    /// A base of another kind is no base for the content, as in Git.
    fn base_of_content(&self) -> Option<Entry> {
        self.base
            .filter(|base| self.sides.iter().flatten().all(|side| same_kind(base.mode, side.mode)))
    }
}

pub fn same_kind(one: Mode, other: Mode) -> bool {
    one == other || (one.is_regular() && other.is_regular())
}

pub fn mode_flaw(expected: Mode, found: Mode) -> Option<Flaw> {
    let flaw = if same_kind(expected, found) { Flaw::ExecutableBitLost } else { Flaw::KindLost };
    (expected != found).then_some(flaw)
}
