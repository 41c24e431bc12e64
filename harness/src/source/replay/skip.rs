//! Why a merge cannot be replayed.

use std::fmt;

use mergeproof_core::ObjectId;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Skip {
    Octopus { parents: usize },
    MissingHistory(ObjectId),
    MissingContent(ObjectId),
}

impl fmt::Display for Skip {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Octopus { parents } => write!(out, "octopus merge of {parents} parents"),
            Self::MissingHistory(id) => write!(out, "missing history: no commit {id}"),
            Self::MissingContent(id) => write!(out, "missing content: no object {id}"),
        }
    }
}
