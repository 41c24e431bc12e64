//! What the gate reports. The JSON format is these types.

use serde::Serialize;

use crate::detection::detector::Detector;
use crate::policy::evidence::Evidence;

/// The answer of `guard` or `audit`.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Report {
    /// Blocking ones first for `guard`; newest first for `audit`.
    pub findings: Vec<LostWork>,
    /// What a declaration or the config file excuses.
    pub excused: Vec<LostWork>,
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
    /// Whether any finding does.
    pub fn blocks(&self) -> bool {
        self.findings.iter().any(|finding| finding.blocking)
    }

    pub(crate) fn absorb(&mut self, other: Self) {
        self.findings.extend(other.findings);
        self.excused.extend(other.excused);
        self.unanswered.extend(other.unanswered);
    }
}

/// The work that one file loses.
#[derive(Clone, Debug, Serialize)]
pub struct LostWork {
    /// Quoted as Git does if it is not plain UTF-8.
    pub path: String,
    /// Whether it is a likely accident, and not only a note.
    pub blocking: bool,
    /// How it was found.
    pub detectors: Vec<Detector>,
    /// The signs of an accident.
    pub evidence: Vec<Evidence>,
    /// Full ids, newest first.
    pub undoes: Vec<String>,
    /// The same commits, described.
    pub commits: Vec<UndoneCommit>,
    /// First and last line of each place in the resulting file, counted from one.
    pub lines: Vec<[u32; 2]>,
    /// The lines that go.
    pub lost: Excerpt,
    /// The lines that come back.
    pub returned: Excerpt,
    /// A shell command that brings the work back, when run at the top of the work tree.
    pub restore: String,
    /// Set by an audit.
    #[serde(flatten)]
    pub audit: Option<Aftermath>,
    #[serde(skip)]
    pub(crate) loss: crate::detection::repair::Loss,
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
