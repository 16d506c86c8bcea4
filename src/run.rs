//! The one driver: parallel, streaming, and in input order.
//!
//! Each worker takes a batch from the input, judges it, and hands in the
//! result. Whoever hands in the oldest batch passes on all that are ready. So
//! reading overlaps judging without a thread of its own, memory is bounded by
//! a window of batches, and nothing observable depends on the thread count.

use std::{
    collections::BTreeMap,
    num::NonZeroUsize,
    sync::{
        Arc, Condvar, Mutex, PoisonError,
        atomic::{AtomicBool, Ordering},
    },
};

use crate::model::{Answer, DetectError, Detector, Error, Sample, lock};

/// A batch ends at this many texts, unless the detector asks otherwise.
const BATCH_TEXTS: usize = 256;
/// Nor does it grow past this many bytes, then.
const BATCH_BYTES: usize = 64 << 10;
/// How many batches per worker may be ahead of the oldest unfinished one.
const WINDOW: usize = 128;
/// How many bytes of text they may hold, beyond one batch per worker.
const WINDOW_BYTES: usize = 64 << 20;

/// Something with texts to judge.
pub(crate) trait Texts: Send {
    fn texts(&self) -> impl Iterator<Item = &str>;
}

impl Texts for Sample {
    fn texts(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&*self.text)
    }
}

impl Texts for &str {
    fn texts(&self) -> impl Iterator<Item = &str> {
        std::iter::once(*self)
    }
}

/// Says how work is spread over threads.
#[derive(Clone, Default)]
pub struct Runner {
    threads: Option<NonZeroUsize>,
    progress: Option<Arc<dyn Fn(u64) + Send + Sync>>,
    stop: Option<Arc<AtomicBool>>,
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

    /// Ends a run with an error once `stop` is set.
    pub(crate) fn until(self, stop: Arc<AtomicBool>) -> Runner {
        Runner { stop: Some(stop), ..self }
    }

    /// Puts each item's texts through each detector, and passes the item to
    /// `sink` with the answers: the first detector's, then the second's.
    pub(crate) fn run<T: Texts>(
        &self,
        detectors: &[&dyn Detector],
        items: impl Iterator<Item = Result<T, Error>> + Send,
        mut sink: impl FnMut(T, Vec<Answer>) -> Result<(), Error> + Send,
    ) -> Result<(), Error> {
        let workers = detectors.iter().map(|d| self.workers(d.concurrency()));
        let batch = detectors.iter().filter_map(|d| d.batch_size()).max();
        let judge = |items: Vec<T>| judge(detectors, items);
        self.drive(
            workers.fold(1, usize::max),
            batch,
            items,
            judge,
            |(item, answers)| {
                let mut errors =
                    answers.iter().filter_map(|a| a.as_ref().err());
                match errors.find(|err| err.is_fatal()) {
                    Some(fatal) => Err(fatal.clone().into()),
                    None => sink(item, answers),
                }
            },
        )
    }

    /// Does some long work on each item by itself, such as a search, with a
    /// target that takes `concurrency` calls at once.
    pub(crate) fn each<T: Texts, U: Send>(
        &self,
        concurrency: Option<usize>,
        items: impl Iterator<Item = Result<T, Error>> + Send,
        work: impl Fn(T) -> Result<U, Error> + Sync,
        mut sink: impl FnMut(U) -> Result<(), Error> + Send,
    ) -> Result<(), Error> {
        let work = |items: Vec<T>| items.into_iter().map(&work).collect();
        self.drive(self.workers(concurrency), Some(0), items, work, |done| {
            sink(done?)
        })
    }

    fn workers(&self, concurrency: Option<usize>) -> usize {
        let threads = || {
            self.threads.or_else(|| std::thread::available_parallelism().ok())
        };
        concurrency.or_else(|| threads().map(usize::from)).unwrap_or(1).max(1)
    }

    /// Works on batches of at least `batch` texts, or of a size of its
    /// choosing.
    fn drive<T: Texts, U: Send>(
        &self,
        workers: usize,
        batch: Option<usize>,
        items: impl Iterator<Item = Result<T, Error>> + Send,
        work: impl Fn(Vec<T>) -> Vec<U> + Sync,
        mut sink: impl FnMut(U) -> Result<(), Error> + Send,
    ) -> Result<(), Error> {
        let deliver = |done: Vec<U>| {
            self.progress.iter().for_each(|report| report(done.len() as u64));
            done.into_iter().try_for_each(&mut sink)
        };
        let items = items.map(|item| match &self.stop {
            Some(stop) if stop.load(Ordering::Relaxed) => {
                Err(DetectError::fatal("interrupted").into())
            }
            _ => item,
        });
        let line = Line::new(items, batch, workers, deliver);
        if workers == 1 {
            line.work(work);
        } else {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(workers);
            let pool = pool.build().map_err(|err| {
                let problem = format!("cannot start {workers} threads: {err}");
                Error::settings(problem, "lower --threads or --concurrency")
            })?;
            pool.broadcast(|_| line.work(&work));
        }
        lock(&line.output).result.take().unwrap_or(Ok(()))
    }
}

/// Returns each item with its answers.
fn judge<T: Texts>(
    detectors: &[&dyn Detector],
    items: Vec<T>,
) -> Vec<(T, Vec<Answer>)> {
    let texts: Vec<&str> = items.iter().flat_map(T::texts).collect();
    let mut answers: Vec<_> =
        detectors.iter().map(|&d| ask(d, &texts).into_iter()).collect();
    let deal = |item: T| {
        let count = item.texts().count();
        let own = answers.iter_mut().flat_map(|all| all.take(count)).collect();
        (item, own)
    };
    items.into_iter().map(deal).collect()
}

/// Returns one answer for each text, asking in the batches that suit the
/// detector.
pub(crate) fn ask(detector: &dyn Detector, texts: &[&str]) -> Vec<Answer> {
    let size = detector.batch_size().unwrap_or(texts.len()).max(1);
    let answer = |batch: &[&str]| {
        let answers = detector.detect_batch(batch);
        if answers.len() == batch.len() {
            return answers;
        }
        let problem = format!(
            "the detector gave {} answers for {} texts",
            answers.len(),
            batch.len()
        );
        vec![Err(DetectError::fatal(problem)); batch.len()]
    };
    texts.chunks(size).flat_map(answer).collect()
}

/// The state that the workers share.
struct Line<I, U, S> {
    input: Mutex<Input<I>>,
    output: Mutex<Output<U, S>>,
    /// Signalled whenever the window moves or the run ends.
    moved: Condvar,
    batch: Option<usize>,
    workers: usize,
}

struct Input<I> {
    /// `None` once it has ended or failed.
    items: Option<I>,
    batches: usize,
    bytes: usize,
}

struct Output<U, S> {
    /// Finished batches that wait for an earlier one, by number.
    ready: BTreeMap<usize, Batch<U>>,
    batches: usize,
    bytes: usize,
    deliver: S,
    /// Set when the run is cut short.
    result: Option<Result<(), Error>>,
}

struct Batch<T> {
    items: Vec<T>,
    bytes: usize,
    /// The input failed after these items.
    error: Option<Error>,
}

impl<T, I, U, S> Line<I, U, S>
where
    T: Texts,
    I: Iterator<Item = Result<T, Error>>,
    S: FnMut(Vec<U>) -> Result<(), Error>,
{
    fn new(
        items: I,
        batch: Option<usize>,
        workers: usize,
        deliver: S,
    ) -> Self {
        let ready = BTreeMap::new();
        let output =
            Output { ready, batches: 0, bytes: 0, deliver, result: None };
        Line {
            input: Mutex::new(Input {
                items: Some(items),
                batches: 0,
                bytes: 0,
            }),
            output: Mutex::new(output),
            moved: Condvar::new(),
            batch,
            workers,
        }
    }

    fn work(&self, judge: impl Fn(Vec<T>) -> Vec<U>) {
        let _guard = StopOnPanic(&self.output, &self.moved);
        while let Some((number, Batch { items, bytes, error })) = self.take() {
            self.hand_in(number, Batch { items: judge(items), bytes, error });
        }
    }

    fn take(&self) -> Option<(usize, Batch<T>)> {
        let input = &mut *lock(&self.input);
        let mut items = input.items.take()?;
        let is_full = |output: &mut Output<U, S>| {
            let ahead = input.batches - output.batches;
            let heavy = input.bytes - output.bytes > WINDOW_BYTES;
            let most = self.workers * if heavy { 1 } else { WINDOW };
            ahead >= most && output.result.is_none()
        };
        let output = self.moved.wait_while(lock(&self.output), is_full);
        if output.unwrap_or_else(PoisonError::into_inner).result.is_some() {
            return None;
        }

        let mut batch = Batch { items: Vec::new(), bytes: 0, error: None };
        let mut texts = 0;
        while let Some(next) = items.next() {
            let Ok(item) = next.map_err(|err| batch.error = Some(err)) else {
                break;
            };
            texts += item.texts().count();
            batch.bytes += item.texts().map(str::len).sum::<usize>();
            batch.items.push(item);
            let wanted =
                self.batch.map_or(batch.bytes >= BATCH_BYTES, |n| texts >= n);
            if wanted || batch.items.len() >= BATCH_TEXTS {
                input.items = Some(items);
                break;
            }
        }
        input.bytes += batch.bytes;
        input.batches += 1;
        Some((input.batches - 1, batch))
    }

    fn hand_in(&self, number: usize, batch: Batch<U>) {
        let output = &mut *lock(&self.output);
        output.ready.insert(number, batch);
        while output.result.is_none()
            && let Some(batch) = output.ready.remove(&output.batches)
        {
            output.batches += 1;
            output.bytes += batch.bytes;
            let failure = (output.deliver)(batch.items).err().or(batch.error);
            output.result = failure.map(Err);
        }
        self.moved.notify_all();
    }
}

/// Keeps the other workers from waiting for a batch that will never come.
struct StopOnPanic<'a, U, S>(&'a Mutex<Output<U, S>>, &'a Condvar);

impl<U, S> Drop for StopOnPanic<'_, U, S> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            lock(self.0).result.get_or_insert(Ok(()));
            self.1.notify_all();
        }
    }
}
