//! How long calls take.

use std::time::Duration;

use serde::Serialize;

use crate::stats::round;

/// How long the calls to a detector took, in milliseconds.
#[derive(Clone, Debug, Serialize)]
pub struct Latency {
    pub calls: usize,
    pub p50: f64,
    pub p90: f64,
    pub p95: f64,
    pub p99: f64,
    pub max: f64,
}

impl Latency {
    /// Returns nearest-rank percentiles, unless there was no call.
    pub fn of(times: &mut [Duration]) -> Option<Latency> {
        times.sort_unstable();
        let at = |percent: usize| {
            let rank = (times.len() * percent).div_ceil(100).checked_sub(1)?;
            Some(round(times[rank].as_secs_f64() * 1000.0, 3))
        };
        Some(Latency {
            calls: times.len(),
            p50: at(50)?,
            p90: at(90)?,
            p95: at(95)?,
            p99: at(99)?,
            max: at(100)?,
        })
    }
}
