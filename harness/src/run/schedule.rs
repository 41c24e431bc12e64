//! Shares numbered work among threads, in batches sized by how long they take.

use std::collections::BTreeMap;
use std::ops::{ControlFlow, Range};
use std::sync::{Mutex, mpsc};
use std::time::{Duration, Instant};

use crate::Result;
use crate::sys::interrupt::lock;

const FIRST_BATCH: usize = 8;
const LARGEST_BATCH: usize = 256;
/// Long enough to pay for a repository and a Git process, short enough to show progress.
const BATCH_TIME: Duration = Duration::from_millis(600);
/// Tree walks recurse, here and in embedded engines.
const STACK_BYTES: usize = 16 << 20;

/// Calls `work` on ranges that cover `0..total`, and `sink` on its results in their order, until
/// either fails or `sink` breaks.
pub fn in_batches<T: Send>(
    total: usize,
    jobs: usize,
    work: impl Fn(Range<usize>) -> Result<T> + Sync,
    sink: impl FnMut(T) -> Result<ControlFlow<()>>,
) -> Result<()> {
    share(total, jobs, LARGEST_BATCH, work, sink)
}

/// For items that are each a long job. `sink` gets each with its result, in their order.
pub fn each_in_parallel<I: Sync, T: Send>(
    items: &[I],
    jobs: usize,
    work: impl Fn(&I) -> Result<T> + Sync,
    mut sink: impl FnMut(&I, T) -> Result<()>,
) -> Result<()> {
    let work = |range: Range<usize>| Ok((&items[range.start], work(&items[range.start])?));
    share(items.len(), jobs, 1, work, |(item, result)| {
        sink(item, result).map(ControlFlow::Continue)
    })
}

fn share<T: Send>(
    total: usize,
    jobs: usize,
    largest: usize,
    work: impl Fn(Range<usize>) -> Result<T> + Sync,
    mut sink: impl FnMut(T) -> Result<ControlFlow<()>>,
) -> Result<()> {
    let unclaimed = Mutex::new(0..total);
    let claim = |size: usize| {
        let mut rest = lock(&unclaimed);
        // Smaller towards the end, so that the threads finish together.
        let size = size.min(rest.len().div_ceil(jobs + 1).max(FIRST_BATCH / 2)).min(rest.len());
        rest.start += size;
        (size > 0).then(|| rest.start - size..rest.start)
    };
    std::thread::scope(|scope| {
        let (sender, receiver) = mpsc::sync_channel(jobs);
        for _ in 0..jobs.min(total) {
            let (sender, claim, work) = (sender.clone(), &claim, &work);
            let worker = move || {
                let mut pace = Pace::default();
                while let Some(range) = claim(pace.size().min(largest)) {
                    let started = Instant::now();
                    let result = work(range.clone());
                    pace.record(range.len(), started.elapsed());
                    if sender.send((range, result)).is_err() {
                        break;
                    }
                }
            };
            let spawned =
                std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, worker);
            spawned.map_err(|error| {
                crate::Error::Refused(format!("cannot start {jobs} jobs: {error}"))
            })?;
        }
        drop(sender);
        let (mut early, mut next) = (BTreeMap::new(), 0);
        for (range, result) in receiver {
            early.insert(range.start, (range.end, result));
            while let Some((end, result)) = early.remove(&next) {
                next = end;
                if sink(result?)?.is_break() {
                    return Ok(());
                }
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
                Ok(ControlFlow::Continue(()))
            };
            in_batches(total, jobs, Ok, collect).unwrap();
            assert_eq!(seen, (0..total).collect::<Vec<_>>());
        }
    }
}
