//! The law for the file that a conflict shows. People resolve its hunks and commit the rest unread,
//! so the rest, and its mode, answer to the law of clean merges.

use mergeproof_core::{Entry, Mode, Result};

use super::clean;
use super::versions::{Versions, mode_flaw};
use crate::allowance::Rule;
use crate::attributes::Driver;
use crate::finding::{Flaw, Side};
use crate::ruling::Ruling;
use crate::syntax;
use crate::text::{self, diagnosis};
use crate::three_way::trivial_merge;

pub fn check(file: &Versions, shown: Option<Entry>) -> Result<Ruling> {
    let Some(shown) = shown else {
        let keeper = Side::BOTH.into_iter().find(|side| file.sides[side.index()].is_some());
        let lost = Ruling::unless(keeper.map(Flaw::ConflictLosesContent));
        return lost.or(|| clean::check(file, None));
    };
    let content = match file.sides {
        [None, None] => return clean::check(file, Some(shown)),
        [Some(kept), None] | [None, Some(kept)] if kept.id == shown.id => Ruling::STRICTLY,
        // With the deletion shown as an empty side, the kept file must be there whole.
        [ours @ Some(_), None] | [ours @ None, Some(_)] => {
            let keeper = if ours.is_some() { Side::Ours } else { Side::Theirs };
            match marked_up(&Versions { base: None, ..*file }, shown, Whole::Required)? {
                Ruling::Broken(flaws) if matches!(flaws[..], [Flaw::ConflictLosesContent(_)]) => {
                    Flaw::ConflictLosesContent(keeper).into()
                }
                ruling => ruling,
            }
        }
        [Some(ours), Some(theirs)] => both_kept(file, [ours, theirs], shown)?,
    };
    Ok(content.and(mode(file, shown)))
}

#[derive(PartialEq, Eq)]
enum Whole {
    Required,
    Merged,
}

fn both_kept(file: &Versions, sides: [Entry; 2], shown: Entry) -> Result<Ruling> {
    let settled = trivial_merge(file.base.map(|it| it.id), sides.map(|it| Some(it.id))).flatten();
    if settled == Some(shown.id) && !file.has_two_kinds() {
        return Ok(Ruling::STRICTLY);
    }
    let is_one_side =
        sides.iter().any(|side| side.id == shown.id && (*side == shown || !file.has_two_kinds()));
    // The engine could not merge such a file between the bases either, so it measures from before.
    let is_open =
        settled.is_none() || file.table.has_several_bases() && file.asks_for(Driver::Binary)?;
    if is_one_side && (file.has_two_kinds() || is_open && file.is_opaque()?) {
        return Ok(Ruling::by(Rule::OneOpaqueSide));
    }
    if file.has_two_kinds() && file.markers(shown)?.is_none() {
        return Ok(Flaw::KindLost.into());
    }
    // A conflict that is not about the content may show the content's merge.
    marked_up(file, shown, Whole::Merged)?.or(|| clean::check(file, Some(shown)))
}

fn marked_up(file: &Versions, shown: Entry, whole: Whole) -> Result<Ruling> {
    let labels = file.table.merge.labels;
    let by_git = file.merged_by_git()?;
    file.with_texts(shown, |texts| {
        let ruling = text::confirmed(
            text::check_conflicted(texts, labels),
            texts,
            labels,
            by_git.as_deref(),
        );
        let by_syntax = || syntax::check_conflicted(file.row().home(), texts, labels);
        Ok(match ruling {
            None | Some(Ruling::Undecided)
                if file.is_by_syntax()
                    && let Some(own) = by_syntax() =>
            {
                ruling.filter(|_| own.is_broken()).unwrap_or(own)
            }
            None => file.table.broken(|| Ok(diagnosis::of_conflicted(texts, labels)))?,
            Some(ruling) if whole == Whole::Merged && !file.is_by_syntax() => {
                let [one, other] = file.own_bases.map(|it| file.content(it));
                ruling.and(match text::altered_base(texts, &[texts.base, &one?, &other?], labels) {
                    // Each engine merges several bases in its own way.
                    Some(_) if file.table.has_several_bases() => Ruling::by(Rule::DisputedBase),
                    flaw => Ruling::unless(flaw),
                })
            }
            Some(ruling) => ruling,
        })
    })?
}

fn mode(file: &Versions, shown: Entry) -> Ruling {
    let is_a_sides = file.sides.iter().flatten().any(|side| side.mode == shown.mode);
    if is_a_sides && !file.has_two_kinds() && file.merged_mode().is_none() {
        return Ruling::by(Rule::AddedModesDiffer);
    }
    Ruling::unless(match file.merged_mode().filter(|_| !file.has_two_kinds()) {
        // Markers need a regular file to stand in.
        Some(mode)
            if !mode.is_regular()
                && shown.mode == Mode::File
                && file.inputs().all(|it| it.id != shown.id) =>
        {
            None
        }
        Some(mode) => mode_flaw(mode, shown.mode),
        None if is_a_sides => None,
        None => {
            Some(if shown.mode.is_regular() { Flaw::ExecutableBitLost } else { Flaw::KindLost })
        }
    })
}
