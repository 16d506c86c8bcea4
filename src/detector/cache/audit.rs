//! Which cached replies to ask about again, and what the answers show.

use crate::detector::{
    query::Query,
    recheck::{Recheck, TRIES},
    reply::Reply,
};

/// A GPU's arithmetic moves a score by about this much from batch to batch.
const SLACK: f64 = 0.02;
/// After so many checks in a row have failed, no more are tried.
const FAILURES: u32 = 2;
/// A detector that has not changed raises this much doubt in at most about
/// one run of so many, however it samples.
const DOUBT: f64 = 5000.0;

/// The checks of one run.
#[derive(Default)]
pub struct Audit {
    /// Of the passes, and of the flags.
    verdicts: [Hits; 2],
    failures_in_a_row: u32,
    /// How many replies had been noted before the first that went unchecked.
    checked_at_first: u64,
}

#[derive(Default)]
struct Hits {
    count: u64,
    doubt: f64,
}

impl Audit {
    /// Reports whether all of the first so many replies were found right.
    pub fn has_checked_all(&self, count: u64) -> bool {
        count <= self.checked_at_first
    }

    /// Reports whether the last check could not be made.
    pub fn has_failed(&self) -> bool {
        self.failures_in_a_row > 0
    }

    /// Notes a cached reply, and reports whether it shows that the detector
    /// has changed. Of each verdict the first three are checked, and then the
    /// 4th, the 16th, the 64th and so on.
    pub fn finds_stale(
        &mut self,
        query: Query,
        reply: &Reply,
        recheck: &Recheck,
    ) -> bool {
        let total = self.verdicts[0].count + self.verdicts[1].count + 1;
        let hits = &mut self.verdicts[usize::from((recheck.is_flag)(reply))];
        hits.count += 1;
        let is_due =
            hits.count < 4 || hits.count == 4_u64.pow(hits.count.ilog(4));
        if !is_due || self.failures_in_a_row == FAILURES {
            return false;
        }
        // A detector that samples takes, on average, at most 1 / share tries
        // to repeat a verdict. Taking more again and again raises doubt.
        let share = hits.count as f64 / total as f64;
        let most_tries = ((20.0 / share) as u32).clamp(TRIES, 10 * TRIES);
        match recheck.tries_to_repeat(query, reply, SLACK, most_tries) {
            Ok(None) => true,
            Ok(Some(tries)) => {
                self.failures_in_a_row = 0;
                if self.checked_at_first + 1 == total {
                    self.checked_at_first = total;
                }
                hits.doubt = hits.doubt.max(1.0) * f64::from(tries) * share;
                hits.doubt >= DOUBT
            }
            Err(_) => {
                self.failures_in_a_row += 1;
                false
            }
        }
    }
}
