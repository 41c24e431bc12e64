//! The ways to damage a result. Each gives `None` where it does not apply.

use std::ops::Range;

use bstr::{BString, ByteSlice};
use fastrand::Rng;
use mergeproof_core::{Entry, Mode, path};

use super::mutant::{Mutant, Text};

type Damage = dyn Fn(&mut Mutant) -> Option<()>;

pub struct Kind {
    pub name: String,
    /// How the judge's reason starts in the plain case.
    pub reason: &'static str,
    pub apply: Box<Damage>,
}

/// Edits some lines of a text, given the lines that one side removed from the base.
type LineEdit = fn(&mut Text, &Text, &mut Rng) -> Option<()>;

#[rustfmt::skip]
const LINE_EDITS: &[(&str, &str, LineEdit)] = &[
    ("drop a line", "lost_change:dropped_line", |text, _, rng| line(text, rng).map(|at| drop(text.remove(at)))),
    ("drop a run of lines", "lost_change:dropped_line", |text, _, rng| line(text, rng).map(|at| drop(text.drain(at..text.len().min(at + rng.usize(2..=40)))))),
    ("double a line", "fabricated_content:doubled_line", |text, _, rng| line(text, rng).map(|at| text.insert(at, text[at].clone()))),
    ("swap two lines", "fabricated_content:reordered_lines", |text, _, rng| line(text, rng).filter(|at| *at > 0).map(|at| text.swap(at, at - 1))),
    ("move a line", "fabricated_content:reordered_lines", |text, _, rng| { let moved = text.remove(line(text, rng)?); line(text, rng).map(|at| text.insert(at, moved)) }),
    ("invent a line", "fabricated_content:invented_line", |text, _, rng| line(text, rng).map(|at| text.insert(at, b"merged by a tool\n".into()))),
    ("invent a blank line", "fabricated_content:", |text, _, rng| line(text, rng).map(|at| text.insert(at, b"\n".into()))),
    ("bring back a removed line", "lost_change:resurrected_line", |text, removed, rng| { let back = rng.choice(removed)?.clone(); line(text, rng).map(|at| text.insert(at, back)) }),
    ("indent a line", "lost_change:dropped_line", |text, _, rng| line(text, rng).map(|at| text[at].insert(0, b' '))),
    ("add a Latin-1 byte", "lost_change:dropped_line", |text, _, rng| line(text, rng).map(|at| text[at].insert(0, 0xE9))),
    ("join two lines", "lost_change:dropped_line", |text, _, rng| line(text, rng).filter(|at| at + 1 < text.len()).map(|at| _ = text[at].pop())),
    ("end a line in CRLF", "fabricated_content:line_ends", |text, _, rng| line(text, rng).map(|at| text[at] = text[at].replace("\n", "\r\n"))),
];

/// Edits a text at one of its hunks, which is given as by [`Mutant::hunks`].
type HunkEdit = fn(&mut Text, [usize; 4]) -> Option<()>;

#[rustfmt::skip]
const HUNK_EDITS: &[(&str, &str, HunkEdit)] = &[
    ("drop <<<<<<<", "broken_conflict:malformed_markers", |text, [open, ..]| cut(text, open..open + 1)),
    ("drop =======", "broken_conflict:malformed_markers", |text, [.., middle, _]| cut(text, middle..middle + 1)),
    ("drop >>>>>>>", "broken_conflict:malformed_markers", |text, [.., close]| cut(text, close..close + 1)),
    ("move ======= down", "broken_conflict:", |text, [.., middle, close]| (middle + 1 < close).then(|| text.swap(middle, middle + 1))),
    ("move <<<<<<< down", "", |text, [open, ours_end, ..]| (open + 1 < ours_end).then(|| text.swap(open, open + 1))),
    ("move >>>>>>> down", "", |text, [.., close]| text.get(close + 1)?.ends_with(b"\n").then(|| text.swap(close, close + 1))),
    ("glue a marker", "broken_conflict:", |text, [.., close]| text[close - 1].pop().map(drop)),
    ("empty our side of a hunk", "broken_conflict:lost_content", |text, [open, ours_end, ..]| cut(text, open + 1..ours_end)),
    ("empty their side of a hunk", "broken_conflict:lost_content", |text, [.., middle, close]| cut(text, middle + 1..close)),
    ("settle a hunk for ours", "broken_conflict:lost_content", |text, [open, ours_end, _, close]| cut(text, ours_end..close + 1).and(cut(text, open..open + 1))),
    ("drop a hunk", "broken_conflict:lost_content", |text, [open, .., close]| cut(text, open..close + 1)),
    ("swap the sides under their labels", "broken_conflict:altered_side", |text, [open, ours_end, middle, close]| {
        *text = [&text[..=open], &text[middle + 1..close], &text[ours_end..=middle], &text[open + 1..ours_end], &text[close..]].concat();
        Some(())
    }),
    ("invent a line of a hunk's base", "broken_conflict:altered_base", |text, [_, ours_end, middle, _]| (ours_end < middle).then(|| text.insert(middle, b"never there\n".into()))),
];

type PathEdit = fn(&mut Mutant) -> Option<()>;

#[rustfmt::skip]
const PATH_EDITS: &[(&str, &str, PathEdit)] = &[
    ("drop a file", "lost_change:added_file", |it| it.replace(None)),
    ("flip the executable bit", "lost_mode_change:executable", |it| with_mode(it, &[(Mode::File, Mode::Executable), (Mode::Executable, Mode::File)])),
    ("change a file's kind", "lost_mode_change:kind", |it| with_mode(it, &[(Mode::File, Mode::Symlink), (Mode::Symlink, Mode::File)])),
    ("bring back a deleted file", "lost_change:deletion", |it| it.site.base.filter(|_| it.site.result.is_none() && !it.is_conflicted()).and_then(|base| it.replace(Some(base)))),
    ("go back to the base", "lost_change:edit", |it| it.site.result.and(it.site.base).and_then(|base| it.replace(Some(base)))),
    ("keep just ours", "broken_conflict:lost_content", |it| keep_just(it, 0)),
    ("keep just theirs", "broken_conflict:lost_content", |it| keep_just(it, 1)),
    ("empty a file", "lost_change:dropped_line", |it| it.rewrite(b"")),
    ("cut a file short", "lost_change:dropped_line", |it| { let content = it.store.content(it.site.result?).unwrap(); it.rewrite(&content[..content.len() / 2]) }),
    ("corrupt a byte", "fabricated_content:content", |it| { let mut content = it.store.content(it.site.result?).unwrap().to_vec(); *content.first_mut()? ^= 1; it.rewrite(&content) }),
    ("drop the final newline", "fabricated_content:line_ends", |it| { let text = it.lines(it.site.result); (!text.last()?.starts_with(b">>>")).then_some(())?; it.rewrite(text.concat().strip_suffix(b"\n")?) }),
    ("copy a file", "fabricated_content:file", |it| it.put_at(other_name(it), Some(it.site.result?))),
    ("misname a file", "fabricated_content:file", |it| it.put_at(other_name(it), Some(it.site.result?)).and(it.replace(None))),
    ("commit what a conflict shows", "committed_conflict_markers:", |it| { it.hunks(&it.lines(it.site.result)).first()?; it.settle(it.site.result) }),
    ("settle a file for ours", "lost_change:silent_pick", |it| it.site.sides[1].and_then(|_| it.settle(it.site.sides[0]))),
    ("settle a file for theirs", "lost_change:silent_pick", |it| it.site.sides[0].and_then(|_| it.settle(it.site.sides[1]))),
    ("keep both sides of every hunk", "fabricated_content:both_rewrites", keep_both),
    ("drop our stage", "broken_conflict:lost_stage", |it| it.stages(0)?.ours.take().map(drop)),
    ("drop their stage", "broken_conflict:lost_stage", |it| it.stages(1)?.theirs.take().map(drop)),
    ("swap the stages", "broken_conflict:lost_stage", |it| it.stages(0).map(|at| std::mem::swap(&mut at.ours, &mut at.theirs))),
    ("stage the base as theirs", "broken_conflict:lost_stage", |it| it.stages(1).map(|at| at.theirs = at.theirs.and(at.base))),
    ("stage ours as the base", "broken_conflict:foreign_stage", |it| it.stages(0).filter(|at| at.ours.is_some()).map(|at| at.base = at.base.and(at.ours))),
];

/// The stretches of a file's lines, given its hunks, whether it conflicts and its length.
type Region = fn(&[[usize; 4]], bool, usize) -> Vec<Range<usize>>;

const REGIONS: &[(&str, Region)] = &[
    ("in a clean file", |_, conflicts, length| Vec::from_iter((!conflicts).then_some(0..length))),
    ("around hunks", |hunks, conflicts, length| {
        let starts = [0].into_iter().chain(hunks.iter().map(|hunk| hunk[3] + 1));
        let ends = hunks.iter().map(|hunk| hunk[0]).chain([length]);
        starts.zip(ends).filter(|_| conflicts).map(|(start, end)| start..end).collect()
    }),
    ("in a hunk", |hunks, _, _| {
        hunks.iter().flat_map(|hunk| [hunk[0] + 1..hunk[1], hunk[2] + 1..hunk[3]]).collect()
    }),
];

pub fn all() -> Vec<Kind> {
    let mut kinds = Vec::new();
    for &(name, reason, edit) in LINE_EDITS {
        kinds.extend(REGIONS.iter().map(|&(place, region)| Kind {
            name: format!("{name} {place}"),
            reason: if place == "in a hunk" { "broken_conflict:" } else { reason },
            apply: Box::new(move |mutant| edit_lines(mutant, region, edit)),
        }));
    }
    kinds.extend(HUNK_EDITS.iter().map(|&(name, reason, edit)| Kind {
        name: name.to_owned(),
        reason,
        apply: Box::new(move |mutant| {
            let mut text = mutant.lines(mutant.site.result);
            let hunks = mutant.hunks(&text);
            edit(&mut text, mutant.rng.choice(hunks)?)?;
            mutant.rewrite(&text.concat())
        }),
    }));
    let of_path = |&(name, reason, edit): &(&str, _, PathEdit)| Kind {
        name: name.to_owned(),
        reason,
        apply: Box::new(edit),
    };
    kinds.extend(PATH_EDITS.iter().map(of_path));
    kinds
}

fn edit_lines(mutant: &mut Mutant, region: Region, edit: LineEdit) -> Option<()> {
    let mut text = mutant.lines(mutant.site.result);
    let mut stretches = region(&mutant.hunks(&text), mutant.is_conflicted(), text.len());
    stretches.retain(|stretch| !stretch.is_empty());
    let stretch = mutant.rng.choice(stretches)?;
    let (mut removed, kept) =
        (mutant.lines(mutant.site.base), std::collections::HashSet::<_>::from_iter(&text));
    removed.retain(|line| line.ends_with(b"\n") && !kept.contains(line));
    let mut lines = text[stretch.clone()].to_vec();
    edit(&mut lines, &removed, mutant.rng)?;
    text.splice(stretch, lines);
    mutant.rewrite(&text.concat())
}

/// The place of some finished line.
fn line(text: &Text, rng: &mut Rng) -> Option<usize> {
    rng.choice(0..text.len()).filter(|at| text[*at].ends_with(b"\n"))
}

fn cut(text: &mut Text, lines: Range<usize>) -> Option<()> {
    text.drain(lines).next().map(drop)
}

fn with_mode(mutant: &mut Mutant, changes: &[(Mode, Mode)]) -> Option<()> {
    let result = mutant.site.result?;
    let &(_, mode) = changes.iter().find(|(from, _)| *from == result.mode)?;
    mutant.replace(Some(Entry { mode, ..result }))
}

fn other_name(mutant: &Mutant) -> BString {
    let (path, name) = (&mutant.site.path, path::file_name(&mutant.site.path));
    [&path[..path.len() - name.len()], b"other-", name].concat().into()
}

/// Where a conflict shows one side only, to show the other loses nothing more.
fn keep_just(mutant: &mut Mutant, side: usize) -> Option<()> {
    let site = mutant.site;
    let shows_one_side = mutant.is_conflicted() && site.sides.contains(&site.result);
    site.result.filter(|_| !shows_one_side)?;
    mutant.replace(Some(site.sides[side]?))
}

fn keep_both(mutant: &mut Mutant) -> Option<()> {
    let mut text = mutant.lines(mutant.site.result);
    let hunks = mutant.hunks(&text);
    // Only a base section shows that both sides rewrote something, and did not just insert.
    hunks.iter().find(|[_, ours_end, middle, _]| ours_end + 1 < *middle)?;
    for [open, ours_end, middle, close] in hunks.into_iter().rev() {
        [close..close + 1, ours_end..middle + 1, open..open + 1]
            .into_iter()
            .try_for_each(|lines| cut(&mut text, lines))?;
    }
    mutant.settle(Some(mutant.store.write_entry(mutant.site.result?.mode, &text.concat()).unwrap()))
}
