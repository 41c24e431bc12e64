//! Divides an audit's positions among threads in long runs, since neighbours read the same history.

use std::ops::Range;
use std::sync::{Mutex, MutexGuard};

/// A shorter run is finished sooner than another thread could read the history below it.
const WORTH_SPLITTING: usize = 48;

/// The positions that each thread has still to do.
pub struct Shares(Mutex<Vec<Range<usize>>>);

impl Shares {
    pub fn new(positions: usize, threads: usize) -> Self {
        let mut runs = vec![0..0; threads];
        runs[0] = 0..positions;
        Self(Mutex::new(runs))
    }

    /// Where the thread's run starts. One that has none takes half of the longest.
    pub fn find_run(&self, thread: usize) -> Option<usize> {
        let mut runs = self.runs();
        if runs[thread].is_empty() {
            let long = runs.iter_mut().filter(|run| run.len() >= WORTH_SPLITTING);
            let longest = long.max_by_key(|run| run.len())?;
            let middle = longest.start.midpoint(longest.end);
            runs[thread] = middle..std::mem::replace(&mut longest.end, middle);
        }
        Some(runs[thread].start)
    }

    pub fn next(&self, thread: usize) -> Option<usize> {
        self.runs()[thread].next()
    }

    fn runs(&self) -> MutexGuard<'_, Vec<Range<usize>>> {
        self.0.lock().expect("nothing panics while it holds the lock")
    }
}
