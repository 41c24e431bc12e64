//! What the gate reports. The JSON format is these types.

use serde::Serialize;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Report {
    /// Blocking ones first for `guard`; newest first for `audit`.
    pub findings: Vec<Finding>,
    /// What a declaration or the config file excuses.
    pub excused: Vec<Finding>,
    /// Why part of the question has no answer. Such a report is never clean.
    pub unanswered: Vec<String>,
    /// How many first-parent commits an audit read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub audited: Option<usize>,
    /// The branch or the range has no commit of its own.
    #[serde(skip)]
    pub nothing_to_do: bool,
}

impl Report {
    pub fn blocks(&self) -> bool {
        self.findings.iter().any(|finding| finding.blocking)
    }

    pub(super) fn absorb(&mut self, other: Self) {
        self.findings.extend(other.findings);
        self.excused.extend(other.excused);
        self.unanswered.extend(other.unanswered);
    }
}

/// The work that one file loses.
#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    /// Quoted as Git does if it is not plain UTF-8.
    pub path: String,
    pub blocking: bool,
    pub detectors: Vec<Detector>,
    pub evidence: Vec<Evidence>,
    /// Full ids, newest first.
    pub undoes: Vec<String>,
    /// The same commits, described.
    pub commits: Vec<UndoneCommit>,
    /// First and last line of each place in the resulting file, counted from one.
    pub lines: Vec<[u32; 2]>,
    pub lost: Excerpt,
    pub returned: Excerpt,
    /// A shell command that brings the work back, when run at the top of the work tree.
    pub restore: String,
    #[serde(flatten)]
    pub audit: Option<Aftermath>,
    #[serde(skip)]
    pub(super) loss: super::repair::Loss,
}

/// What only an audit knows.
#[derive(Clone, Debug, Serialize)]
pub struct Aftermath {
    /// The first-parent commit that lost the work.
    pub commit: String,
    pub subject: String,
    pub unrepaired: bool,
    pub repaired_by: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct UndoneCommit {
    pub id: String,
    pub subject: String,
    pub author: String,
    /// How long it had been on the target.
    pub age_seconds: i64,
    /// The merge that brought it to the target, or the commit itself.
    pub landed_by: String,
}

/// The first few of some lines.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Excerpt {
    pub count: usize,
    pub first: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(into = "&str")]
pub enum Detector {
    Rewind,
    ReverseHunk,
    Dropped,
    Resurrected,
}

impl Detector {
    pub const ALL: [Self; 4] = [Self::Rewind, Self::ReverseHunk, Self::Dropped, Self::Resurrected];

    pub fn name(self) -> &'static str {
        self.into()
    }

    pub(super) fn blames_merge(self) -> bool {
        matches!(self, Self::Dropped | Self::Resurrected)
    }

    pub fn meaning(self) -> &'static str {
        match self {
            Self::Rewind => "the file goes back to an earlier state",
            Self::ReverseHunk => "an earlier change to the file is taken back",
            Self::Dropped => "a merge loses work that no commit removed",
            Self::Resurrected => "a merge brings back deleted lines that no commit added",
        }
    }
}

impl From<Detector> for &str {
    fn from(detector: Detector) -> Self {
        match detector {
            Detector::Rewind => "rewind",
            Detector::ReverseHunk => "reverse-hunk",
            Detector::Dropped => "dropped",
            Detector::Resurrected => "resurrected",
        }
    }
}

/// A sign that an undo is an accident.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Evidence {
    Recent,
    FitsSnapshot,
    BesideOtherWork,
    Unmentioned,
}

impl Evidence {
    pub fn meaning(self) -> &'static str {
        match self {
            Self::Recent => "the work is recent",
            Self::FitsSnapshot => "the result fits an earlier snapshot",
            Self::BesideOtherWork => "it rides beside other work",
            Self::Unmentioned => "no message mentions it",
        }
    }
}
