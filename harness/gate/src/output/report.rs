//! What the gate reports. The JSON format is these types.

use std::collections::BTreeSet;

use foldhash::HashSet;
use mergeproof_core::{Error, ObjectId, Result};
use serde::Serialize;

use super::restore::{Remedies, Restoring};
use crate::detection::detector::Detector;
use crate::detection::undo::Fit;
use crate::history::FETCH;
use crate::history::cache::HistoryCache;
use crate::history::target::Limit;
use crate::policy::decision::Decision;
use crate::signals::Signals;

/// The answer of `guard` or `audit`.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Report {
    /// Blocking ones first for `guard`; newest first for `audit`.
    pub findings: Vec<LostWork>,
    /// What a declaration or the config file excuses.
    pub excused: Vec<LostWork>,
    /// Why part of the question has no answer. Such a report is never clean.
    pub unanswered: Vec<String>,
    /// Where the search of old history stopped short.
    pub limits: Limits,
    /// How many first-parent commits an audit read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub audited: Option<usize>,
    /// The branch or the range has no commit of its own.
    #[serde(skip)]
    pub nothing_to_do: bool,
    /// The files that the review would have read, had the clone had them.
    #[serde(skip)]
    pub(crate) missing: BTreeSet<ObjectId>,
}

/// For how many files each limit ended the search for an older copy.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Limits {
    /// The limit on first-parent commits.
    pub commits: usize,
    /// The limit on a file's changes.
    pub changes: usize,
    /// A partial clone lacks an older version.
    pub objects: usize,
}

impl Limits {
    pub(crate) fn count(&mut self, limit: Option<Limit>) {
        match limit {
            Some(Limit::Commits) => self.commits += 1,
            Some(Limit::Changes) => self.changes += 1,
            Some(Limit::Objects) => self.objects += 1,
            None => {}
        }
    }
}

impl Report {
    /// Whether any finding does.
    pub fn blocks(&self) -> bool {
        self.findings.iter().any(|finding| finding.blocking)
    }

    /// Makes a missing object an open question, and notes all that `history` found missing.
    pub(crate) fn or_unanswered(report: Result<Self>, history: &HistoryCache) -> Result<Self> {
        let mut report = match report {
            Err(error @ Error::MissingObject(id)) => Self {
                unanswered: vec![format!("{error}; {FETCH}")],
                missing: [id].into(),
                ..Self::default()
            },
            report => report?,
        };
        report.missing.extend(history.missing()?);
        Ok(report)
    }

    pub(crate) fn absorb(&mut self, other: Self) {
        self.findings.extend(other.findings);
        self.excused.extend(other.excused);
        self.unanswered.extend(other.unanswered);
        self.missing.extend(other.missing);
        self.limits.commits += other.limits.commits;
        self.limits.changes += other.limits.changes;
        self.limits.objects += other.limits.objects;
    }

    /// The same, without the findings that tell of no other work than this report does.
    pub(crate) fn absorb_new(&mut self, mut other: Self) {
        if !other.findings.is_empty() {
            let works = |it: &'_ LostWork| {
                Vec::from_iter(it.undoes.iter().map(|id| (it.path.clone(), id.clone())))
            };
            let told = HashSet::from_iter(self.findings.iter().flat_map(works));
            let blocked =
                HashSet::from_iter(self.findings.iter().filter(|it| it.blocking).flat_map(works));
            other.findings.retain(|it| {
                let known = if it.blocking { &blocked } else { &told };
                !works(it).iter().all(|work| known.contains(work))
            });
        }
        self.absorb(other);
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
    /// What the policy makes of the signals, and why.
    pub decision: Decision,
    /// What was measured.
    pub signals: Signals,
    /// Four of the signs of an accident.
    pub evidence: Vec<Evidence>,
    /// The merge that lost the work of one of its parents, if the target never had that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub merge: Option<String>,
    /// Full ids, newest first.
    pub undoes: Vec<String>,
    /// The same commits, described.
    pub commits: Vec<UndoneCommit>,
    /// First and last line of each place in the resulting file, counted from one.
    pub lines: Vec<[u32; 2]>,
    /// The same places in the head commit; none if that lacks the file.
    pub head_lines: Vec<[u32; 2]>,
    /// The lines that go.
    pub lost: Excerpt,
    /// The lines that come back.
    pub returned: Excerpt,
    /// A shell command that brings the work back, when run at the top of the work tree.
    pub restore: String,
    /// What that command comes to.
    pub restoring: Restoring,
    /// Set by an audit.
    #[serde(flatten)]
    pub audit: Option<Aftermath>,
    #[serde(skip)]
    pub(crate) loss: crate::detection::repair::Loss,
    #[serde(skip)]
    pub(crate) remedies: Remedies,
    /// The places, as lines of the resulting file's comparable text.
    #[serde(skip)]
    pub(crate) changed: Vec<u32>,
}

/// A sign that an undo is an accident.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Evidence {
    Recent,
    FitsSnapshot,
    BesideOtherWork,
    Unmentioned,
}

impl Evidence {
    pub(crate) fn among(signals: &Signals) -> Vec<Self> {
        let is_mentioned = signals.shared_words > 0
            || signals.names_file
            || signals.speaks_of_undoing
            || signals.speaks_of_removing;
        let all = [
            (Self::Recent, signals.recent),
            (Self::FitsSnapshot, signals.fit == Fit::Snapshot),
            (Self::BesideOtherWork, !signals.change_is_alone && !signals.commit_is_alone),
            (Self::Unmentioned, !is_mentioned),
        ];
        all.into_iter().filter_map(|(sign, holds)| holds.then_some(sign)).collect()
    }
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
