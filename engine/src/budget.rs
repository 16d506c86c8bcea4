//! Time budgets that stop work while it is under way.
//!
//! The matcher pays for its steps from a small allowance, and the clock is
//! read whenever that runs out. The clock is the thread's CPU time, so a busy
//! machine does not change a result.

use std::time::Duration;

/// Steps between two readings of the clock: some tens of microseconds.
const ALLOWANCE: i64 = 1 << 14;

/// Steps that a deferred budget allows before it starts its clock.
const UNTIMED: i64 = ALLOWANCE / 2;

/// The work was stopped before it had an answer.
#[derive(Debug, PartialEq)]
pub struct Exhausted;

/// The CPU time that the searches in one text may still take.
#[derive(Debug)]
pub struct Budget {
    steps: i64,
    /// The steps of all allowances, this one included.
    granted: i64,
    /// The last reading.
    clock: Option<Duration>,
    per_condition: Duration,
    condition_left: Duration,
    total_left: Duration,
}

impl Budget {
    /// Starts the budget of one text.
    pub fn start(per_condition: Duration, total: Duration) -> Budget {
        Budget {
            steps: ALLOWANCE,
            granted: ALLOWANCE,
            clock: Some(thread_time()),
            ..Budget::deferred(per_condition, total)
        }
    }

    /// Returns a budget whose first few dozen microseconds are free. Most short
    /// texts are done by then, and never wait for the clock.
    pub fn deferred(per_condition: Duration, total: Duration) -> Budget {
        Budget {
            steps: UNTIMED,
            granted: UNTIMED,
            clock: None,
            per_condition,
            condition_left: per_condition,
            total_left: total,
        }
    }

    /// Charges the prefilter's pass over `len` bytes to the total alone.
    pub fn prefiltered(&mut self, len: usize) {
        // A spent total is reported by `next_condition`.
        let _ = self.spend(len.min(ALLOWANCE as usize) as u32);
    }

    /// Starts on the next condition, unless the total is spent.
    pub(crate) fn next_condition(&mut self) -> Result<(), Exhausted> {
        self.condition_left = self.per_condition;
        if self.total_left.is_zero() { Err(Exhausted) } else { Ok(()) }
    }

    /// Pays for `steps` steps of a few nanoseconds each.
    #[inline]
    pub(crate) fn spend(&mut self, steps: u32) -> Result<(), Exhausted> {
        self.steps -= i64::from(steps);
        if self.steps > 0 { Ok(()) } else { self.read_clock() }
    }

    /// Returns the work so far, in steps of a few nanoseconds each. Unlike a
    /// time, it is the same in every run.
    pub fn steps_taken(&self) -> u64 {
        (self.granted - self.steps) as u64
    }

    fn allow(&mut self, steps: i64) {
        self.granted += steps - self.steps;
        self.steps = steps;
    }

    #[cold]
    fn read_clock(&mut self) -> Result<(), Exhausted> {
        let now = thread_time();
        let Some(before) = self.clock.replace(now) else {
            self.allow(ALLOWANCE - UNTIMED);
            return Ok(());
        };
        let used = now.saturating_sub(before);
        self.allow(ALLOWANCE);
        self.condition_left = self.condition_left.saturating_sub(used);
        self.total_left = self.total_left.saturating_sub(used);
        if self.condition_left.is_zero() || self.total_left.is_zero() {
            return Err(Exhausted);
        }
        Ok(())
    }
}

#[cfg(unix)]
fn thread_time() -> Duration {
    use rustix::time::{ClockId, clock_gettime};
    clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}

/// Other systems' thread clocks tick too coarsely, so use the wall clock.
#[cfg(not(unix))]
fn thread_time() -> Duration {
    use std::{sync::LazyLock, time::Instant};
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed()
}
