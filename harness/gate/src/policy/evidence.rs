//! What speaks for an accident.

use serde::Serialize;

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
