//! Tells a likely accident, which blocks, from the everyday removal of work, which is a note.
//!
//! The better an undo fits a stale copy, the more signs of purpose it takes to let it pass. No one
//! sign is enough for the best fit, because a stale copy meets each now and then by chance.

use bstr::BString;
use foldhash::{HashMap, HashSet};
use mergeproof_core::Result;

use super::declare::subject;
use super::lock_files;
use super::messages::{ChangeMessages, Message};
use crate::detection::change::{Change, LineChanges};
use crate::detection::undo::{Fit, Undo, Undone};
use crate::detection::work::Work;
use crate::history::delta::{Delta, delta_at};
use crate::history::lines::words;
use crate::history::target::{DAY, Target};
use crate::policy::evidence::Evidence;

/// Stale copies come from the last few landings, or on a busy branch from the last few days.
const LATEST_LANDINGS: usize = 12;
const LATEST_DAYS: i64 = 7;
/// So few lines can go back to what they were by coincidence.
const FEW_LINES: usize = 2;
/// The points of purpose that a snapshot from the latest landings needs.
const HIGHEST_BAR: u32 = 5;

/// How words for taking something away or back begin.
const UNDOING: &str = "remov drop delet revert undo restor back again disabl reenabl downgrad \
    unpin replac renam move moving clean simplif stop avoid instead retire roll longer";
/// Words that subjects share whatever they are about.
const FILLER: &str = "the and for with from that this into not are was use add update fix feat \
    chore merge branch pull request test src lib mod when now all new more make can its has have";

pub struct Policy<'a> {
    change: &'a Change<'a>,
    target: &'a Target<'a>,
    change_messages: &'a ChangeMessages,
    /// Each path of the change at which something is undone.
    undone_paths: HashSet<&'a BString>,
    /// Those of them that a commit, or the whole change, touches without any other file.
    lone_paths: HashSet<&'a BString>,
    /// Whether each file that undoes something does nothing else.
    only_rewinds: bool,
    /// Whether one landing did work on all of them. Only a stale tree undoes scattered ones at
    /// once.
    undoes_one_job: bool,
    /// By a landing's position.
    overlaps: HashMap<usize, Overlap>,
}

/// How much the change has to do with one landing.
#[derive(Clone, Copy, Default)]
struct Overlap {
    files: usize,
    /// Lines of the landing's that the change edits in files where it undoes nothing.
    built_on: usize,
}

impl<'a> Policy<'a> {
    pub fn new(
        change: &'a Change,
        target: &'a Target,
        change_messages: &'a ChangeMessages,
        undone: &'a [Undone],
    ) -> Self {
        let paths = undone.iter().flat_map(|undone| [&undone.file.path, &undone.file.target_path]);
        let undone_paths: HashSet<_> = paths.collect();
        let commits =
            change_messages.scopes().map(|deltas| deltas.iter().map(|delta| &delta.path).collect());
        let groups = commits.chain([Vec::from_iter(change.files.iter().map(|file| &file.path))]);
        let lone = groups.filter(|paths| paths.iter().all(|path| undone_paths.contains(path)));
        let lone_paths = lone.flatten().collect();
        let only_rewinds = undone.iter().all(|undone| undone.rewound);
        let landings = undone.iter().map(|undone| {
            HashSet::from_iter(undone.undos.iter().map(|undo| undone.steps[undo.step].position))
        });
        let undoes_one_job = landings.reduce(|a, b| &a & &b).is_some_and(|all| !all.is_empty());
        Self {
            change,
            target,
            change_messages,
            undone_paths,
            lone_paths,
            only_rewinds,
            undoes_one_job,
            overlaps: HashMap::default(),
        }
    }

    /// Whether undoing `works` blocks, and the signs of an accident.
    pub fn weigh(&mut self, undone: &Undone, works: &[Work]) -> Result<(bool, Vec<Evidence>)> {
        let position = |undo: &Undo| undone.steps[undo.step].position;
        let (by_merge, by_commit): (Vec<&Undo>, Vec<&Undo>) =
            undone.of(works).partition(|undo| undo.detector.blames_merge());
        let recent = by_commit.into_iter().filter(|undo| position(undo) < self.target.recent_end);
        let recent: Vec<&Undo> = recent.collect();
        // A declaration that does not excuse this undo speaks of another, beside which it rides.
        let (declaring, messages): (Vec<&Message>, Vec<&Message>) =
            self.change_messages.about(&undone.file).partition(|message| message.declares_revert());
        let mention = self.mention(undone, works, &messages)?;
        let alone = declaring.is_empty() && self.lone_paths.contains(&undone.file.path);
        let evidence = [
            (Evidence::Recent, undone.of(works).any(|u| position(u) < self.target.recent_end)),
            (Evidence::FitsSnapshot, undone.of(works).any(|undo| undo.fit == Fit::Snapshot)),
            (Evidence::BesideOtherWork, !alone),
            (Evidence::Unmentioned, mention == 0),
        ];
        let evidence = evidence.into_iter().filter_map(|(sign, seen)| seen.then_some(sign));

        let size = undone.of(works).map(|undo| undo.lost.len() + undo.returned.len()).sum();
        let bar = recent.iter().map(|undo| self.bar(undo.fit, position(undo), size)).max();
        let mut blocks = by_merge.iter().any(|undo| undo.fit > Fit::Lines);
        if let Some(bar) = bar.filter(|bar| *bar > 0 && !blocks) {
            let mut purpose =
                mention + self.familiarity(works, recent.iter().map(|u| position(u)).collect())?;
            if alone && self.undoes_one_job && (bar == HIGHEST_BAR || mention > 0) {
                purpose += if self.only_rewinds { 3 } else { 2 };
            }
            purpose += u32::from(bar == HIGHEST_BAR && size <= FEW_LINES && !undone.rewound);
            blocks = purpose < bar;
        }
        Ok((
            blocks && !lock_files::is_churn(self.change.history, undone, works)?,
            evidence.collect(),
        ))
    }

    /// How many points of purpose it takes for an undo of recent work to be a note.
    fn bar(&self, fit: Fit, position: usize, size: usize) -> u32 {
        let time = |position| self.target.timeline.at(position).time;
        let is_latest = position - self.target.start < LATEST_LANDINGS;
        let is_fresh = is_latest || time(self.target.start) - time(position) < LATEST_DAYS * DAY;
        match fit {
            Fit::Snapshot if is_latest => HIGHEST_BAR,
            Fit::Snapshot | Fit::Commit if is_fresh => 2,
            Fit::Snapshot | Fit::Commit => u32::from(size > FEW_LINES),
            Fit::Hunk => u32::from(is_latest || is_fresh && size > 2 * FEW_LINES),
            Fit::Lines => 0,
        }
    }

    /// Points for subjects that speak of undoing, or of the file, the lines or the commits.
    fn mention(&self, undone: &Undone, works: &[Work], messages: &[&Message]) -> Result<u32> {
        let (history, file) = (self.change.history, &undone.file);
        let spoken = topics(
            messages
                .iter()
                .map(|message| without_area(subject(&message.text)).replace("e-enabl", "eenabl")),
        );
        let [lost, returned] = undone.texts(history, works)?.map(topics);
        let name = mergeproof_core::path::file_name(&file.path).to_string();
        let subjects = [
            lost.symmetric_difference(&returned).cloned().collect(),
            topics([name.rsplit_once('.').map_or(&name[..], |(stem, _)| stem)]),
            topics(works.iter().map(|work| without_area(subject(&work.message)))),
        ];
        let shared = subjects.iter().filter(|topics| !topics.is_disjoint(&spoken)).count() as u32;
        let undoing = spoken.iter().any(|word| UNDOING.split(' ').any(|s| word.starts_with(s)));
        let cites = |id: String| messages.iter().any(|message| message.text.contains(&id[..7]));
        let cited = works.iter().flat_map(Work::ids).any(|id| cites(id.to_string()));
        Ok(shared + 2 * u32::from(undoing) + 2 * u32::from(cited))
    }

    /// Points for knowing the undone landings: the change works on their other files too, and
    /// even edits the lines that they wrote there. A stale copy has never seen those.
    fn familiarity(&mut self, works: &[Work], positions: HashSet<usize>) -> Result<u32> {
        let (mut always_shares, mut built_on) = (true, 0);
        for position in positions {
            let overlap = self.overlap(position)?;
            always_shares &= overlap.files > 1;
            built_on += overlap.built_on;
        }
        let points = u32::from(always_shares) + built_on.min(FEW_LINES + 1) as u32;
        // A landing may hold many commits, so the undone ones themselves decide the last points.
        let (mut shares, mut reworks) = (false, false);
        for work in works {
            let theirs = self.change.history.deltas_of(work.id)?;
            let shared = theirs.iter().filter(|delta| self.change.touches(&delta.path)).count();
            let goes_forward = theirs.iter().any(|delta| !self.undone_paths.contains(&delta.path));
            shares |= shared > 1;
            reworks |= goes_forward && shared == theirs.len();
        }
        Ok(if shares { points + u32::from(reworks) } else { points.min(3) })
    }

    fn overlap(&mut self, position: usize) -> Result<Overlap> {
        if let Some(known) = self.overlaps.get(&position) {
            return Ok(*known);
        }
        let history = self.change.history;
        let landed = history.deltas_of(self.target.timeline.at(position).id)?;
        let mut overlap = Overlap::default();
        for file in &self.change.files {
            let Some(theirs) = delta_at(&landed, &file.target_path) else {
                continue;
            };
            overlap.files += 1;
            if overlap.built_on <= FEW_LINES && !self.undone_paths.contains(&file.path) {
                let ours = Delta { before: file.target, after: file.merged, ..theirs.clone() };
                let [ours, theirs] = [&ours, theirs].map(|delta| LineChanges::of(history, [delta]));
                overlap.built_on += ours?.removed.intersection(&theirs?.added).count();
            }
        }
        Ok(*self.overlaps.entry(position).or_insert(overlap))
    }
}

/// The words that say what some texts are about, in the singular.
fn topics(texts: impl IntoIterator<Item = impl AsRef<str>>) -> HashSet<String> {
    let words = texts.into_iter().flat_map(|text| words(text.as_ref().as_bytes()));
    let words = words.filter(|word| word.len() > 2 && word.contains(char::is_alphabetic));
    let singular = words.map(|word| word.strip_suffix('s').unwrap_or(&word).to_owned());
    let is_filler =
        |word: &str| FILLER.split(' ').any(|f| f.strip_suffix('s').unwrap_or(f) == word);
    singular.filter(|word| !is_filler(word)).collect()
}

/// A subject without its leading `[area]` or `area:`, which unrelated commits share.
fn without_area(subject: &str) -> &str {
    let bracketed = subject.strip_prefix('[').and_then(|rest| rest.split_once(']'));
    let labelled = subject.split_once(": ").filter(|(area, _)| !area.contains(' '));
    bracketed.or(labelled).map_or(subject, |(_, rest)| rest)
}
