//! The moment at which a search calls off the merges that are still running.

use std::cell::Cell;
use std::time::{Duration, Instant};

use crate::interrupt;

thread_local! {
    /// It has to reach every child that an engine starts, and engines know nothing of it.
    static IN_FORCE: Cell<Option<Cutoff>> = const { Cell::new(None) };
}

/// A deadline or a signal's request to finish, whichever comes first, and a grace after that.
#[derive(Clone, Copy, Debug)]
pub struct Cutoff {
    deadline: Option<Instant>,
    grace: Duration,
}

impl Cutoff {
    /// With no grace. Without a deadline, only a signal counts.
    pub fn at(deadline: Option<Instant>) -> Self {
        Self { deadline, grace: Duration::ZERO }
    }

    /// The same, but this much later.
    pub fn with_grace(self, grace: Duration) -> Self {
        Self { grace, ..self }
    }

    /// Whether the grace is over.
    pub fn has_passed(self) -> bool {
        let end = self.deadline.into_iter().chain(interrupt::requested_at()).min();
        end.is_some_and(|end| Instant::now() >= end + self.grace)
    }
}

/// Runs `work`. Once `cutoff` has passed, this thread no longer waits for any child.
pub fn under<T>(cutoff: Option<Cutoff>, work: impl FnOnce() -> T) -> T {
    let outer = IN_FORCE.replace(cutoff);
    let result = work();
    IN_FORCE.set(outer);
    result
}

/// Whether this thread's work is called off.
pub fn has_passed() -> bool {
    IN_FORCE.get().is_some_and(Cutoff::has_passed)
}
