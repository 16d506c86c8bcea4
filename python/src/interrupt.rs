//! Lets an exception, such as that of Ctrl-C, end work that runs without the GIL.

use std::{
    sync::{
        Arc, Mutex, PoisonError,
        atomic::{AtomicBool, Ordering},
        mpsc::{self, RecvTimeoutError},
    },
    thread,
    time::Duration,
};

use pyo3::prelude::*;

/// How often the waiting thread looks for Ctrl-C.
const POLL: Duration = Duration::from_millis(20);

/// The exception that ends a call.
#[derive(Default)]
pub struct Interrupt {
    pub stop: Arc<AtomicBool>,
    raised: Mutex<Option<PyErr>>,
}

impl Interrupt {
    pub fn set(&self, err: PyErr) {
        self.stop.store(true, Ordering::Relaxed);
        self.raised
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .get_or_insert(err);
    }

    pub fn is_set(&self) -> bool {
        self.stop.load(Ordering::Relaxed)
    }

    pub fn take(&self) -> Option<PyErr> {
        self.raised.lock().unwrap_or_else(PoisonError::into_inner).take()
    }

    /// Does work on another thread, while this one watches for signals.
    pub fn watch<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        let (alive, ended) = mpsc::channel::<()>();
        thread::scope(|scope| {
            let worker = scope.spawn(move || {
                let _alive = alive;
                work()
            });
            while ended.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
                if let Err(err) = Python::attach(|py| py.check_signals()) {
                    self.set(err);
                }
            }
            worker
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }
}
