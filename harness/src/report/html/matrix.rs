//! The index of the page: a line for each case, with a cell for each engine.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::HashMap;
use mergeproof_judge::{Class, Reason};
use serde::Serialize;

use crate::report::digest::{Counted, Digest};

#[derive(Default)]
pub struct Matrix {
    engines: Numbered,
    groups: Numbered,
    reasons: Numbered,
    cases: BTreeMap<String, Case>,
}

struct Case {
    group: usize,
    /// By the engine's number.
    cells: BTreeMap<usize, Cell>,
}

struct Cell {
    row: usize,
    class: Class,
    reasons: usize,
    finding: Option<usize>,
    is_unmapped: bool,
    oracle_suspect: bool,
}

/// `Index` in `script/types.d.ts`.
#[derive(Serialize)]
struct Index<'a> {
    classes: [Class; 5],
    engines: Vec<&'a String>,
    groups: Vec<&'a str>,
    reasons: Vec<&'a str>,
    /// Each finding's known bug, by its number.
    bugs: BTreeMap<usize, Option<&'a String>>,
    rows_per_chunk: usize,
    cases: Vec<(&'a String, usize, Vec<Option<PackedCell>>)>,
}

type PackedCell = (usize, usize, usize, Option<usize>, u8);

impl Matrix {
    /// `number` is the row's place among the details.
    pub fn add(&mut self, Counted { id, row, finding }: &Counted, number: usize) {
        let cell = Cell {
            row: number,
            class: row.class,
            reasons: self.reasons.number(Reason::join(&row.reasons, "\n")),
            finding: *finding,
            is_unmapped: finding.is_some() && row.known_bug.is_none(),
            oracle_suspect: row.oracle_suspect,
        };
        let group = self.groups.number(row.group.clone());
        let case = self.cases.entry(id.clone()).or_insert(Case { group, cells: BTreeMap::new() });
        let engine = self.engines.number(row.engine.label());
        if case.cells.get(&engine).is_none_or(|earlier| earlier.urgency() < cell.urgency()) {
            case.cells.insert(engine, cell);
        }
    }

    /// The cases that most need attention come first.
    pub fn to_json(&self, digest: &Digest) -> serde_json::Result<String> {
        let engines: Vec<_> = digest.summary.engines.keys().collect();
        let columns: Vec<_> = engines.iter().map(|&label| self.engines.0[label]).collect();
        let mut cases: Vec<_> = self.cases.iter().collect();
        cases.sort_by_cached_key(|(_, case)| Reverse(case.cells.values().map(Cell::urgency).max()));
        let numbers = digest.bug_numbers();
        let cells = |case: &Case| {
            columns
                .iter()
                .map(|engine| case.cells.get(engine).map(|it| it.packed(&numbers)))
                .collect()
        };
        let bugs =
            digest.findings.iter().map(|it| (it.numbers[0], it.known.as_ref().map(|it| &it.id)));
        serde_json::to_string(&Index {
            classes: Class::ALL,
            engines,
            groups: self.groups.in_order(),
            reasons: self.reasons.in_order(),
            bugs: bugs.collect(),
            rows_per_chunk: super::details::ROWS_PER_CHUNK,
            cases: cases.into_iter().map(|(id, case)| (id, case.group, cells(case))).collect(),
        })
    }
}

impl Cell {
    fn urgency(&self) -> (bool, u8) {
        (self.is_unmapped, self.class.severity())
    }

    fn packed(&self, bug_numbers: &BTreeMap<usize, usize>) -> PackedCell {
        let class = Class::ALL.iter().position(|&it| it == self.class).expect("all are listed");
        (
            self.row,
            class,
            self.reasons,
            self.finding.map(|it| bug_numbers[&it]),
            self.oracle_suspect.into(),
        )
    }
}

/// Gives each distinct text a number, so that the page holds it once.
#[derive(Default)]
struct Numbered(HashMap<String, usize>);

impl Numbered {
    fn number(&mut self, text: String) -> usize {
        let next = self.0.len();
        *self.0.entry(text).or_insert(next)
    }

    fn in_order(&self) -> Vec<&str> {
        let mut texts = vec![""; self.0.len()];
        self.0.iter().for_each(|(text, &number)| texts[number] = text);
        texts
    }
}
