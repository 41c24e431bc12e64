//! Tells a likely accident, which blocks, from the everyday removal of work, which is a note.
//!
//! Each sign has points, and a finding blocks when they reach the bar. `docs/gate-policy.md`
//! tells how they were fitted.

use serde::Serialize;

use crate::detection::undo::{Fit, Rival};
use crate::signals::Signals;

/// The points at which a finding blocks, unless the user sets another bar.
pub const BAR: i32 = 5;

/// What took the work away. Each has signs of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Hand {
    Commit,
    Merge,
    Rewrite,
}

/// One thing that speaks for an accident, or with negative points against one.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Sign {
    /// Its name in the JSON.
    #[serde(rename = "sign")]
    pub name: &'static str,
    /// What it adds.
    pub points: i32,
    /// In words.
    pub meaning: &'static str,
    #[serde(skip)]
    hand: Hand,
    #[serde(skip)]
    test: fn(&Signals) -> bool,
}

/// Whether a finding blocks, and why.
#[derive(Clone, Debug, Serialize)]
pub struct Decision {
    /// Whether the points reach the bar.
    pub blocks: bool,
    /// The sum of the reasons'.
    pub points: i32,
    /// What it takes to block.
    pub bar: i32,
    /// The signs that hold.
    pub reasons: Vec<Sign>,
}

const fn sign(
    hand: Hand,
    points: i32,
    name: &'static str,
    meaning: &'static str,
    test: fn(&Signals) -> bool,
) -> Sign {
    Sign { name, points, meaning, hand, test }
}

/// The whole policy.
#[rustfmt::skip]
pub const SIGNS: &[Sign] = { use Hand::{Commit, Merge, Rewrite}; &[
    sign(Commit, 3, "recent", "the work is recent",
        |it| it.recent),
    sign(Commit, 2, "fresh", "it landed in the last 12 commits or 7 days",
        |it| it.landings < 12 || it.hours < 7 * 24),
    sign(Commit, 5, "stale-copy", "the file fits a copy from before one of the last 12 commits",
        |it| it.fit == Fit::Snapshot && it.landings < 12),
    sign(Commit, 2, "whole", "all that a commit did to the file goes",
        |it| it.fit >= Fit::Commit),
    sign(Commit, 1, "exact", "the file is exactly an older one",
        |it| it.rewound),
    sign(Commit, 2, "lines-return", "deleted lines come back",
        |it| it.returned > 0),
    sign(Commit, 3, "authored-before", "the change was written before the work was",
        |it| it.authored_before),
    sign(Commit, 4, "partly-by-merge", "a merge loses part of a hunk",
        |it| it.by_merge.is_some()),
        sign(Commit, -3, "only-overwrites", "lines are replaced, and none is taken back",
        |it| it.overwrites),
    sign(Commit, -3, "small-part", "under a quarter of the work on this file goes",
        |it| (it.lost + it.returned) * 4 < it.work_lines),
    sign(Commit, -2, "deletes", "the file is deleted",
        |it| it.deletes_file),
    sign(Commit, -1, "own-work", "it is the author's own work",
        |it| it.same_author),
    sign(Commit, -4, "alone", "nothing else rides along",
        |it| it.change_is_alone && it.own_lines == 0),
    sign(Commit, -6, "plain-revert", "the change only takes one landing's files back",
        |it| it.change_is_alone && it.only_rewinds),
    sign(Commit, -2, "own-commit", "it has a commit of its own, which speaks of it",
        |it| it.commit_is_alone && !it.change_is_alone
            && (it.shared_words > 0 || it.names_file || it.speaks_of_removing)),
    sign(Commit, -3, "same-files", "the change touches other files of the work too",
        |it| it.shared_files > 1),
    sign(Commit, -4, "builds-on-it", "it edits lines that the work wrote in those",
        |it| it.built_on > 2),
    sign(Commit, -2, "reworded", "most of the work's words are written again",
        |it| it.words_kept >= 80),
    sign(Commit, -1, "same-topic", "a subject shares a word with the work",
        |it| it.shared_words > 0),
    sign(Commit, -3, "same-subject", "it shares three words or more",
        |it| it.shared_words > 2),
    sign(Commit, -3, "speaks-of-undoing", "a subject speaks of undoing, or a message cites the work",
        |it| it.speaks_of_undoing),
    sign(Commit, -2, "speaks-of-removing", "a message speaks of removing",
        |it| it.speaks_of_removing),
    sign(Commit, -2, "puts-back", "the work had itself taken something back",
        |it| it.puts_back),
    sign(Commit, -16, "repair", "it puts back what an accident removed",
        |it| it.repairs),
    sign(Commit, -8, "consumed", "files here come and go, and this one goes as they do",
        |it| it.earlier_sweeps > 1 && (it.words_kept >= 50 || it.earlier_subjects > 1)),
    sign(Commit, -3, "often-undone", "changes to this file are often taken back",
        |it| it.earlier_undos > 2),
    sign(Commit, -1, "often-rewritten", "these lines are rewritten again and again",
        |it| it.earlier_rewrites > 1),
    sign(Commit, -3, "regular", "commits with this subject change the file regularly",
        |it| it.earlier_subjects > 0),

    sign(Merge, 7, "by-merge", "a merge loses a whole hunk that no commit touched",
        |_| true),
    sign(Merge, 2, "merge-returns", "deleted lines come back",
        |it| it.returned > 0),
    sign(Merge, -1, "merged-own-work", "who merged also did the work",
        |it| it.same_author),
    sign(Merge, -3, "deleted-by-rival", "the other side deleted what the work edited",
        |it| it.rival == Rival::Deleted),
    sign(Merge, -3, "rival-versions", "each side set a version",
        |it| it.sets_version && it.rival != Rival::None),
    sign(Merge, -4, "twin", "the other side has its own copy of the commit",
        |it| it.has_twin),
    sign(Merge, -2, "forward-merge", "these long-lived branches are merged regularly",
        |it| it.days_apart >= 90 && it.earlier_merges > 1),
    sign(Merge, -3, "keeper", "who merged made most earlier changes to the file",
        |it| it.earlier_authors >= 5),
    sign(Merge, -4, "old", "the work is over 90 days old",
        |it| it.hours > 90 * 24),

    sign(Rewrite, 8, "by-rewrite", "rewriting the branch loses a whole hunk of its own",
        |it| it.by_merge > Some(Fit::Lines)),
    sign(Rewrite, -8, "amended", "the commit was amended on the same base",
        |it| it.amended),
    sign(Rewrite, -8, "landed", "the target has its own form of the commit",
        |it| it.has_twin),
    sign(Rewrite, -8, "deleted-by-target", "the target deleted what the work edited",
        |it| it.rival == Rival::Deleted),
]};

impl Sign {
    /// Whether a finding shows it.
    pub fn holds(&self, signals: &Signals) -> bool {
        let hand = match signals {
            Signals { by_rewrite: true, .. } => Hand::Rewrite,
            Signals { by_merge, .. } if *by_merge > Some(Fit::Lines) => Hand::Merge,
            _ => Hand::Commit,
        };
        hand == self.hand && (self.test)(signals)
    }
}

/// The policy, as a function of nothing else.
pub fn decide(signals: &Signals, bar: i32) -> Decision {
    let reasons = Vec::from_iter(SIGNS.iter().copied().filter(|sign| sign.holds(signals)));
    let points = reasons.iter().map(|sign| sign.points).sum();
    Decision { blocks: points >= bar, points, bar, reasons }
}
