//! Limits on how many calls are under way, and on how often they start.

use std::{
    sync::{Condvar, Mutex, PoisonError},
    thread,
    time::{Duration, Instant},
};

use crate::run::lock;

/// Lets at most so many callers through at once.
pub struct Slots {
    free: Mutex<usize>,
    freed: Condvar,
}

pub struct Slot<'a>(&'a Slots);

impl Slots {
    pub fn new(count: usize) -> Slots {
        Slots { free: Mutex::new(count), freed: Condvar::new() }
    }

    pub fn take(&self) -> Slot<'_> {
        let free = self.freed.wait_while(lock(&self.free), |free| *free == 0);
        *free.unwrap_or_else(PoisonError::into_inner) -= 1;
        Slot(self)
    }
}

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        *lock(&self.0.free) += 1;
        self.0.freed.notify_one();
    }
}

/// Spaces out the starts of calls, across all threads.
pub struct Pace {
    gap: Duration,
    next: Mutex<Instant>,
}

impl Pace {
    pub fn new(gap: Duration) -> Pace {
        Pace { gap, next: Mutex::new(Instant::now()) }
    }

    /// Waits for the caller's turn.
    pub fn wait(&self) {
        loop {
            let (mut next, now) = (lock(&self.next), Instant::now());
            let wait = next.saturating_duration_since(now);
            if wait.is_zero() {
                *next = now + self.gap;
                return;
            }
            drop(next);
            thread::sleep(wait);
        }
    }

    /// Holds every caller back, because the server has asked for that.
    pub fn pause(&self, duration: Duration) {
        let mut next = lock(&self.next);
        *next = (*next).max(Instant::now() + duration);
    }
}
