//! Why a row has its class. A reason becomes text when its row is written, and is parsed when that
//! is read.

use std::borrow::Cow;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::flaw_kind::{FLAWS, FlawKind};

/// One reason. Any text reads as one, and displays as that same text again.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub enum Reason {
    /// A law is broken.
    Flaw {
        /// Which, and how.
        kind: FlawKind,
        /// Where, quoted if it is not plain text.
        path: String,
    },
    /// What a scenario says of the result is false.
    Expectation {
        /// The scenario's name for it.
        label: Option<String>,
        /// Its key, then `:` and a path if it has one.
        statement: String,
    },
    /// Merging the same commit again did something.
    NotIdempotent(SecondMerge),
    /// The file at this path fails the user's own check, which its inputs pass.
    ValidationFailed(String),
    /// The engine failed, with this message.
    EngineError(String),
    /// A step before the measured merge failed.
    SetupFailed(String),
    /// We failed.
    HarnessFailed(String),
    /// The engine conflicts where Git is clean.
    FalseConflict,
    /// The engine is clean where Git conflicts.
    MissedConflict,
    /// Only one of the two conflicts at these paths.
    ConflictsDiffer(String),
    /// The two put files in different places at these paths.
    TreeDiffers(String),
    /// The two merge a file's lines in different ways.
    TextDiffers,
    /// The markers at this path end in LF, among lines that end in CRLF.
    MarkersEndInLf(String),
    /// The markers at this path lack the size or the style that was asked for.
    MarkersNotAsAsked(String),
    /// The lines at this path are merged as by Git, and the file no longer parses.
    LineMergeBreaksSyntax(String),
    /// The text at this path is too repetitive to decide.
    TextUndecided(String),
    /// Too many files are alike to decide which of them became the one at this path.
    ReadingUndecided(String),
    /// The engine stopped at its conflicts, and merged nothing.
    NoTree,
    /// The engine declined an operation that Git carries out.
    EngineRefuses,
    /// The reverse.
    GitRefuses,
    /// The ignored file at this path was overwritten or removed.
    IgnoredFileLost(String),
    /// Only the laws were checked.
    GitGaveNoResult,
    /// The row had more reasons than a line may hold.
    CutShort,
    /// An adapter's own words, or those of another release.
    Other {
        /// Up to the first `:`, `(` or `[`.
        code: String,
        /// From there on.
        rest: String,
    },
}

/// What merging the same commit again did.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SecondMerge {
    /// It changed the tree.
    Changed,
    /// It conflicted.
    Conflicted,
    /// It failed, with this message.
    Failed(String),
}

impl Reason {
    /// Its first word.
    pub fn code(&self) -> &str {
        match self {
            Self::Flaw { kind, .. } => kind.code.name(),
            Self::Expectation { .. } => "expectation_violated",
            Self::NotIdempotent(_) => "not_idempotent",
            Self::EngineError(_) => "engine_error",
            Self::SetupFailed(_) => "setup_failed",
            Self::HarnessFailed(_) => "harness_failed",
            Self::FalseConflict => "engine_conflicts_where_git_clean",
            Self::MissedConflict => "engine_clean_where_git_conflicts",
            Self::ConflictsDiffer(_) => "conflicts_differ",
            Self::TreeDiffers(_) => "tree_differs",
            Self::TextDiffers => "text_merge_algorithm_differs",
            Self::MarkersEndInLf(_) => "conflict_markers_end_in_lf",
            Self::MarkersNotAsAsked(_) => "conflict_markers_not_as_asked",
            Self::LineMergeBreaksSyntax(_) => "line_merge_breaks_syntax",
            Self::ValidationFailed(_) => "validation_failed",
            Self::TextUndecided(_) => "text_merge_undecided",
            Self::ReadingUndecided(_) => "renames_undecided",
            Self::NoTree => "engine_gave_no_tree",
            Self::EngineRefuses => "engine_refuses",
            Self::GitRefuses => "git_refuses",
            Self::IgnoredFileLost(_) => "ignored_file_lost",
            Self::GitGaveNoResult => "git_gave_no_result",
            Self::CutShort => "reasons_cut_short",
            Self::Other { code, .. } => code,
        }
    }

    /// Its code, with an expectation's label.
    pub fn labelled_code(&self) -> Cow<'_, str> {
        match self {
            Self::Expectation { label: Some(label), .. } => {
                format!("{}[{label}]", self.code()).into()
            }
            _ => self.code().trim_end().into(),
        }
    }

    /// The word between its code and its path or message, if it has one.
    pub fn detail(&self) -> Option<&str> {
        let words = match self {
            Self::Flaw { kind, .. } => return Some(kind.detail).filter(|it| !it.is_empty()),
            Self::NotIdempotent(SecondMerge::Failed(_)) => return Some("error"),
            Self::Expectation { statement: words, .. }
            | Self::SetupFailed(words)
            | Self::HarnessFailed(words) => words,
            Self::Other { rest, .. } => rest.strip_prefix(':')?,
            _ => return None,
        };
        let is_word = |word: &&str| word.chars().all(|c| c.is_ascii_lowercase() || c == '_');
        Some(words.split_once(':')?.0).filter(is_word)
    }

    /// The file at fault, as a row spells it.
    pub fn path(&self) -> Option<&str> {
        match self {
            Self::Flaw { path, .. } | Self::ValidationFailed(path) => Some(path),
            Self::Expectation { statement: text, .. } | Self::Other { rest: text, .. } => {
                Some(text.split_once(':')?.1)
            }
            _ => None,
        }
    }

    /// The paths or the message in it, which come from the case or the engine.
    pub fn particulars_mut(&mut self) -> Option<&mut String> {
        match self {
            Self::Flaw { path: text, .. }
            | Self::Expectation { statement: text, .. }
            | Self::NotIdempotent(SecondMerge::Failed(text))
            | Self::EngineError(text)
            | Self::SetupFailed(text)
            | Self::HarnessFailed(text)
            | Self::ConflictsDiffer(text)
            | Self::TreeDiffers(text)
            | Self::MarkersEndInLf(text)
            | Self::MarkersNotAsAsked(text)
            | Self::LineMergeBreaksSyntax(text)
            | Self::ValidationFailed(text)
            | Self::IgnoredFileLost(text)
            | Self::TextUndecided(text)
            | Self::ReadingUndecided(text)
            | Self::Other { rest: text, .. } => Some(text),
            _ => None,
        }
    }

    /// Whether a row with these reasons is one that the judge could not decide.
    pub fn are_undecided(reasons: &[Self]) -> bool {
        matches!(reasons, [Self::TextUndecided(_) | Self::ReadingUndecided(_), ..])
    }

    /// Several, as one text.
    pub fn join(reasons: &[Self], separator: &str) -> String {
        reasons.iter().map(Self::to_string).collect::<Vec<_>>().join(separator)
    }

    fn known(code: &str, rest: &str) -> Option<Self> {
        let after_colon = || rest.strip_prefix(':').map(str::to_owned);
        let in_brackets = || Some(rest.strip_prefix('(')?.strip_suffix(')')?.to_owned());
        match code {
            "expectation_violated" => {
                let labelled = || rest.strip_prefix('[')?.split_once("]:");
                let (label, statement) = match labelled() {
                    Some((label, statement)) => (Some(label.to_owned()), statement.to_owned()),
                    None => (None, after_colon()?),
                };
                Some(Self::Expectation { label, statement })
            }
            "not_idempotent" => Some(Self::NotIdempotent(match rest {
                ":tree" => SecondMerge::Changed,
                ":conflict" => SecondMerge::Conflicted,
                _ => SecondMerge::Failed(rest.strip_prefix(":error:")?.to_owned()),
            })),
            "engine_error" => after_colon().map(Self::EngineError),
            "setup_failed" => after_colon().map(Self::SetupFailed),
            "harness_failed" => after_colon().map(Self::HarnessFailed),
            "conflicts_differ" => in_brackets().map(Self::ConflictsDiffer),
            "tree_differs" => in_brackets().map(Self::TreeDiffers),
            "conflict_markers_end_in_lf" => after_colon().map(Self::MarkersEndInLf),
            "conflict_markers_not_as_asked" => after_colon().map(Self::MarkersNotAsAsked),
            "line_merge_breaks_syntax" => after_colon().map(Self::LineMergeBreaksSyntax),
            "ignored_file_lost" => after_colon().map(Self::IgnoredFileLost),
            "validation_failed" => after_colon().map(Self::ValidationFailed),
            "text_merge_undecided" => after_colon().map(Self::TextUndecided),
            "renames_undecided" => after_colon().map(Self::ReadingUndecided),
            _ if rest.is_empty() => {
                let bare = [
                    Self::FalseConflict,
                    Self::MissedConflict,
                    Self::TextDiffers,
                    Self::NoTree,
                    Self::EngineRefuses,
                    Self::GitRefuses,
                    Self::GitGaveNoResult,
                    Self::CutShort,
                ];
                bare.into_iter().find(|reason| reason.code() == code)
            }
            _ => {
                let (code, _, details) = FLAWS.iter().find(|(_, name, _)| *name == code)?;
                let rest = rest.strip_prefix(':')?;
                let (detail, path) =
                    if *details == [""] { ("", rest) } else { rest.split_once(':')? };
                let detail = details.iter().find(|known| **known == detail)?;
                Some(Self::Flaw { kind: FlawKind { code: *code, detail }, path: path.to_owned() })
            }
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.code())?;
        match self {
            Self::Flaw { kind, path } if kind.detail.is_empty() => write!(out, ":{path}"),
            Self::Flaw { kind, path } => write!(out, ":{}:{path}", kind.detail),
            Self::Expectation { label: Some(label), statement } => {
                write!(out, "[{label}]:{statement}")
            }
            Self::NotIdempotent(SecondMerge::Changed) => out.write_str(":tree"),
            Self::NotIdempotent(SecondMerge::Conflicted) => out.write_str(":conflict"),
            Self::NotIdempotent(SecondMerge::Failed(cause)) => write!(out, ":error:{cause}"),
            Self::Expectation { label: None, statement: text }
            | Self::EngineError(text)
            | Self::SetupFailed(text)
            | Self::HarnessFailed(text)
            | Self::MarkersEndInLf(text)
            | Self::MarkersNotAsAsked(text)
            | Self::LineMergeBreaksSyntax(text)
            | Self::ValidationFailed(text)
            | Self::IgnoredFileLost(text)
            | Self::TextUndecided(text)
            | Self::ReadingUndecided(text) => write!(out, ":{text}"),
            Self::ConflictsDiffer(paths) | Self::TreeDiffers(paths) => write!(out, "({paths})"),
            Self::Other { rest, .. } => out.write_str(rest),
            Self::FalseConflict
            | Self::MissedConflict
            | Self::TextDiffers
            | Self::NoTree
            | Self::EngineRefuses
            | Self::GitRefuses
            | Self::GitGaveNoResult
            | Self::CutShort => Ok(()),
        }
    }
}

impl From<&str> for Reason {
    fn from(text: &str) -> Self {
        let (code, rest) = text.split_at(text.find([':', '(', '[']).unwrap_or(text.len()));
        Self::known(code, rest)
            .unwrap_or_else(|| Self::Other { code: code.to_owned(), rest: rest.to_owned() })
    }
}

impl From<String> for Reason {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl From<Reason> for String {
    fn from(reason: Reason) -> Self {
        reason.to_string()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn each_reason_is_read_as_what_wrote_it() {
        let text = || "a:b (c)".to_owned();
        let flaws = FLAWS.iter().flat_map(|(code, _, details)| {
            details
                .iter()
                .map(|detail| Reason::Flaw { kind: FlawKind { code: *code, detail }, path: text() })
        });
        let with_text = [
            Reason::EngineError,
            Reason::SetupFailed,
            Reason::HarnessFailed,
            Reason::ConflictsDiffer,
            Reason::TreeDiffers,
            Reason::MarkersEndInLf,
            Reason::MarkersNotAsAsked,
            Reason::LineMergeBreaksSyntax,
            Reason::ValidationFailed,
            Reason::IgnoredFileLost,
            Reason::TextUndecided,
            Reason::ReadingUndecided,
        ];
        let second = [SecondMerge::Changed, SecondMerge::Conflicted, SecondMerge::Failed(text())];
        let expected =
            [None, Some(text())].map(|label| Reason::Expectation { label, statement: text() });
        let others =
            with_text.map(|make| make(text())).into_iter().chain(second.map(Reason::NotIdempotent));
        for reason in
            flaws.chain(others).chain(expected).chain([Reason::FalseConflict, Reason::CutShort])
        {
            assert_eq!(Reason::from(reason.to_string()), reason);
        }
    }

    proptest! {
        #![proptest_config(mergeproof_core::seeded(512))]

        #[test]
        fn any_text_survives_being_read(
            text in r"(lost_change|expectation_violated|not_idempotent|tree_differs|x)?(:edit|:tree|:error|[]:()\[ é]){0,6}"
        ) {
            prop_assert_eq!(Reason::from(&*text).to_string(), text);
        }
    }
}
