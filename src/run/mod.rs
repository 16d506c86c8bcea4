//! The one driver: parallel, streaming, and in input order.
//!
//! Each worker takes a batch from the input, judges it, and hands in the
//! result. Whoever hands in the oldest batch passes on all that are ready. So
//! reading overlaps judging without a thread of its own, memory is bounded by
//! a window of batches, and nothing observable depends on the thread count.

mod judge;
mod memo;
#[cfg(test)]
mod tests;
mod texts;

use std::{
    collections::BTreeMap,
    io,
    num::NonZeroUsize,
    panic,
    sync::{
        Arc, Condvar, Mutex, PoisonError,
        atomic::{AtomicBool, Ordering},
    },
    thread,
};

use self::judge::Judge;
pub(crate) use self::{
    judge::{answers_on, ask, ask_messages, is_seen},
    texts::Texts,
};
use crate::model::{Answer, Conversation, DetectError, Detector, Error, lock};

/// Unless a detector has a batch size, a batch ends at this many items or
/// once it has this many bytes of text.
const BATCH_ITEMS: usize = 256;
const BATCH_BYTES: usize = 64 << 10;
/// Many items may have no text to judge, as failed attacks do not. So that
/// they do not pile up, a batch has at most this many for each text wanted.
const ITEMS_PER_TEXT: usize = 16;
/// How many batches per worker may be ahead of the oldest unfinished one.
const WINDOW: usize = 128;
/// How many bytes of text they may hold, beyond one batch per worker.
const WINDOW_BYTES: usize = 64 << 20;

/// Says how work is spread over threads.
#[derive(Clone, Default)]
pub struct Runner {
    threads: Option<NonZeroUsize>,
    progress: Option<Arc<dyn Fn(u64) + Send + Sync>>,
    announce: Option<Arc<dyn Fn(u64) + Send + Sync>>,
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
        mut items: impl Iterator<Item = Result<T, Error>> + Send,
        mut sink: impl FnMut(T, Vec<Answer>) -> Result<(), Error> + Send,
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
        let mut deliver = |(item, answers): (T, Vec<Answer>)| {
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
            sink(item, answers)
        };
        self.drive(
            workers,
            size,
            &mut items,
            &|batch| judge::with_answers(&judges, batch),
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
        let input = Input {
            items,
            has_ended: false,
            left_over: None,
            batches: 0,
            bytes: 0,
        };
        let output = Output {
            ready: BTreeMap::new(),
            batches: 0,
            bytes: 0,
            sink: Some(sink),
            result: None,
        };
        let queue = Queue {
            runner: self,
            input: Mutex::new(input),
            output: Mutex::new(output),
            moved: Condvar::new(),
            size,
            workers,
        };
        queue.run(work);
        lock(&queue.output).result.take().unwrap_or(Ok(()))
    }

    pub(crate) fn is_stopped(&self) -> bool {
        self.stop.as_ref().is_some_and(|stop| stop.load(Ordering::Relaxed))
    }
}

type Items<'a, T> = dyn Iterator<Item = Result<T, Error>> + Send + 'a;
type Work<'a, T, U> = dyn Fn(Vec<T>) -> Vec<U> + Sync + 'a;
type Sink<'a, U> = dyn FnMut(U) -> Result<(), Error> + Send + 'a;

#[derive(Clone, Copy)]
enum BatchSize {
    /// Whatever suits a fast detector.
    Any,
    /// As many items as fit in this many texts, and at least one.
    Texts(usize),
    OneItem,
}

/// The state that the workers share.
struct Queue<'a, T, U> {
    runner: &'a Runner,
    input: Mutex<Input<'a, T>>,
    output: Mutex<Output<'a, U>>,
    /// Signalled whenever the window moves or the run ends.
    moved: Condvar,
    size: BatchSize,
    workers: usize,
}

struct Input<'a, T> {
    items: &'a mut Items<'a, T>,
    has_ended: bool,
    /// An item that did not fit in the last batch.
    left_over: Option<T>,
    /// How much has been taken.
    batches: usize,
    bytes: usize,
}

struct Output<'a, U> {
    /// Finished batches that wait for an earlier one, by number.
    ready: BTreeMap<usize, Batch<U>>,
    /// How much has been passed on.
    batches: usize,
    bytes: usize,
    /// `None` while a worker passes batches on, which it does without the lock.
    sink: Option<&'a mut Sink<'a, U>>,
    /// Set when the run is cut short.
    result: Option<Result<(), Error>>,
}

struct Batch<T> {
    items: Vec<T>,
    bytes: usize,
    /// The input failed after these items.
    error: Option<Error>,
}

impl<T: Texts, U: Send> Queue<'_, T, U> {
    /// Works on the caller's thread, and on others unless one batch is all.
    fn run(&self, judge: &Work<T, U>) {
        let first = self.take();
        let helpers =
            if lock(&self.input).has_ended { 0 } else { self.workers - 1 };
        thread::scope(|scope| {
            let start = |_| {
                thread::Builder::new()
                    .spawn_scoped(scope, || self.work(self.take(), judge))
            };
            let helpers =
                (0..helpers).map(start).collect::<Result<Vec<_>, _>>();
            let helpers = match helpers {
                Ok(helpers) => helpers,
                Err(err) => return self.give_up(&err),
            };
            self.work(first, judge);
            for helper in helpers {
                helper
                    .join()
                    .unwrap_or_else(|cause| panic::resume_unwind(cause));
            }
        });
    }

    fn give_up(&self, err: &io::Error) {
        lock(&self.output).result = Some(Err(Error::settings(
            format_args!("cannot start {} threads: {err}", self.workers),
            "lower --threads or --concurrency",
        )));
        self.moved.notify_all();
    }

    fn work(&self, mut next: Option<(usize, Batch<T>)>, judge: &Work<T, U>) {
        let _guard = StopOnPanic { output: &self.output, moved: &self.moved };
        while let Some((number, Batch { items, bytes, error })) = next {
            self.hand_in(number, Batch { items: judge(items), bytes, error });
            next = self.take();
        }
    }

    /// Waits for room in the window, and returns the next batch's number and
    /// items, unless the run is over.
    fn take(&self) -> Option<(usize, Batch<T>)> {
        let input = &mut *lock(&self.input);
        if input.has_ended {
            return None;
        }
        let is_full = |output: &mut Output<U>| {
            let ahead = input.batches - output.batches;
            let is_heavy = input.bytes - output.bytes > WINDOW_BYTES;
            let most = self.workers * if is_heavy { 1 } else { WINDOW };
            ahead >= most && output.result.is_none()
        };
        let output = self.moved.wait_while(lock(&self.output), is_full);
        if output.unwrap_or_else(PoisonError::into_inner).result.is_some() {
            return None;
        }

        let batch = self.fill(input);
        input.bytes += batch.bytes;
        input.batches += 1;
        Some((input.batches - 1, batch))
    }

    fn fill(&self, input: &mut Input<T>) -> Batch<T> {
        let room =
            if matches!(self.size, BatchSize::Any) { BATCH_ITEMS } else { 0 };
        let mut batch =
            Batch { items: Vec::with_capacity(room), bytes: 0, error: None };
        let mut texts = 0;
        // Should the input panic, no other worker will read from it.
        input.has_ended = true;
        loop {
            let item = match input
                .left_over
                .take()
                .map(Ok)
                .or_else(|| input.items.next())
            {
                None => return batch,
                Some(_) if self.runner.is_stopped() => {
                    batch.error =
                        Some(DetectError::stop("interrupted").into());
                    return batch;
                }
                Some(Err(err)) => {
                    batch.error = Some(err);
                    return batch;
                }
                Some(Ok(item)) => item,
            };
            texts += item.answer_count();
            if let BatchSize::Texts(most) = self.size
                && texts > most
                && !batch.items.is_empty()
            {
                input.left_over = Some(item);
                break;
            }
            batch.bytes += item.bytes();
            batch.items.push(item);
            let is_whole = match self.size {
                BatchSize::Any => {
                    batch.bytes >= BATCH_BYTES
                        || batch.items.len() >= BATCH_ITEMS
                }
                BatchSize::Texts(most) => {
                    texts >= most
                        || batch.items.len()
                            >= most.saturating_mul(ITEMS_PER_TEXT)
                }
                BatchSize::OneItem => true,
            };
            if is_whole {
                break;
            }
        }
        input.has_ended = false;
        batch
    }

    fn hand_in(&self, number: usize, batch: Batch<U>) {
        let mut output = lock(&self.output);
        output.ready.insert(number, batch);
        // Whoever has the sink will find this batch too.
        let Some(sink) = output.sink.take() else { return };
        while let Some(Batch { items, bytes, error }) = output.next_ready() {
            drop(output);
            self.runner.advance(items.len());
            let delivered = items.into_iter().try_for_each(&mut *sink);
            output = lock(&self.output);
            output.batches += 1;
            output.bytes += bytes;
            if let Some(err) = delivered.err().or(error) {
                output.result = Some(Err(err));
            }
            self.moved.notify_all();
        }
        output.sink = Some(sink);
    }
}

impl<U> Output<'_, U> {
    fn next_ready(&mut self) -> Option<Batch<U>> {
        self.ready.remove(&self.batches).filter(|_| self.result.is_none())
    }
}

/// Keeps the other workers from waiting for a batch that will never come.
struct StopOnPanic<'a, 'b, U> {
    output: &'a Mutex<Output<'b, U>>,
    moved: &'a Condvar,
}

impl<U> Drop for StopOnPanic<'_, '_, U> {
    fn drop(&mut self) {
        if thread::panicking() {
            lock(self.output).result.get_or_insert(Ok(()));
            self.moved.notify_all();
        }
    }
}
