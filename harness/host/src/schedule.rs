//! Shares numbered work among threads, and hands on the results in order.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Mutex, mpsc};
use std::time::{Duration, Instant};

use mergeproof_core::Result;

use crate::interrupt::lock;

const FIRST_BATCH: usize = 8;
const LARGEST_BATCH: usize = 256;
/// Long enough to pay for a repository and a Git process, short enough to show progress.
const BATCH_TIME: Duration = Duration::from_millis(600);
/// Tree walks recurse, here and in embedded engines.
const STACK_BYTES: usize = 16 << 20;

/// How much a thread takes at a time.
#[derive(Clone, Copy)]
pub enum Batching {
    /// As much as it does in a moment.
    Timed,
    /// For items that are each a long job.
    Singly,
    /// Long runs of at least this many, for work that shares its reading with its neighbours.
    Runs(usize),
}

/// One job for each core.
pub fn default_jobs() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// Calls `work` on ranges that cover `0..total`, and `sink` on its results in their order, until
/// either fails.
pub fn in_order<T: Send>(
    total: usize,
    jobs: usize,
    batching: Batching,
    work: impl Fn(Range<usize>) -> Result<T> + Sync,
    sink: impl FnMut(T) -> Result<()>,
) -> Result<()> {
    in_order_per_thread(total, jobs, batching, |batches| batches.each(&work), sink)
}

/// One thread's share of the work.
pub struct Batches<'a, T> {
    unclaimed: &'a Mutex<Range<usize>>,
    jobs: usize,
    batching: Batching,
    results: mpsc::SyncSender<(Range<usize>, Result<T>)>,
}

impl<T> Batches<'_, T> {
    /// Calls `work` for as long as there is any.
    pub fn each(self, mut work: impl FnMut(Range<usize>) -> Result<T>) {
        let mut pace = Pace::default();
        while let Some(range) = self.claim(&pace) {
            let started = Instant::now();
            let result = work(range.clone());
            pace.record(range.len(), started.elapsed());
            if self.results.send((range, result)).is_err() {
                break;
            }
        }
    }

    fn claim(&self, pace: &Pace) -> Option<Range<usize>> {
        let (least, most) = match self.batching {
            Batching::Timed => (FIRST_BATCH / 2, pace.size().min(LARGEST_BATCH)),
            Batching::Singly => (1, 1),
            Batching::Runs(least) => (least, usize::MAX),
        };
        let mut rest = lock(self.unclaimed);
        // Smaller towards the end, so that the threads finish together.
        let size = rest.len().div_ceil(self.jobs + 1).clamp(least, most).min(rest.len());
        rest.start += size;
        (size > 0).then(|| rest.start - size..rest.start)
    }
}

/// As [`in_order`], for work with a state of its own: `thread` runs once on each thread.
pub fn in_order_per_thread<T: Send>(
    total: usize,
    jobs: usize,
    batching: Batching,
    thread: impl Fn(Batches<T>) + Sync,
    mut sink: impl FnMut(T) -> Result<()>,
) -> Result<()> {
    let (unclaimed, thread) = (&Mutex::new(0..total), &thread);
    std::thread::scope(|scope| {
        let (sender, receiver) = mpsc::sync_channel(jobs);
        for _ in 0..jobs.min(total) {
            let batches = Batches { unclaimed, jobs, batching, results: sender.clone() };
            let worker = move || thread(batches);
            let spawned =
                std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, worker);
            spawned.map_err(|error| {
                mergeproof_core::Error::Refused(format!("cannot start {jobs} jobs: {error}"))
            })?;
        }
        drop(sender);
        let (mut early, mut next) = (BTreeMap::new(), 0);
        for (range, result) in receiver {
            early.insert(range.start, (range.end, result));
            while let Some((end, result)) = early.remove(&next) {
                next = end;
                sink(result?)?;
            }
        }
        Ok(())
    })
}

/// How long one item takes on one thread.
#[derive(Default)]
struct Pace(Option<Duration>);

impl Pace {
    /// Slow to forget, so that a stretch of unsupported cases earns a slow engine no huge batch.
    fn record(&mut self, items: usize, took: Duration) {
        self.0 = Some((took / items as u32).max(self.0.unwrap_or_default().mul_f64(0.8)));
    }

    fn size(&self) -> usize {
        let fitting = self.0.map_or(0, |each| BATCH_TIME.div_duration_f64(each) as usize);
        // In a real history the first merge of a batch pays for reading what the others share.
        fitting.max(FIRST_BATCH)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_item_arrives_once_and_in_order() {
        for (total, jobs) in [(0, 2), (1, 4), (1000, 1), (1000, 7)] {
            let mut seen = Vec::new();
            let collect = |range| {
                seen.extend(range);
                Ok(())
            };
            in_order(total, jobs, Batching::Timed, Ok, collect).unwrap();
            assert_eq!(seen, (0..total).collect::<Vec<_>>());
        }
    }
}
