//! What can be wrong with an operation, beyond its three-way steps.

use std::fmt;

use crate::FlawCode;

/// Its finding's path is a file, a part of the checkout, or the subject of a commit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Breach {
    UncommittedWorkLost,
    StagedWorkLost,
    StashLost,
    FileStale,
    IndexStale,
    LockLeft,
    WrittenOutside,
    RefusalChanged(Part),
    AbortChanged(Part),
    CommitLost,
    CommitDoubled,
    AuthorChanged,
    MessageChanged,
    ParentsWrong,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    Ref,
    Index,
    File,
}

impl Breach {
    pub fn kind(self) -> (FlawCode, &'static str) {
        use FlawCode::*;
        let of = |part| ["ref", "index", "file"][part as usize];
        match self {
            Self::UncommittedWorkLost => (UncommittedWorkLost, ""),
            Self::StagedWorkLost => (LostChange, "staged"),
            Self::StashLost => (LostChange, "stash"),
            Self::FileStale => (BrokenCheckout, "stale_file"),
            Self::IndexStale => (BrokenCheckout, "stale_index"),
            Self::LockLeft => (BrokenCheckout, "lock_left"),
            Self::WrittenOutside => (BrokenCheckout, "written_outside"),
            Self::RefusalChanged(part) => (RefusalChanged, of(part)),
            Self::AbortChanged(part) => (AbortChanged, of(part)),
            Self::CommitLost => (BrokenHistory, "lost_commit"),
            Self::CommitDoubled => (BrokenHistory, "extra_commit"),
            Self::AuthorChanged => (BrokenHistory, "author"),
            Self::MessageChanged => (BrokenHistory, "message"),
            Self::ParentsWrong => (BrokenHistory, "parents"),
        }
    }
}

impl fmt::Display for Breach {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let it = |part: &Part| ["this ref", "its entry in the index", "this file"][*part as usize];
        out.write_str(match self {
            Self::UncommittedWorkLost => "the uncommitted work in this file is nowhere any more",
            Self::StagedWorkLost => "what was staged of this file is nowhere any more",
            Self::StashLost => "it was not applied whole, and is gone",
            Self::FileStale => "this file does not match what was recorded",
            Self::IndexStale => "the index does not match what was recorded",
            Self::LockLeft => "this lock is left behind, and blocks the next command",
            Self::WrittenOutside => "this was written outside the work tree",
            Self::RefusalChanged(part) => {
                return write!(out, "the operation did not go ahead, yet {} changed", it(part));
            }
            Self::AbortChanged(part) => {
                return write!(out, "after an abort, {} is not as it was", it(part));
            }
            Self::CommitLost => "this commit is left out, and its change is not there",
            Self::CommitDoubled => "no commit was left to become this one",
            Self::AuthorChanged => "this commit's author or date is not kept",
            Self::MessageChanged => "this commit's message is not kept",
            Self::ParentsWrong => "it does not descend from the commits that it should",
        })
    }
}
