//! The law of clean merges: a change by one side is there, and changes by both are merged, mode and
//! content each.

use mergeproof_core::{Entry, Mode, Result, is_binary};

use super::versions::{Versions, mode_flaw, same_kind};
use crate::allowance::Rule;
use crate::attributes::Driver;
use crate::finding::{Flaw, Side};
use crate::ruling::Ruling;
use crate::syntax;
use crate::text::{self, Texts, diagnosis, union};
use crate::three_way::trivial_merge;

pub fn check(file: &Versions, result: Option<Entry>) -> Result<Ruling> {
    let is_renamed =
        Side::BOTH.iter().any(|side| file.file.base.is_some() && file.file.is_named_by(*side));
    // Renaming a file is a change that the other side's deletion would lose.
    let settled = trivial_merge(file.base, file.sides).filter(|it| it.is_some() || !is_renamed);
    Ok(match (settled, file.sides, result) {
        (Some(expected), _, result) if expected == result => Ruling::STRICTLY,
        (Some(expected), ..) => instead_of(file, expected, result)?,
        (None, [Some(ours), Some(theirs)], Some(result)) => {
            both_changed(file, [ours, theirs], result)?
        }
        (None, [Some(_), Some(_)], None) => Flaw::FileLost.into(),
        (None, [ours, theirs], result) => {
            let deleter = if ours.is_none() { Side::Ours } else { Side::Theirs };
            let only_chmod =
                file.base.zip(ours.or(theirs)).filter(|(base, kept)| base.id == kept.id);
            match result {
                Some(result) => file.markers(result)?.unwrap_or(Flaw::DeletionLost(deleter)),
                None => only_chmod
                    .and_then(|(base, kept)| mode_flaw(kept.mode, base.mode))
                    .unwrap_or(Flaw::EditLost(deleter.other())),
            }
            .into()
        }
    })
}

/// Names how the result departs from the only right one.
fn instead_of(file: &Versions, expected: Option<Entry>, result: Option<Entry>) -> Result<Ruling> {
    let author = if file.sides[0] != file.base { Side::Ours } else { Side::Theirs };
    let is_untouched = file.base.is_some() && file.sides == [file.base; 2];
    Ok(match (expected, result) {
        (_, None) if is_untouched => Flaw::UntouchedFileLost.into(),
        (Some(expected), Some(result)) if is_untouched => file.table.broken(|| {
            Ok(only_dropped(file, expected, result)?.unwrap_or(Flaw::UntouchedFileChanged))
        })?,
        (_, None) if file.base.is_none() => Flaw::AddedFileLost(author).into(),
        (_, None) if file.sides[0] == file.sides[1] => Flaw::FileLost.into(),
        (_, None) => Flaw::EditLost(author).into(),
        (None, _) if file.base.is_none() => Flaw::FileInvented.into(),
        (None, _) => Flaw::DeletionLost(author).into(),
        (Some(expected), Some(result)) => Ruling::unless(mode_flaw(expected.mode, result.mode))
            .and(content_instead_of(file, expected, result, author)?),
    })
}

/// The flaw of a text that lost lines and gained none.
fn only_dropped(file: &Versions, expected: Entry, result: Entry) -> Result<Option<Flaw>> {
    let (Some(expected), Some(result)) = (file.table.text(expected)?, file.table.text(result)?)
    else {
        return Ok(None);
    };
    let flaw = |base, result| Texts { base, sides: [base; 2], result }.first_flaw();
    let dropped = |flaw: &Flaw| matches!(flaw, Flaw::LineDropped(_));
    Ok(flaw(&expected, &result)
        .filter(|it| dropped(it) && !flaw(&result, &expected).as_ref().is_some_and(dropped)))
}

fn content_instead_of(
    file: &Versions,
    expected: Entry,
    result: Entry,
    author: Side,
) -> Result<Ruling> {
    if expected.id == result.id {
        return Ok(Ruling::STRICTLY);
    }
    file.table.broken(|| other_content(file, expected, result, author))
}

fn other_content(file: &Versions, expected: Entry, result: Entry, author: Side) -> Result<Flaw> {
    if file.inputs().any(|input| input.id == result.id) && file.base != Some(expected) {
        return Ok(Flaw::EditLost(author));
    }
    if let Some(flaw) = file.markers(result)? {
        return Ok(flaw);
    }
    let (Some(expected), Some(_)) = (file.table.text(expected)?, file.table.text(result)?) else {
        return Ok(Flaw::ContentInvented);
    };
    let flaw = file.with_texts(result, |texts| {
        Texts { sides: [&expected, texts.base], ..*texts }.first_flaw()
    })?;
    Ok(flaw.unwrap_or(Flaw::ContentInvented))
}

fn both_changed(file: &Versions, sides: [Entry; 2], result: Entry) -> Result<Ruling> {
    if file.has_two_kinds() {
        let kept_old_kind = file.base.is_some_and(|base| same_kind(base.mode, result.mode));
        let other = if kept_old_kind { Flaw::KindLost } else { pick(sides, result) };
        return Ok(file.markers(result)?.unwrap_or(other).into());
    }
    let mode = match file.merged_mode() {
        Some(mode) => Ruling::unless(mode_flaw(mode, result.mode)),
        // With no mode to start from, setting the bit is the only change that was made.
        None => Ruling::unless(mode_flaw(Mode::Executable, result.mode))
            .and(Ruling::by(Rule::AddedModesDiffer)),
    };
    let content =
        match trivial_merge(file.base.map(|it| it.id), sides.map(|it| Some(it.id))).flatten() {
            Some(id) => {
                let author = if id == sides[0].id { Side::Ours } else { Side::Theirs };
                content_instead_of(file, sides[author.index()], result, author)?
            }
            None => merged_content(file, sides, result)?,
        };
    Ok(content.and(mode))
}

fn merged_content(file: &Versions, sides: [Entry; 2], result: Entry) -> Result<Ruling> {
    let mode = if result.mode == Mode::Gitlink { result.mode } else { sides[0].mode };
    if let Some(flaw) = file.markers(Entry { mode, ..result })? {
        return Ok(flaw.into());
    }
    if !sides[0].mode.is_regular() {
        return Ok(pick(sides, result).into());
    }
    if file.is_unmergeable()? {
        let is_blend = sides.iter().all(|side| side.id != result.id);
        return Ok(if is_blend { Flaw::UnmergeableBlended } else { pick(sides, result) }.into());
    }
    let by_git = file.merged_by_git()?.filter(|_| file.row().git.is_some_and(|git| !git.conflicts));
    file.with_texts(result, |texts| {
        let labels = file.table.merge.labels;
        match text::confirmed(text::check_clean(texts), texts, labels, by_git.as_deref()) {
            Some(Ruling::Undecided) if file.is_by_syntax() => {
                Ok(Ruling::Undecided.or_else(|| syntax::check_clean(file.row().home(), texts)))
            }
            Some(ruling) => Ok(ruling),
            None => beyond_lines(file, texts, pick(sides, result)),
        }
    })?
}

/// For a result that is no merge of the lines.
fn beyond_lines(file: &Versions, texts: &Texts, as_pick: Flaw) -> Result<Ruling> {
    let by_lines = || file.table.broken(|| Ok(diagnosis::of_clean(texts)));
    if texts.inputs().into_iter().any(is_binary) {
        // The engine may know the format, and we do not.
        let may_be_merged = file.is_by_syntax() && is_binary(texts.result);
        let is_new = !texts.inputs().contains(&texts.result);
        Ok(if may_be_merged && is_new { Ruling::Undecided } else { as_pick.into() })
    } else if file.asks_for(Driver::Union)? {
        Ok(Ruling::unless(union::first_flaw(texts)).and(Ruling::by(Rule::Union)))
    } else if file.is_by_syntax() {
        match syntax::check_clean(file.row().home(), texts) {
            // Nothing was laid out anew, so lines say best what is missing.
            Ruling::Broken(_) if texts.sides.contains(&texts.result) => by_lines(),
            ruling => Ok(ruling),
        }
    } else {
        by_lines()
    }
}

/// The flaw of a clean result for two versions that cannot be combined.
fn pick(sides: [Entry; 2], result: Entry) -> Flaw {
    let winner = Side::BOTH.into_iter().find(|side| sides[side.index()].id == result.id);
    winner.map_or(Flaw::ContentInvented, |winner| Flaw::SilentPick(winner.other()))
}
