//! Whether one entry of a result is a merge of one file's three versions.

use std::rc::Rc;

use mergeproof_core::{Entry, Mode, Result};

use crate::finding::{Checked, Flaw, Side};
use crate::table::{GitSays, Row, Table};
use crate::text;
use crate::text::{Texts, Unit, markers};
use crate::three_way::trivial_merge;

/// The row's `base` and `sides` need not come from its own path: see `moves`.
pub fn check(table: &Table, row: &Row, unit: Unit) -> Result<Checked> {
    // If only one merge base has the file and both sides kept it, that is where they started.
    let both_kept = row.disputed && !row.sides.contains(&None);
    let only = row.rivals.first().filter(|one| both_kept && row.rivals.iter().all(|it| it == *one));
    for base in row.arguable_base.into_iter().chain(only.map(|only| Some(*only))) {
        let plain = Row { base, disputed: false, arguable_base: None, ..row.clone() };
        let checked = check(table, &plain, unit)?;
        if checked.flaws.is_empty() {
            return Ok(checked);
        }
    }
    let check = Check { table, row, unit };
    let settled = match row.sides {
        [ours, theirs] if ours == theirs => Some(ours),
        _ if row.disputed => return check.without_base().map(Checked::from),
        _ => trivial_merge(row.base, row.sides),
    };
    match (settled, row.sides, row.result) {
        (Some(expected), _, result) if expected == result => Ok(Checked::default()),
        (Some(expected), ..) => check.instead_of(expected).map(Checked::from),
        (None, [Some(ours), Some(theirs)], Some(result)) => {
            check.both_changed([ours, theirs], result)
        }
        (None, [Some(_), Some(_)], None) => Ok(vec![Flaw::FileLost].into()),
        (None, [ours, _], result) => {
            let deleter = if ours.is_none() { Side::Ours } else { Side::Theirs };
            let flaw = match result {
                None => match (row.base, row.side(deleter.other())) {
                    (Some(base), Some(kept)) if base.id == kept.id => {
                        mode_flaw(kept.mode, base.mode)
                    }
                    _ => None,
                }
                .unwrap_or(Flaw::EditLost(deleter.other())),
                Some(result) => check.markers(result)?.unwrap_or(Flaw::DeletionLost(deleter)),
            };
            Ok(vec![flaw].into())
        }
    }
}

struct Check<'a> {
    table: &'a Table<'a>,
    row: &'a Row,
    unit: Unit,
}

impl Check<'_> {
    /// Names how the result departs from the only right one.
    fn instead_of(&self, expected: Option<Entry>) -> Result<Vec<Flaw>> {
        let row = self.row;
        let author = if row.changed_by(Side::Ours) { Side::Ours } else { Side::Theirs };
        Ok(match (expected, row.result) {
            (_, None) if row.is_untouched() => vec![Flaw::UntouchedFileLost],
            (Some(expected), Some(result)) if row.is_untouched() => {
                vec![self.only_dropped(expected, result)?.unwrap_or(Flaw::UntouchedFileChanged)]
            }
            (_, None) if row.ancestors().next().is_none() => vec![Flaw::AddedFileLost(author)],
            (_, None) if row.sides[0] == row.sides[1] => vec![Flaw::FileLost],
            (_, None) => vec![Flaw::EditLost(author)],
            (None, _) if row.ancestors().next().is_none() => vec![Flaw::FileInvented],
            (None, _) => vec![Flaw::DeletionLost(author)],
            (Some(expected), Some(result)) => {
                let mut flaws = Vec::from_iter(mode_flaw(expected.mode, result.mode));
                if expected.id != result.id {
                    flaws.push(self.content_instead_of(expected, result, author)?);
                }
                flaws
            }
        })
    }

    /// The flaw of a text that lost lines and gained none.
    fn only_dropped(&self, expected: Entry, result: Entry) -> Result<Option<Flaw>> {
        let (Some(expected), Some(result)) = (self.table.text(expected)?, self.table.text(result)?)
        else {
            return Ok(None);
        };
        let flaw = |base, result| Texts { base, sides: [base; 2], result }.first_flaw();
        let dropped = |flaw: &Flaw| matches!(flaw, Flaw::LineDropped(_));
        Ok(flaw(&expected, &result)
            .filter(|it| dropped(it) && !flaw(&result, &expected).as_ref().is_some_and(dropped)))
    }

    fn content_instead_of(&self, expected: Entry, result: Entry, author: Side) -> Result<Flaw> {
        if self.row.inputs().any(|input| input.id == result.id) && self.row.base != Some(expected) {
            return Ok(Flaw::EditLost(author));
        }
        if let Some(flaw) = self.markers(result)? {
            return Ok(flaw);
        }
        let (Some(expected), Some(result)) = (self.table.text(expected)?, self.table.text(result)?)
        else {
            return Ok(Flaw::ContentInvented);
        };
        let base = self.base_content()?;
        let texts = Texts { base: &base, sides: [&expected, &base], result: &result };
        Ok(texts.first_flaw().unwrap_or(Flaw::ContentInvented))
    }

    fn both_changed(&self, sides: [Entry; 2], result: Entry) -> Result<Checked> {
        let base = self.row.base;
        if !same_kind(sides[0].mode, sides[1].mode) {
            let kept_old_kind = base.is_some_and(|base| same_kind(base.mode, result.mode));
            let other = if kept_old_kind { Flaw::KindLost } else { pick(sides, result) };
            return Ok(vec![self.markers(result)?.unwrap_or(other)].into());
        }
        let mode_flaw = match trivial_merge(base.map(|b| b.mode), sides.map(|s| Some(s.mode))) {
            Some(Some(mode)) => mode_flaw(mode, result.mode),
            // With no mode to start from, setting the bit is the only change that was made.
            _ => mode_flaw(Mode::Executable, result.mode),
        };
        let settled = trivial_merge(base.map(|b| b.id), sides.map(|side| Some(side.id))).flatten();
        let mut checked = match settled {
            Some(id) if id == result.id => Checked::default(),
            Some(id) => {
                let author = if id == sides[0].id { Side::Ours } else { Side::Theirs };
                vec![self.content_instead_of(sides[author.index()], result, author)?].into()
            }
            None => self.merged_content(sides, result)?,
        };
        checked.flaws.extend(mode_flaw);
        Ok(checked)
    }

    fn merged_content(&self, sides: [Entry; 2], result: Entry) -> Result<Checked> {
        let (store, row) = (self.table.store, self.row);
        let (base, merged) = (self.base_content()?, store.content(result)?);
        let contents = [store.content(sides[0])?, store.content(sides[1])?];
        let texts = Texts { base: &base, sides: [&contents[0], &contents[1]], result: &merged };
        if let Some(flaw) = markers::committed(&texts.inputs(), &merged, sides[0].mode) {
            return Ok(vec![flaw].into());
        }
        if !sides[0].mode.is_regular() || texts.has_binary_input() {
            let by_lines = sides[0].mode.is_regular() && texts.is_some_diff3() == Some(true);
            return Ok(Vec::from_iter((!by_lines).then(|| pick(sides, result))).into());
        }
        // An attribute such as `merge=union` lets Git go beyond any diff3.
        if row.git_says == GitSays::Clean && row.git.is_some_and(|git| git.id == result.id) {
            return Ok(Vec::from_iter(texts.new_line_missing()).into());
        }
        let contested = match (row.git_says, row.git) {
            (GitSays::Clean, _) => None,
            (GitSays::Conflict, Some(git)) => Some(store.content(git)?),
            _ => Some(Rc::default()),
        };
        let checked = text::check(&texts, contested.as_deref(), self.unit);
        if !checked.flaws.is_empty() && self.asks_for_union()? {
            return Ok(Vec::from_iter(text::union::first_flaw(&texts)).into());
        }
        Ok(checked)
    }

    /// Engines differ on which name of a renamed file they look up.
    fn asks_for_union(&self) -> Result<bool> {
        let attributes = self.table.attributes()?;
        Ok(self
            .row
            .other_names
            .iter()
            .chain([&self.row.path])
            .any(|name| attributes.merges_by_union(name)))
    }

    /// With no base to measure from, only what holds for every base can be proved.
    fn without_base(&self) -> Result<Vec<Flaw>> {
        let row = self.row;
        let git_conflicts = matches!(row.git_says, GitSays::Conflict | GitSays::BinaryConflict);
        if let Some(winner) = Side::BOTH.into_iter().find(|side| row.side(*side) == row.result) {
            let lost = git_conflicts || self.holds_more_than_result(winner.other())?;
            return Ok(Vec::from_iter(lost.then(|| Flaw::ResolutionLost(winner.other()))));
        }
        let Some(result) = row.result else { return Ok(vec![Flaw::FileLost]) };
        if let Some(flaw) = self.markers(result)? {
            return Ok(vec![flaw]);
        }
        let (inputs, merged) = (self.input_contents()?, self.table.store.content(result)?);
        let known = text::line_set(&inputs);
        let invented = text::bare_lines(&merged).find(|line| !known.contains(line));
        let invented = invented.filter(|_| self.unit == Unit::Lines);
        Ok(Vec::from_iter(invented.map(|line| Flaw::LineInvented(line.into()))))
    }

    /// Whether the side has content that neither a merge base nor the result has.
    fn holds_more_than_result(&self, side: Side) -> Result<bool> {
        // One base may have had the file under another name.
        let elsewhere =
            || self.table.rows.iter().filter(|row| row.disputed).flat_map(Row::ancestors);
        let known = || self.row.ancestors().chain(self.row.result).chain(elsewhere());
        let version = self.row.side(side).filter(|own| known().all(|entry| entry.id != own.id));
        let Some(version) = version else { return Ok(false) };
        let Some(text) = self.table.text(version)? else { return Ok(true) };
        let known =
            known().map(|entry| self.table.store.content(entry)).collect::<Result<Vec<_>>>()?;
        let known = text::line_set(&known);
        Ok(text::bare_lines(&text).any(|line| !known.contains(line)))
    }

    fn markers(&self, result: Entry) -> Result<Option<Flaw>> {
        let inputs = self.input_contents()?;
        let inputs: Vec<&[u8]> = inputs.iter().map(|input| &input[..]).collect();
        Ok(markers::committed(&inputs, &self.table.store.content(result)?, result.mode))
    }

    fn input_contents(&self) -> Result<Vec<Rc<[u8]>>> {
        self.row.inputs().map(|entry| self.table.store.content(entry)).collect()
    }

    /// A base of another kind is no base for the content, as in Git.
    fn base_content(&self) -> Result<Rc<[u8]>> {
        let mut sides = self.row.sides.into_iter().flatten();
        let base = self.row.base.filter(|base| sides.all(|side| same_kind(base.mode, side.mode)));
        base.map_or(Ok(Rc::default()), |base| self.table.store.content(base))
    }
}

fn same_kind(one: Mode, other: Mode) -> bool {
    one == other || (one.is_regular() && other.is_regular())
}

fn mode_flaw(expected: Mode, found: Mode) -> Option<Flaw> {
    let flaw = if same_kind(expected, found) { Flaw::ExecutableBitLost } else { Flaw::KindLost };
    (expected != found).then_some(flaw)
}

/// The flaw of a clean result for two versions that cannot be combined.
fn pick(sides: [Entry; 2], result: Entry) -> Flaw {
    let winner = Side::BOTH.into_iter().find(|side| sides[side.index()].id == result.id);
    winner.map_or(Flaw::ContentInvented, |winner| Flaw::SilentPick(winner.other()))
}
