//! The leniencies of the laws. Nothing else excuses a result.

use std::fmt;

use mergeproof_core::{BString, path};

/// One leniency. `docs/judge.md` gives each with a case that it covers and one that it does not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rule {
    /// Equal lines can be paired in several ways, and under one of them this is the merge.
    OtherAlignment,
    /// Edits that touch, but rewrite no line twice, are both applied.
    TouchingEdits,
    /// The file has the attribute `merge=union`.
    Union,
    /// The text is too repetitive to decide by our own diffs, it is not refuted, and Git gives the
    /// same.
    RepetitiveAsGit,
    /// An engine that merges by syntax keeps the tokens of a file in an unknown language.
    LaidOutAnew,
    /// It keeps the syntax tree of code, or the values of data.
    MergedBySyntax,
    /// It takes the side that has made the other's changes too.
    BothInOneSide,
    /// It shows a conflict within a file that still parses.
    OwnNotation,
    /// Under `merge.renormalize`, line ends are what the attributes ask.
    Renormalized,
    /// Under `merge.whitespace`, lines that differ only in that are equal.
    WhitespaceIgnored,
    /// Under `merge.favor`, one side wins each collision.
    Favored,
    /// Both sides add a file with different modes. It is executable, or conflicts with either mode.
    AddedModesDiffer,
    /// Two binaries, symlinks or gitlinks cannot share a file, so a conflict shows one of them.
    OneOpaqueSide,
    /// Markers that do not say whose side is whose have theirs first.
    TheirsFirst,
    /// A conflict's stages hold each side, and its file does not.
    KeptAsStages,
    /// The engine shows nothing of a conflict, so nothing there was measured.
    ConflictNotShown,
    /// A side's file waits unchanged while a conflict between a file and a directory is open.
    WaitsForConflict,
    /// A file that both sides took from its path is read as deleted, and its new names as added.
    RenameNotFollowed,
    /// A file is read as renamed although less than half of it is the same.
    FaintRename,
    /// A new file follows the directory that the other side renamed.
    CarriedAlong,
    /// A new file stays in a directory that the other side removed or renamed.
    LeftBehind,
    /// The merge bases conflict, and an older version stands in for them.
    DisputedBase,
    /// A rebase leaves out a commit whose very change one of ours made, whatever became of that.
    AlreadyUpstream,
}

impl Rule {
    /// As a row spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::OtherAlignment => "other_alignment",
            Self::TouchingEdits => "touching_edits",
            Self::Union => "union",
            Self::RepetitiveAsGit => "repetitive_as_git",
            Self::LaidOutAnew => "laid_out_anew",
            Self::MergedBySyntax => "merged_by_syntax",
            Self::BothInOneSide => "both_in_one_side",
            Self::OwnNotation => "own_notation",
            Self::Renormalized => "renormalized",
            Self::WhitespaceIgnored => "whitespace_ignored",
            Self::Favored => "favored",
            Self::AddedModesDiffer => "added_modes_differ",
            Self::OneOpaqueSide => "one_opaque_side",
            Self::TheirsFirst => "theirs_first",
            Self::KeptAsStages => "kept_as_stages",
            Self::ConflictNotShown => "conflict_not_shown",
            Self::WaitsForConflict => "waits_for_conflict",
            Self::RenameNotFollowed => "rename_not_followed",
            Self::FaintRename => "faint_rename",
            Self::CarriedAlong => "carried_along",
            Self::LeftBehind => "left_behind",
            Self::DisputedBase => "disputed_base",
            Self::AlreadyUpstream => "already_upstream",
        }
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(self.name())
    }
}

/// A leniency that a result needs.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Allowance {
    /// Where.
    pub path: BString,
    /// Which.
    pub rule: Rule,
}

impl fmt::Display for Allowance {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}:{}", self.rule, path::display(&self.path))
    }
}
