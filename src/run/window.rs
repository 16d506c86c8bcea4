//! Works on batches in parallel, and passes the results on in order.
//!
//! Each worker reads a batch, works on it, and then passes on whatever is
//! ready, unless another is doing so. No thread is kept for reading or for the
//! sink, so two workers keep just two cores busy, and a batch mostly stays in
//! the cache of one.
//!
//! The workers are a broadcast, and not a task for each batch. A thread that
//! waits within rayon, as it does if a detector uses rayon too, steals tasks.
//! A stolen batch could then wait for a lock that its own thread holds.

use std::sync::{
    Mutex, OnceLock,
    atomic::{AtomicUsize, Ordering::SeqCst},
    mpsc::{self, Receiver, Sender, SyncSender, TryRecvError},
};

use rayon::ThreadPool;

use crate::model::{DetectError, Error};

/// How many batches per worker may have been read and not yet passed on.
pub const WINDOW: usize = 128;
/// How many bytes of text they may hold, beyond one batch per worker.
pub const WINDOW_BYTES: usize = 64 << 20;

/// Works on a batch, and returns what is left to do in order.
pub type Job<'a> = Box<dyn FnOnce() -> Delivery<'a> + Send + 'a>;
/// Gives the result of a batch to the sink.
pub type Delivery<'a> = Box<dyn FnOnce() -> Result<(), Error> + Send + 'a>;
/// Each job comes with the bytes of text in its batch.
pub type Jobs<'i, 'a> = dyn Iterator<Item = (Job<'a>, usize)> + Send + 'i;
type Done<'a> = (Delivery<'a>, usize);
/// Where the result of one batch arrives.
type Ticket<'a> = Receiver<Done<'a>>;

/// Works on the caller's thread, and on each of the helpers'.
pub fn in_order(
    helpers: Option<&ThreadPool>,
    input: &mut Jobs,
) -> Result<(), Error> {
    let (tickets, queue) = mpsc::channel();
    let window = Window {
        workers: 1 + helpers.map_or(0, ThreadPool::current_num_threads),
        input: Mutex::new(input),
        tickets,
        output: Mutex::new(Output { oldest: None, queue }),
        batches: AtomicUsize::new(0),
        bytes: AtomicUsize::new(0),
        failure: OnceLock::new(),
    };
    match helpers {
        Some(helpers) => helpers.in_place_scope(|scope| {
            scope.spawn_broadcast(|_, _| window.work());
            window.work();
        }),
        None => window.work(),
    }
    // A batch may have ended just as another worker let go of the output.
    window.pass_on_if_free();
    window.failure.into_inner().map_or(Ok(()), Err)
}

/// The batches between the input and the sink.
struct Window<'i, 'a> {
    workers: usize,
    input: Mutex<&'i mut Jobs<'i, 'a>>,
    /// Gets a ticket for each batch as it is read, which gives the order.
    tickets: Sender<Ticket<'a>>,
    output: Mutex<Output<'a>>,
    batches: AtomicUsize,
    bytes: AtomicUsize,
    failure: OnceLock<Error>,
}

struct Output<'a> {
    /// A ticket that has left the queue, and whose batch was not ready.
    oldest: Option<Ticket<'a>>,
    queue: Receiver<Ticket<'a>>,
}

impl<'a> Window<'_, 'a> {
    fn work(&self) {
        while let Some((job, bytes, done)) = self.take() {
            _ = done.send((job(), bytes));
            self.pass_on_if_free();
        }
    }

    /// Returns the next batch once there is room for it, and where to send
    /// its result. After an error or a panic there is none.
    fn take(&self) -> Option<(Job<'a>, usize, SyncSender<Done<'a>>)> {
        let mut input = self.input.lock().ok()?;
        if self.is_full() {
            self.pass_on(&mut *self.output.lock().ok()?);
        }
        if self.has_failed() {
            return None;
        }
        // The run may fail while this reads, and work may cost money.
        let (job, bytes) = input.next().filter(|_| !self.has_failed())?;
        self.batches.fetch_add(1, SeqCst);
        self.bytes.fetch_add(bytes, SeqCst);
        let (done, ticket) = mpsc::sync_channel(1);
        self.tickets.send(ticket).ok()?;
        Some((job, bytes, done))
    }

    fn pass_on_if_free(&self) {
        if let Ok(mut output) = self.output.try_lock() {
            self.pass_on(&mut output);
        }
    }

    /// Gives the sink the oldest batches, as far as they are ready. While the
    /// window is full, it waits for them.
    fn pass_on(&self, output: &mut Output) {
        while !self.has_failed()
            && let Some(ticket) =
                output.oldest.take().or_else(|| output.queue.try_recv().ok())
        {
            let result = if self.is_full() {
                ticket.recv().map_err(TryRecvError::from)
            } else {
                ticket.try_recv()
            };
            match result {
                Ok((deliver, bytes)) => {
                    if let Err(err) = deliver() {
                        return self.fail(err);
                    }
                    self.batches.fetch_sub(1, SeqCst);
                    self.bytes.fetch_sub(bytes, SeqCst);
                }
                Err(TryRecvError::Empty) => {
                    output.oldest = Some(ticket);
                    return;
                }
                // This only ends the workers. The caller gets the panic.
                Err(TryRecvError::Disconnected) => {
                    self.fail(DetectError::stop("a worker panicked").into());
                }
            }
        }
    }

    fn is_full(&self) -> bool {
        let is_heavy = self.bytes.load(SeqCst) > WINDOW_BYTES;
        let most = self.workers * if is_heavy { 1 } else { WINDOW };
        self.batches.load(SeqCst) >= most
    }

    fn fail(&self, err: Error) {
        _ = self.failure.set(err);
    }

    fn has_failed(&self) -> bool {
        self.failure.get().is_some() || self.output.is_poisoned()
    }
}
