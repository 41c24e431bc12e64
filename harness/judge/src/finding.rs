//! What can be wrong with a result, as a reason for programs and in words for people.

use std::fmt;

use bstr::BString;
use mergeproof_core::path;

use crate::operation::Breach;
use crate::{FlawCode, FlawKind, Reason};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Side {
    Ours,
    Theirs,
}

impl Side {
    pub const BOTH: [Self; 2] = [Self::Ours, Self::Theirs];

    pub fn index(self) -> usize {
        self as usize
    }

    pub fn other(self) -> Self {
        Self::BOTH[1 - self.index()]
    }
}

impl fmt::Display for Side {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(["ours", "theirs"][self.index()])
    }
}

/// A flaw that concerns one line carries that line.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Flaw {
    AddedFileLost(Side),
    DeletionLost(Side),
    EditLost(Side),
    FileLost,
    /// The side whose version lost.
    SilentPick(Side),
    /// The side whose answer to a conflict between the merge bases lost.
    ResolutionLost(Side),
    LineDropped(BString),
    LineResurrected(BString),
    ExecutableBitLost,
    KindLost,
    LineDoubled(BString),
    LineInvented(BString),
    LinesReordered,
    BothRewritesKept,
    Misplaced,
    DeclarationsReordered,
    SyntaxBroken,
    KeyDoubled(BString),
    UnmergeableBlended,
    LineEndsChanged,
    ContentInvented,
    FileInvented,
    Markers {
        in_text: bool,
        final_newlines: bool,
    },
    UntouchedFileLost,
    UntouchedFileChanged,
    NotATree,
    NullEntry,
    ConflictLosesContent(Side),
    MarkersGlued(BString),
    MarkersMalformed,
    /// A hunk gives the side lines that it does not have in that order.
    HunkAltered(Side),
    HunkBaseAltered,
    StageLost(Side),
    StageForeign,
    Of(Breach),
}

/// A broken law. It displays in words.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Finding {
    /// Where it shows.
    pub path: BString,
    /// What is wrong there.
    pub flaw: Flaw,
}

impl Flaw {
    pub fn kind(&self) -> FlawKind {
        use FlawCode::*;
        let (code, detail) = match self {
            Self::AddedFileLost(_) => (LostChange, "added_file"),
            Self::DeletionLost(_) => (LostChange, "deletion"),
            Self::EditLost(_) => (LostChange, "edit"),
            Self::FileLost => (LostChange, "file"),
            Self::SilentPick(_) => (LostChange, "silent_pick"),
            Self::ResolutionLost(_) => (LostChange, "resolution"),
            Self::LineDropped(_) => (LostChange, "dropped_line"),
            Self::LineResurrected(_) => (LostChange, "resurrected_line"),
            Self::UntouchedFileLost => (LostChange, "untouched_file"),
            Self::ExecutableBitLost => (LostModeChange, "executable"),
            Self::KindLost => (LostModeChange, "kind"),
            Self::LineDoubled(_) => (Fabricated, "doubled_line"),
            Self::LineInvented(_) => (Fabricated, "invented_line"),
            Self::LinesReordered => (Fabricated, "reordered_lines"),
            Self::BothRewritesKept => (Fabricated, "both_rewrites"),
            Self::Misplaced => (Fabricated, "misplaced"),
            Self::DeclarationsReordered => (LostChange, "declaration_order"),
            Self::SyntaxBroken => (Fabricated, "broken_syntax"),
            Self::KeyDoubled(_) => (Fabricated, "doubled_key"),
            Self::UnmergeableBlended => (Fabricated, "unmergeable"),
            Self::LineEndsChanged => (Fabricated, "line_ends"),
            Self::ContentInvented => (Fabricated, "content"),
            Self::FileInvented => (Fabricated, "file"),
            Self::UntouchedFileChanged => (Fabricated, "untouched_file"),
            Self::Markers { in_text, final_newlines } => (
                match final_newlines {
                    true => Markers,
                    false => MarkersWithoutFinalNewline,
                },
                if *in_text { "text" } else { "not_text" },
            ),
            Self::NotATree => (NotATree, "file_and_directory"),
            Self::NullEntry => (NotATree, "null_entry"),
            Self::ConflictLosesContent(_) => (BrokenConflict, "lost_content"),
            Self::MarkersGlued(_) => (BrokenConflict, "glued_markers"),
            Self::MarkersMalformed => (BrokenConflict, "malformed_markers"),
            Self::HunkAltered(_) => (BrokenConflict, "altered_side"),
            Self::HunkBaseAltered => (BrokenConflict, "altered_base"),
            Self::StageLost(_) => (BrokenConflict, "lost_stage"),
            Self::StageForeign => (BrokenConflict, "foreign_stage"),
            Self::Of(breach) => breach.kind(),
        };
        FlawKind { code, detail }
    }
}

impl Finding {
    /// As a row gives it.
    pub fn reason(&self) -> Reason {
        Reason::Flaw { kind: self.flaw.kind(), path: path::display(&self.path) }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let quoted =
            |line: &BString| format!("{:?}", bstr::BStr::new(&line[..line.len().min(120)]));
        write!(out, "{}: ", path::display(&self.path))?;
        match &self.flaw {
            Flaw::AddedFileLost(side) => write!(out, "{side} added this file, and it is gone"),
            Flaw::DeletionLost(side) => {
                write!(out, "{side} removed this file, and it is still there")
            }
            Flaw::EditLost(side) => write!(out, "{side} changed this file, and the change is gone"),
            Flaw::FileLost => write!(out, "both sides have this file, and it is gone"),
            Flaw::SilentPick(side) => {
                write!(out, "the sides disagree, and {side} lost without a conflict")
            }
            Flaw::ResolutionLost(side) => write!(
                out,
                "the merge bases conflict here, and how {side} settled that is silently gone"
            ),
            Flaw::LineDropped(line) => write!(out, "{} should be there and is gone", quoted(line)),
            Flaw::LineResurrected(line) => write!(out, "{} was removed and is back", quoted(line)),
            Flaw::ExecutableBitLost => {
                write!(out, "the executable bit is not what the sides made it")
            }
            Flaw::KindLost => write!(out, "it is not the kind of entry that the sides made it"),
            Flaw::LineDoubled(line) => write!(out, "{} is there too often", quoted(line)),
            Flaw::LineInvented(line) => write!(out, "{} is in no input", quoted(line)),
            Flaw::LinesReordered => {
                write!(out, "its lines are in an order that neither side gave them")
            }
            Flaw::Misplaced => write!(out, "some part of it stands where no side put it"),
            Flaw::DeclarationsReordered => {
                write!(out, "its declarations are not in the order that the sides gave them")
            }
            Flaw::SyntaxBroken => write!(out, "its three inputs parse, and it does not"),
            Flaw::KeyDoubled(key) => write!(out, "a map has the key {} twice", quoted(key)),
            Flaw::UnmergeableBlended => {
                write!(out, "its attributes forbid merging its content, and it was merged")
            }
            Flaw::LineEndsChanged => write!(out, "its line ends are not what the sides made them"),
            Flaw::ContentInvented => write!(out, "no merge of the inputs gives this content"),
            Flaw::FileInvented => write!(out, "neither side has a file that belongs here"),
            Flaw::Markers { .. } => {
                write!(out, "it holds conflict markers but is reported as clean")
            }
            Flaw::UntouchedFileLost => {
                write!(out, "neither side touched this file, and it is gone")
            }
            Flaw::UntouchedFileChanged => {
                write!(out, "neither side touched this file, and it changed")
            }
            Flaw::NotATree => {
                write!(out, "the result holds both a file and a directory of this name")
            }
            Flaw::NullEntry => write!(out, "the result has an entry here that names no object"),
            Flaw::ConflictLosesContent(side) => {
                write!(out, "the conflict as shown lacks what {side} wrote")
            }
            Flaw::BothRewritesKept => write!(
                out,
                "the sides rewrote the same lines, and both versions stand without markers"
            ),
            Flaw::MarkersMalformed => {
                write!(out, "its conflict markers do not add up to whole hunks")
            }
            Flaw::HunkAltered(side) => {
                write!(out, "a hunk shows as {side} what {side} does not have there")
            }
            Flaw::HunkBaseAltered => {
                write!(out, "a hunk shows as the base what the base does not have")
            }
            Flaw::StageLost(side) => {
                write!(out, "no stage of the conflict holds the version of {side}")
            }
            Flaw::StageForeign => {
                write!(out, "a stage of the conflict holds what its side does not have")
            }
            Flaw::MarkersGlued(line) => write!(out, "a marker shares the line {}", quoted(line)),
            Flaw::Of(breach) => breach.fmt(out),
        }
    }
}
