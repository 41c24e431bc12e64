//! The kinds of flaw, and their names in a row.

/// A flaw without its particulars.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct FlawKind {
    /// Its family.
    pub code: FlawCode,
    /// Its name within that.
    pub detail: &'static str,
}

/// A family of flaws.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FlawCode {
    /// Work is gone.
    LostChange,
    /// A mode is not what the sides made it.
    LostModeChange,
    /// Content is made up.
    Fabricated,
    /// A clean result holds conflict markers.
    Markers,
    /// The same, where an input's last line is unfinished.
    MarkersWithoutFinalNewline,
    /// Git could not hold the result.
    NotATree,
    /// A conflict misleads whoever resolves it.
    BrokenConflict,
    /// Work that was only on disk is gone. It has no details.
    UncommittedWorkLost,
    /// The index or the files mislead, or are not all that was written.
    BrokenCheckout,
    /// An operation that was refused or failed left changes.
    RefusalChanged,
    /// An abort left changes.
    AbortChanged,
    /// The commits are not those that the operation should make.
    BrokenHistory,
}

/// Each code with its name and its details.
pub const FLAWS: [(FlawCode, &str, &[&str]); 12] = [
    (
        FlawCode::LostChange,
        "lost_change",
        &[
            "added_file",
            "deletion",
            "edit",
            "file",
            "silent_pick",
            "resolution",
            "dropped_line",
            "resurrected_line",
            "declaration_order",
            "untouched_file",
            "staged",
            "stash",
        ],
    ),
    (FlawCode::LostModeChange, "lost_mode_change", &["executable", "kind"]),
    (
        FlawCode::Fabricated,
        "fabricated_content",
        &[
            "doubled_line",
            "invented_line",
            "reordered_lines",
            "both_rewrites",
            "misplaced",
            "broken_syntax",
            "doubled_key",
            "unmergeable",
            "line_ends",
            "content",
            "file",
            "untouched_file",
        ],
    ),
    (FlawCode::Markers, "committed_conflict_markers", &["text", "not_text"]),
    (
        FlawCode::MarkersWithoutFinalNewline,
        "committed_conflict_markers_no_final_newline",
        &["text", "not_text"],
    ),
    (FlawCode::NotATree, "not_a_tree", &["file_and_directory", "null_entry"]),
    (
        FlawCode::BrokenConflict,
        "broken_conflict",
        &[
            "lost_content",
            "glued_markers",
            "malformed_markers",
            "altered_side",
            "altered_base",
            "lost_stage",
            "foreign_stage",
        ],
    ),
    (FlawCode::UncommittedWorkLost, "uncommitted_work_lost", &[""]),
    (
        FlawCode::BrokenCheckout,
        "broken_checkout",
        &["stale_file", "stale_index", "lock_left", "written_outside"],
    ),
    (FlawCode::RefusalChanged, "refusal_changed", &["ref", "index", "file"]),
    (FlawCode::AbortChanged, "abort_changed", &["ref", "index", "file"]),
    (
        FlawCode::BrokenHistory,
        "broken_history",
        &["lost_commit", "extra_commit", "author", "message", "parents"],
    ),
];

impl FlawCode {
    /// As a row spells it.
    pub fn name(self) -> &'static str {
        FLAWS.iter().find(|(code, ..)| *code == self).expect("all are listed").1
    }
}
