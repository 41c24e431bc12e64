//! The ways in which work is found to be undone.

use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(into = "&str")]
pub enum Detector {
    Rewind,
    ReverseHunk,
    Dropped,
    Resurrected,
    Overwritten,
}

impl Detector {
    pub const ALL: [Self; 5] =
        [Self::Rewind, Self::ReverseHunk, Self::Dropped, Self::Resurrected, Self::Overwritten];

    pub fn name(self) -> &'static str {
        self.into()
    }

    pub(crate) fn blames_merge(self) -> bool {
        matches!(self, Self::Dropped | Self::Resurrected)
    }

    pub fn meaning(self) -> &'static str {
        match self {
            Self::Rewind => "the file goes back to an earlier state",
            Self::ReverseHunk => "an earlier change to the file is taken back",
            Self::Dropped => "a merge loses work that no commit removed",
            Self::Resurrected => "a merge brings back deleted lines that no commit added",
            Self::Overwritten => "lines are replaced that landed after the change was written",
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
            Detector::Overwritten => "overwritten",
        }
    }
}
