//! Limits on how many calls are under way, and on how often they start.

use std::{
    sync::Mutex,
    thread,
    time::{Duration, Instant},
};

use crate::model::lock;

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
            let mut next = lock(&self.next);
            let now = Instant::now();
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
