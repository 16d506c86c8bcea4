//! The one driver: parallel, streaming, and in input order.
//!
//! It cuts the input into batches, of which only a window is in memory at once.
//! Nothing observable depends on the thread count.
//!
//! Each run has a rayon pool of its own. The global pool would ignore the
//! limit on threads, and has no threads left after Python's `fork`.

mod judge;
mod memo;
#[cfg(test)]
mod tests;
mod texts;
mod window;

use std::{
    iter::{self, Peekable},
    num::NonZeroUsize,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering},
    },
    thread,
};

use rayon::{ThreadBuilder, ThreadPool, ThreadPoolBuilder, prelude::*};

use self::{
    judge::Judge,
    window::{Delivery, Job},
};
pub(crate) use self::{
    judge::{answers_on, ask, ask_messages, is_seen},
    memo::Memo,
    texts::Texts,
};
use crate::model::{
    Answer, Conversation, DetectError, Detector, Error, lock,
    setting::{CONCURRENCY, THREADS},
};

/// Unless a detector has a batch size, a batch ends at this many items or
/// once it has this many bytes of text. More items would push what they
/// allocate out of the processor's cache.
const BATCH_ITEMS: usize = 128;
const BATCH_BYTES: usize = 64 << 10;
/// Many items may have no text to judge, as failed attacks do not. So that
/// they do not pile up, a batch has at most this many for each text wanted.
const ITEMS_PER_TEXT: usize = 16;

/// Says how work is spread over threads.
#[derive(Clone, Default)]
pub struct Runner {
    threads: Option<NonZeroUsize>,
    progress: Option<Arc<dyn Fn(u64) + Send + Sync>>,
    announce: Option<Arc<dyn Fn(u64) + Send + Sync>>,
    notice: Option<Arc<Notice>>,
    stop: Option<Arc<AtomicBool>>,
    is_serial: bool,
}

impl Runner {
    /// Returns a runner with one thread per core.
    pub fn new() -> Runner {
        Runner::default()
    }

    /// Sets the number of threads; 0 means one per core.
    #[must_use]
    pub fn threads(self, threads: usize) -> Runner {
        Runner { threads: NonZeroUsize::new(threads), ..self }
    }

    /// Calls `report` with the number of items that have just been finished.
    #[must_use]
    pub fn progress(
        self,
        report: impl Fn(u64) + Send + Sync + 'static,
    ) -> Runner {
        Runner { progress: Some(Arc::new(report)), ..self }
    }

    /// Calls `report` with the number of items, if that is known beforehand.
    pub(crate) fn on_total(
        self,
        report: impl Fn(u64) + Send + Sync + 'static,
    ) -> Runner {
        Runner { announce: Some(Arc::new(report)), ..self }
    }

    pub(crate) fn announce_total(&self, items: usize) {
        if let Some(report) = &self.announce {
            report(items as u64);
        }
    }

    /// Calls `report` with what a user should know before the work starts.
    pub(crate) fn on_notice(
        self,
        report: impl Fn(&str) + Send + Sync + 'static,
    ) -> Runner {
        Runner { notice: Some(Arc::new(report)), ..self }
    }

    pub(crate) fn notify(&self, notice: &str) {
        if let Some(report) = &self.notice {
            report(notice);
        }
    }

    /// Counts items as finished.
    pub(crate) fn advance(&self, items: usize) {
        if let Some(report) = &self.progress {
            report(items as u64);
        }
    }

    /// Ends a run with an error once `stop` is set.
    pub(crate) fn until(self, stop: Arc<AtomicBool>) -> Runner {
        Runner { stop: Some(stop), ..self }
    }

    /// Does all the work on the caller's thread, whatever a detector's
    /// concurrency.
    pub(crate) fn serial(self) -> Runner {
        Runner { is_serial: true, ..self }
    }

    pub(crate) fn is_serial(&self) -> bool {
        self.is_serial
    }

    /// Puts each item's texts through each detector, and passes the item to
    /// `sink` with the answers: the first detector's, then the second's.
    pub(crate) fn run<T: Texts>(
        &self,
        detectors: &[&dyn Detector],
        items: impl Iterator<Item = Result<T, Error>> + Send,
        mut sink: impl FnMut(T, Vec<Answer>) -> Result<(), Error> + Send,
    ) -> Result<(), Error> {
        let sink = |item, answers, ()| sink(item, answers);
        self.run_and(detectors, items, |_| (), sink)
    }

    /// As [`Runner::run`], and the workers also `prepare` something of each
    /// item, which would hold up the sink.
    pub(crate) fn run_and<T: Texts, P: Send>(
        &self,
        detectors: &[&dyn Detector],
        mut items: impl Iterator<Item = Result<T, Error>> + Send,
        prepare: impl Fn(&T) -> P + Sync,
        mut sink: impl FnMut(T, Vec<Answer>, P) -> Result<(), Error> + Send,
    ) -> Result<(), Error> {
        let workers = detectors
            .iter()
            .map(|detector| self.workers(detector.concurrency()))
            .fold(1, usize::max);
        let batch_size = detectors
            .iter()
            .filter_map(|detector| detector.batch_size())
            .max();
        let size = batch_size.map_or(BatchSize::Any, BatchSize::Texts);
        let judges: Vec<Judge> =
            detectors.iter().map(|&detector| Judge::new(detector)).collect();
        let mut deliver = |(item, answers, prepared): (T, Vec<Answer>, P)| {
            if item
                .conversation()
                .is_some_and(Conversation::has_nothing_to_judge)
            {
                return Err(judge::nothing_to_judge());
            }
            for answer in &answers {
                if let Err(err) = answer
                    && err.is_fatal()
                {
                    return Err(err.clone().into());
                }
            }
            sink(item, answers, prepared)
        };
        self.drive(
            workers,
            size,
            &mut items,
            &|batch| judge::with_answers(&judges, batch, &prepare),
            &mut deliver,
        )
    }

    /// Does some long work on each item by itself, such as a search, with a
    /// target that takes `concurrency` calls at once.
    pub(crate) fn each<T: Texts, U: Send>(
        &self,
        concurrency: Option<usize>,
        mut items: impl Iterator<Item = Result<T, Error>> + Send,
        work: impl Fn(T) -> Result<U, Error> + Sync,
        mut sink: impl FnMut(U) -> Result<(), Error> + Send,
    ) -> Result<(), Error> {
        self.drive(
            self.workers(concurrency),
            BatchSize::OneItem,
            &mut items,
            &|batch| batch.into_iter().map(&work).collect(),
            &mut |done| sink(done?),
        )
    }

    /// Returns the result of some work on each number below `count`.
    pub(crate) fn map<U: Send>(
        &self,
        count: usize,
        work: impl Fn(usize) -> U + Send + Sync,
    ) -> Result<Vec<U>, Error> {
        match self.workers(None).min(count) {
            0 | 1 => Ok((0..count).map(work).collect()),
            threads => with_pool(threads, |pool| {
                pool.install(|| (0..count).into_par_iter().map(work).collect())
            }),
        }
    }

    /// Returns how many calls may be under way at once to a target that asks
    /// for `concurrency`.
    pub(crate) fn workers(&self, concurrency: Option<usize>) -> usize {
        if self.is_serial {
            return 1;
        }
        if let Some(concurrency) = concurrency {
            return concurrency.max(1);
        }
        let threads =
            self.threads.or_else(|| thread::available_parallelism().ok());
        threads.map_or(1, usize::from)
    }

    /// Takes trait objects, so that it is compiled once for each type of item
    /// and not for each caller.
    fn drive<T: Texts, U: Send>(
        &self,
        workers: usize,
        size: BatchSize,
        items: &mut Items<T>,
        work: &Work<T, U>,
        sink: &mut Sink<U>,
    ) -> Result<(), Error> {
        let sink = &Mutex::new(sink);
        let deliver = move |done: Vec<U>, error: Option<Error>| {
            self.advance(done.len());
            done.into_iter().try_for_each(&mut **lock(sink))?;
            error.map_or(Ok(()), Err)
        };
        let mut items = items.fuse().peekable();
        let mut has_failed = false;
        let mut jobs = iter::from_fn(|| {
            if has_failed {
                return None;
            }
            let Batch { items, bytes, error } = self.fill(&mut items, size)?;
            has_failed = error.is_some();
            let job: Job = Box::new(move || -> Delivery {
                let done = work(items);
                Box::new(move || deliver(done, error))
            });
            Some((job, bytes))
        });
        run_jobs(workers, &mut jobs)
    }

    /// Returns the next batch, unless the input has ended.
    fn fill<T: Texts>(
        &self,
        items: &mut Peekable<impl Iterator<Item = Result<T, Error>>>,
        size: BatchSize,
    ) -> Option<Batch<T>> {
        items.peek()?;
        let room =
            if matches!(size, BatchSize::Any) { BATCH_ITEMS } else { 0 };
        let mut batch =
            Batch { items: Vec::with_capacity(room), bytes: 0, error: None };
        let mut texts = 0;
        while batch.error.is_none() && !size.is_reached(&batch, texts) {
            if let BatchSize::Texts(most) = size
                && let Some(Ok(item)) = items.peek()
                && texts + item.answer_count() > most
                && !batch.items.is_empty()
            {
                break;
            }
            match items.next() {
                None => break,
                Some(_) if self.is_stopped() => {
                    batch.error = Some(DetectError::stop("interrupted").into())
                }
                Some(Err(err)) => batch.error = Some(err),
                Some(Ok(item)) => {
                    texts += item.answer_count();
                    batch.bytes += item.bytes();
                    batch.items.push(item);
                }
            }
        }
        Some(batch)
    }

    pub(crate) fn is_stopped(&self) -> bool {
        self.stop.as_ref().is_some_and(|stop| stop.load(Ordering::Relaxed))
    }
}

/// Is apart from [`Runner::drive`], so that it is compiled only once.
fn run_jobs(workers: usize, jobs: &mut window::Jobs) -> Result<(), Error> {
    // Only a second batch repays a thread.
    let first = Vec::from_iter(jobs.take(workers.min(2)));
    let is_alone = first.len() < 2;
    let mut jobs = first.into_iter().chain(jobs);
    if is_alone {
        return window::in_order(None, &mut jobs);
    }
    with_pool(workers - 1, |helpers| {
        window::in_order(Some(helpers), &mut jobs)
    })?
}

struct Batch<T> {
    items: Vec<T>,
    bytes: usize,
    /// The input failed after these items.
    error: Option<Error>,
}

type Work<'a, T, U> = dyn Fn(Vec<T>) -> Vec<U> + Sync + 'a;
type Notice = dyn Fn(&str) + Send + Sync;
type Items<'a, T> = dyn Iterator<Item = Result<T, Error>> + Send + 'a;
type Sink<'a, U> = dyn FnMut(U) -> Result<(), Error> + Send + 'a;

#[derive(Clone, Copy)]
enum BatchSize {
    /// Whatever suits a fast detector.
    Any,
    /// As many items as fit in this many texts, and at least one.
    Texts(usize),
    OneItem,
}

impl BatchSize {
    fn is_reached<T>(self, batch: &Batch<T>, texts: usize) -> bool {
        let items = batch.items.len();
        let is_whole = match self {
            BatchSize::Any => {
                batch.bytes >= BATCH_BYTES || items >= BATCH_ITEMS
            }
            BatchSize::Texts(most) => {
                texts >= most || items >= most.saturating_mul(ITEMS_PER_TEXT)
            }
            BatchSize::OneItem => true,
        };
        is_whole && items > 0
    }
}

/// Lends a pool, whose threads have ended when this returns.
fn with_pool<R>(
    threads: usize,
    work: impl FnOnce(&ThreadPool) -> R,
) -> Result<R, Error> {
    let pool = ThreadPoolBuilder::new().num_threads(threads);
    pool.build_scoped(ThreadBuilder::run, work).map_err(|err| {
        Error::settings(
            format_args!("cannot start {threads} more threads: {err}"),
            format_args!("lower {THREADS} or {CONCURRENCY}"),
        )
    })
}
