//! What can be wrong with a result, as a reason for programs and in words for people.

use std::fmt;

use bstr::BString;

use crate::model::path;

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
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Finding {
    pub path: BString,
    pub flaw: Flaw,
}

impl Flaw {
    /// The reason's code and detail.
    pub fn kind(&self) -> (&'static str, &'static str) {
        const LOST: &str = "lost_change";
        const FABRICATED: &str = "fabricated_content";
        match self {
            Self::AddedFileLost(_) => (LOST, "added_file"),
            Self::DeletionLost(_) => (LOST, "deletion"),
            Self::EditLost(_) => (LOST, "edit"),
            Self::FileLost => (LOST, "file"),
            Self::SilentPick(_) => (LOST, "silent_pick"),
            Self::ResolutionLost(_) => (LOST, "resolution"),
            Self::LineDropped(_) => (LOST, "dropped_line"),
            Self::LineResurrected(_) => (LOST, "resurrected_line"),
            Self::UntouchedFileLost => (LOST, "untouched_file"),
            Self::ExecutableBitLost => ("lost_mode_change", "executable"),
            Self::KindLost => ("lost_mode_change", "kind"),
            Self::LineDoubled(_) => (FABRICATED, "doubled_line"),
            Self::LineInvented(_) => (FABRICATED, "invented_line"),
            Self::LinesReordered => (FABRICATED, "reordered_lines"),
            Self::LineEndsChanged => (FABRICATED, "line_ends"),
            Self::ContentInvented => (FABRICATED, "content"),
            Self::FileInvented => (FABRICATED, "file"),
            Self::UntouchedFileChanged => (FABRICATED, "untouched_file"),
            Self::Markers { in_text, final_newlines } => (
                match final_newlines {
                    true => "committed_conflict_markers",
                    false => "committed_conflict_markers_no_final_newline",
                },
                if *in_text { "text" } else { "not_text" },
            ),
            Self::NotATree => ("not_a_tree", "file_and_directory"),
            Self::NullEntry => ("not_a_tree", "null_entry"),
            Self::ConflictLosesContent(_) => ("broken_conflict", "lost_content"),
            Self::MarkersGlued(_) => ("broken_conflict", "glued_markers"),
        }
    }
}

impl Finding {
    pub fn reason(&self) -> String {
        let (code, detail) = self.flaw.kind();
        format!("{code}:{detail}:{}", path::display(&self.path))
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
            Flaw::MarkersGlued(line) => write!(out, "a marker shares the line {}", quoted(line)),
        }
    }
}
