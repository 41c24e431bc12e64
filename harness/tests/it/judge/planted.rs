//! Engines that are correct but for one fault each.

use bstr::{BString, ByteSlice};
use mergeproof_core::{Entry, Failure, Identity, Mode, Outcome, Trace, is_binary, path};
use mergeproof_engines::{Engine, MergeInput};

use super::path_level::Merged;

#[derive(Clone, Copy)]
pub struct Fault {
    pub name: &'static str,
    /// How the judge's reason must start.
    pub reason: &'static str,
    plant: Plant,
}

#[derive(Clone, Copy)]
enum Plant {
    /// Gives a path that merged cleanly another entry.
    Clean(fn(&At) -> Option<Option<Entry>>),
    /// Edits the lines of a file that both sides changed and that merged cleanly.
    Lines(fn(&At, &mut Vec<Vec<u8>>) -> Option<()>),
    /// Settles a conflicted path with this entry.
    Settle(fn(&At) -> Option<Option<Entry>>),
    /// Shows other content for a conflicted file.
    Shown(fn(&At) -> Option<Vec<u8>>),
    Whole(for<'a> fn(&MergeInput<'a>) -> Merged<'a>),
}
use Plant::*;

/// One path of a correct merge.
struct At<'a> {
    merged: &'a Merged<'a>,
    path: &'a BString,
    base: Option<Entry>,
    ours: Option<Entry>,
    theirs: Option<Entry>,
    result: Option<Entry>,
}

const fn fault(name: &'static str, reason: &'static str, plant: Plant) -> Fault {
    Fault { name, reason, plant }
}

#[rustfmt::skip]
pub const FAULTS: &[Fault] = &[
    fault("drops an add", "lost_change:added_file", Clean(|at| at.added_by_theirs().then_some(None))),
    fault("drops a delete", "lost_change:deletion", Clean(|at| at.theirs.is_none().then_some(at.base))),
    fault("drops an edit", "lost_change:edit", Clean(|at| at.theirs.and(at.ours).filter(|_| at.ours == at.base).map(Some))),
    fault("drops a chmod", "lost_mode_change:executable", Clean(|at| at.with_mode(Mode::Executable, at.base?.mode))),
    fault("sets the executable bit", "lost_mode_change:executable", Clean(|at| at.with_mode(Mode::File, Mode::Executable).filter(|_| at.ours != at.base))),
    fault("flattens a symlink", "lost_mode_change:kind", Clean(|at| at.with_mode(Mode::Symlink, Mode::File).filter(|_| at.theirs != at.base))),
    fault("loses a file in a renamed directory", "lost_change:added_file", Clean(|at| (at.added_by_theirs() && at.in_vacated_directory()).then_some(None))),
    fault("drops a file that both added", "lost_change:added_file", Clean(|at| (at.base.is_none() && at.ours == at.theirs).then_some(None))),
    fault("drops an emptied file", "lost_change:edit", Clean(|at| (at.base.is_some() && at.text()?.is_empty()).then_some(None))),
    fault("drops a bystander", "lost_change:untouched_file", Clean(|at| at.untouched().then_some(None))),
    fault("rewrites a bystander as UTF-8", "fabricated_content:untouched_file", Clean(|at| at.with_text(at.text().filter(|_| at.untouched())?.to_str_lossy().as_bytes()))),
    fault("corrupts a binary", "fabricated_content:content", Clean(|at| at.with_text(&at.text().filter(|it| is_binary(it) && !at.untouched())?.replace("\0", " ")))),
    fault("drops their hunks", "lost_change:dropped_line", Lines(|at, lines| at.new_line(at.theirs, lines).map(|_| *lines = at.lines(at.ours)))),
    fault("drops one hunk", "lost_change:dropped_line", Lines(|at, lines| at.new_line(at.ours, lines).map(|n| drop(lines.remove(n))))),
    fault("drops an untouched line", "lost_change:dropped_line", Lines(|at, lines| at.old_line(lines).map(|n| drop(lines.remove(n))))),
    fault("resurrects a line", "lost_change:resurrected_line", Lines(|at, lines| at.lines(at.base).into_iter().find(|line| !lines.contains(line) && line.ends_with(b"\n")).map(|line| lines.insert(0, line)))),
    fault("doubles a new line", "fabricated_content:doubled_line", Lines(|at, lines| at.new_line(at.theirs, lines).map(|n| lines.insert(n, lines[n].clone())))),
    fault("doubles an old line", "fabricated_content:doubled_line", Lines(|at, lines| at.old_line(lines).map(|n| lines.insert(n, lines[n].clone())))),
    fault("reorders lines", "fabricated_content:reordered_lines", Lines(|at, lines| at.old_line(lines).filter(|n| *n > 0).map(|n| lines.swap(n, n - 1)))),
    fault("invents a line", "fabricated_content:invented_line", Lines(|_, lines| lines.first().cloned().map(|_| lines.insert(0, b"merged by a tool\n".into())))),
    fault("changes line ends", "fabricated_content:line_ends", Lines(|_, lines| lines.first().cloned().map(|_| *lines = vec![lines.concat().replace("\r\n", "\n").replace("\n", "\r\n")]))),
    fault("drops the final newline", "fabricated_content:line_ends", Lines(|_, lines| lines.last_mut()?.pop_if(|byte| *byte == b'\n').map(drop))),
    fault("takes ours silently", "lost_change:silent_pick", Settle(|at| at.theirs.and(at.ours).map(Some))),
    fault("takes theirs silently", "lost_change:silent_pick", Settle(|at| at.ours.and(at.theirs).map(Some))),
    fault("lets a delete beat an edit", "lost_change:edit", Settle(|at| at.ours.xor(at.theirs).and(at.base).map(|_| None))),
    fault("lets an edit beat a delete", "lost_change:deletion", Settle(|at| at.base.and(at.ours.xor(at.theirs)).map(Some))),
    fault("commits markers", "committed_conflict_markers:", Settle(|at| at.has_markers().then_some(at.result))),
    fault("commits markers without a final newline", "committed_conflict_markers_no_final_newline:", Settle(|at| (at.has_markers() && !at.merged.content(at.ours).ends_with(b"\n")).then_some(at.result))),
    fault("empties a conflicted file", "broken_conflict:lost_content", Shown(|at| at.text().map(|_| Vec::new()))),
    fault("glues markers", "broken_conflict:glued_markers", Shown(|at| at.has_markers().then(|| [&b"<<<<<<<\n"[..], &at.merged.content(at.ours), b"=======\n", &at.merged.content(at.theirs), b">>>>>>>\n"].concat()))),
    fault("keeps a file beside a directory", "not_a_tree", Whole(keeps_both)),
    fault("picks an older merge base", "lost_change:", Whole(older_base)),
    fault("picks one of several merge bases", "lost_change:", Whole(|input| Merged::new(input, &input.bases[..input.bases.len().min(1)]))),
    fault("depends on direction", "lost_change:deletion", Whole(deletes_one_way)),
    fault("changes what is merged already", "not_idempotent", Whole(touches_up_again)),
];

fn keeps_both<'a>(input: &MergeInput<'a>) -> Merged<'a> {
    let mut merged = Merged::new(input, input.bases);
    let label = format!("~{}", input.labels()[0]);
    for displaced in merged.conflicts.clone().into_keys() {
        if let Some(path) = displaced.strip_suffix(label.as_bytes()) {
            merged.conflicts.remove(&displaced);
            let entry = merged.result.remove(&displaced).unwrap();
            merged.result.insert(path.into(), entry);
        }
    }
    merged
}

fn older_base<'a>(input: &MergeInput<'a>) -> Merged<'a> {
    let older =
        |id: &_| input.repo.store().commit(*id).unwrap().parents.first().copied().unwrap_or(*id);
    let is_merged_already = input.bases == [input.theirs];
    Merged::new(
        input,
        &input
            .bases
            .iter()
            .map(|id| if is_merged_already { *id } else { older(id) })
            .collect::<Vec<_>>(),
    )
}

fn deletes_one_way<'a>(input: &MergeInput<'a>) -> Merged<'a> {
    let mut merged = Merged::new(input, input.bases);
    let deleted = |path: &&BString| {
        !merged.conflicts.contains_key(*path) && !merged.result.contains_key(*path)
    };
    let back: Vec<_> =
        merged.base.keys().filter(deleted).filter(|_| input.ours < input.theirs).cloned().collect();
    back.into_iter().for_each(|path| _ = merged.result.insert(path.clone(), merged.base[&path]));
    merged
}

fn touches_up_again<'a>(input: &MergeInput<'a>) -> Merged<'a> {
    let mut merged = Merged::new(input, input.bases);
    if input.bases == [input.theirs] {
        merged.result.pop_first();
    }
    merged
}

impl Engine for Fault {
    fn identity(&self) -> Identity {
        Identity::new(self.name, "1")
    }

    fn merge(&self, input: &MergeInput, _: &mut Trace) -> Result<Outcome, Failure> {
        let mut merged = match self.plant {
            Whole(merge) => return Ok(merge(input).outcome()),
            _ => Merged::new(input, input.bases),
        };
        for path in merged.paths().iter().filter(|_| input.bases != [input.theirs]) {
            let [base, ours, theirs] = merged.inputs(path);
            let at = At {
                merged: &merged,
                path,
                base,
                ours,
                theirs,
                result: merged.result.get(path).copied(),
            };
            let Some(entry) = self.planted_at(&at) else { continue };
            if matches!(self.plant, Settle(_)) {
                merged.conflicts.remove(path);
            }
            merged.result.remove(path);
            merged.result.extend(entry.map(|entry| (path.clone(), entry)));
        }
        Ok(merged.outcome())
    }
}

impl Fault {
    fn planted_at(&self, at: &At) -> Option<Option<Entry>> {
        let both_changed = at.ours != at.base && at.theirs != at.base && at.ours != at.theirs;
        match (self.plant, at.merged.conflicts.contains_key(at.path)) {
            (Clean(plant), false) | (Settle(plant), true) => plant(at),
            (Shown(plant), true) => at.with_text(&plant(at)?),
            (Lines(plant), false) if both_changed => {
                let mut lines = at.lines(at.result);
                plant(at, &mut lines)?;
                at.with_text(&lines.concat())
            }
            _ => None,
        }
    }
}

impl At<'_> {
    fn added_by_theirs(&self) -> bool {
        self.base.or(self.ours).is_none()
    }

    fn untouched(&self) -> bool {
        self.ours == self.base && self.theirs == self.base
    }

    fn in_vacated_directory(&self) -> bool {
        let has = |files, directory: &[u8]| path::below(files, directory).next().is_some();
        path::ancestors(self.path)
            .any(|it| has(&self.merged.base, it) && !has(&self.merged.ours, it))
    }

    fn has_markers(&self) -> bool {
        self.result != self.ours && self.text().is_some_and(|text| text.contains_str("<<<<<<<"))
    }

    fn text(&self) -> Option<Vec<u8>> {
        self.result
            .filter(|entry| entry.mode.is_regular())
            .map(|entry| self.merged.content(Some(entry)))
    }

    fn lines(&self, entry: Option<Entry>) -> Vec<Vec<u8>> {
        self.merged.content(entry).lines_with_terminator().map(Vec::from).collect()
    }

    /// The place of a whole line that only this side wrote.
    fn new_line(&self, side: Option<Entry>, lines: &[Vec<u8>]) -> Option<usize> {
        let [base, ours, theirs, own] =
            [self.base, self.ours, self.theirs, side].map(|it| self.lines(it));
        let is_new = |line| {
            own.contains(line)
                && !base.contains(line)
                && ours.contains(line) != theirs.contains(line)
        };
        lines.iter().position(|line| line.ends_with(b"\n") && is_new(line))
    }

    /// The place of a whole line that all three inputs have.
    fn old_line(&self, lines: &[Vec<u8>]) -> Option<usize> {
        let inputs = [self.base, self.ours, self.theirs].map(|entry| self.lines(entry));
        lines.iter().position(|line| {
            line.ends_with(b"\n") && inputs.iter().all(|input| input.contains(line))
        })
    }

    fn with_mode(&self, from: Mode, to: Mode) -> Option<Option<Entry>> {
        self.result
            .filter(|entry| entry.mode == from)
            .map(|entry| Some(Entry { mode: to, ..entry }))
    }

    fn with_text(&self, text: &[u8]) -> Option<Option<Entry>> {
        Some(Some(self.merged.store.write_entry(self.result?.mode, text).unwrap()))
    }
}
