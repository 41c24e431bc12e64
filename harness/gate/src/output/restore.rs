//! The shell command that brings lost work back. Each is tried in memory before it is offered.

use bstr::{BString, ByteSlice};
use mergeproof_core::{Entry, Error, ObjectId, Result, is_binary};
use serde::Serialize;

use super::patching::patched;
use crate::detection::repair::Loss;
use crate::detection::undo::{Undo, Undone};
use crate::detection::work::Work;
use crate::history::cache::HistoryCache;
use crate::history::lines::{Edit, keys};
use crate::history::target::Target;
use crate::history::timeline::Step;

/// A patch's three lines of context may end at a change.
const CONTEXT: u32 = 2;

/// What running a `restore` command comes to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Restoring {
    /// The work is back.
    Clean,
    /// It stops at a conflict.
    Conflicts,
    /// No patch fits, so it asks about each hunk.
    ByHand,
}

/// The commands that may bring the work back.
#[derive(Clone, Debug)]
pub struct Remedies {
    /// The commit that still has it.
    source: ObjectId,
    /// The change has nothing of its own in the file.
    only_undoes: bool,
    only_renames: bool,
    /// The undone steps with their landings, oldest first.
    steps: Vec<(ObjectId, Step)>,
    applier: Applier,
}

#[derive(Clone, Debug)]
enum Applier {
    ThreeWay,
    /// In a file that was respaced throughout, every line would conflict.
    IgnoringSpace,
    /// Git cannot aim a patch at another file.
    PatchOf(BString),
}

impl Remedies {
    pub fn new(target: &Target, undone: &Undone, works: &[Work], edit: &Edit) -> Self {
        let undoes_words = undone.of(works).all(|undo| keys(&undo.lost) != keys(&undo.returned));
        let steps = works.chunk_by(|a, b| a.step == b.step).rev();
        Self {
            source: target.timeline.at(target.start).id,
            only_undoes: undone.rewound && undone.of(works).count() == undone.undos.len(),
            only_renames: undone.file.path != undone.file.target_path
                && !undone.undos.iter().any(Undo::has_lines),
            steps: steps
                .map(|same| (same[0].landing, undone.steps[same[0].step].clone()))
                .collect(),
            applier: match &undone.moved_to {
                Some(path) => Applier::PatchOf(path.clone()),
                None if undoes_words && edit.respaced.len() > edit.removed().count() => {
                    Applier::IgnoringSpace
                }
                None => Applier::ThreeWay,
            },
        }
    }

    /// The best of them for a work tree that holds `tree`.
    pub fn choose(
        &self,
        history: &HistoryCache,
        loss: &Loss,
        tree: ObjectId,
    ) -> Result<(String, Restoring)> {
        let file = &loss.file;
        let current = history.store.entry(tree, &file.path)?;
        let mut paths = vec![pathspec(&file.target_path), pathspec(&file.path)];
        paths.dedup();
        let take = |how: &str| {
            format!("git restore --source={:.12} {how} -- {}", self.source, paths.join(" "))
        };
        if current == file.merged
            && (self.only_undoes || current.is_none() && matches!(self.applier, Applier::ThreeWay))
        {
            return Ok((take("-SW"), Restoring::Clean));
        }
        if self.only_renames
            && current.is_some()
            && history.store.entry(tree, &file.target_path)?.is_none()
        {
            let folder = file.target_path.rsplit_once_str("/").map(|(folder, _)| quoted(folder));
            let make = folder.map(|folder| format!("mkdir -p -- {folder} && ")).unwrap_or_default();
            let command =
                format!("{make}git mv -- {} {}", quoted(&file.path), quoted(&file.target_path));
            return Ok((command, Restoring::Clean));
        }
        Ok(match self.try_patches(history, loss, tree) {
            Ok(Restoring::ByHand) | Err(Error::MissingObject(_)) => {
                (take("--patch"), Restoring::ByHand)
            }
            restoring => (self.patches(), restoring?),
        })
    }

    fn patches(&self) -> String {
        let apply = match &self.applier {
            Applier::ThreeWay => "git apply --3way".to_owned(),
            Applier::IgnoringSpace => "git apply --index --ignore-whitespace".to_owned(),
            Applier::PatchOf(path) => {
                format!("patch --forward --no-backup-if-mismatch -- {}", quoted(path))
            }
        };
        let commands = self.steps.iter().map(|(id, step)| {
            format!(
                "git diff-tree -p --binary {id:.12}^ {id:.12} -- {} | {apply}",
                pathspec(&step.path)
            )
        });
        Vec::from_iter(commands).join(" && ")
    }

    fn try_patches(
        &self,
        history: &HistoryCache,
        loss: &Loss,
        tree: ObjectId,
    ) -> Result<Restoring> {
        let path = if let Applier::PatchOf(path) = &self.applier { path } else { &loss.file.path };
        let start = history.store.entry(tree, path)?;
        let mut current = start;
        for (landing, step) in &self.steps {
            // The patch of a rename or a split adds a whole file.
            let parent = history.tree(history.commit(*landing)?.parents[0])?;
            if step.path != loss.file.path
                || history.store.entry(parent, &step.path)? != step.before
            {
                return Ok(Restoring::ByHand);
            }
            current = match self.applier.apply(history, step, current)? {
                Ok(patched) => patched,
                // Where lines only came back, Git may find the patch applied and do nothing.
                Err(_) if loss.lost.is_empty() => return Ok(Restoring::ByHand),
                Err(failure) => return Ok(failure),
            };
        }
        let is_exact = matches!(self.applier, Applier::ThreeWay);
        let is_back = current != start && !(is_exact && loss.lasts_in(history, current)?);
        Ok(if is_back { Restoring::Clean } else { Restoring::ByHand })
    }
}

impl Applier {
    fn apply(
        &self,
        history: &HistoryCache,
        step: &Step,
        current: Option<Entry>,
    ) -> Result<Result<Option<Entry>, Restoring>> {
        if current == step.before {
            return Ok(Ok(step.after));
        }
        let [Some(before), Some(after), Some(current)] = [step.before, step.after, current] else {
            return Ok(Err(Restoring::ByHand));
        };
        let [old, new, own] = [before, after, current].map(|entry| history.store.content(entry));
        let texts = [old?, new?, own?];
        if [before, after, current].iter().any(|it| !it.mode.is_regular())
            || texts.iter().any(|it| is_binary(it))
        {
            return Ok(Err(Restoring::ByHand));
        }
        let texts = texts.each_ref().map(|text| &text[..]);
        let patched = match self {
            Self::ThreeWay => patched(texts, 0).ok_or(Restoring::Conflicts),
            Self::PatchOf(_) => patched(texts, CONTEXT).ok_or(Restoring::Conflicts),
            Self::IgnoringSpace => {
                patched(texts.map(evenly_spaced).each_ref().map(Vec::as_slice), CONTEXT)
                    .ok_or(Restoring::ByHand)
            }
        };
        let mode = if before.mode == after.mode { current.mode } else { after.mode };
        Ok(match patched {
            Ok(text) => Ok(Some(history.store.write_entry(mode, &text)?)),
            Err(failure) => Err(failure),
        })
    }
}

/// Git ignores line ends, and how much space there is, but not whether there is any.
fn evenly_spaced(text: &[u8]) -> Vec<u8> {
    let mut even = bstr::join("\n", text.lines()).replace("\t", " ");
    even.dedup_by(|a, b| [*a, *b] == *b"  ");
    even
}

fn pathspec(path: &[u8]) -> String {
    let is_pattern = path.starts_with(b":") || path.find_byteset(b"*?[\\").is_some();
    quoted(&[if is_pattern { &b":(literal)"[..] } else { b"" }, path].concat())
}

/// One shell word on one line.
fn quoted(word: &[u8]) -> String {
    let plain = str::from_utf8(word).ok().filter(|text| !text.contains(char::is_control));
    match plain.and_then(|text| shlex::try_quote(text).ok()) {
        Some(quoted) => quoted.into_owned(),
        None => format!("$'{}'", word.escape_ascii()),
    }
}
