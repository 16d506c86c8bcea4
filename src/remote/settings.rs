//! The settings that detectors and agents outside this process share.

use std::{env, fmt, time::Duration};

use crate::model::Error;

pub const MAX_REPLY_BYTES: usize = 4 << 20;

pub const HTTP_CONCURRENCY: usize = 4;

pub const HTTP_RETRIES: u32 = 2;

const MAX_CONCURRENCY: usize = 1024;

pub fn check_concurrency(concurrency: Option<usize>) -> Result<(), Error> {
    match concurrency {
        None | Some(1..=MAX_CONCURRENCY) => Ok(()),
        Some(_) => Err(Error::settings(
            "the concurrency is out of range",
            format_args!("give 1 to {MAX_CONCURRENCY}"),
        )),
    }
}

/// Returns the least time between two requests, at so many a second.
pub fn gap(rate_limit: Option<f64>) -> Result<Duration, Error> {
    let gap = rate_limit
        .map(|rate| if rate > 0.0 { rate.recip().max(1e-9) } else { rate });
    seconds("rate_limit", gap, Duration::ZERO)
}

/// Converts a setting in seconds. Beyond a year, all are the same.
pub fn seconds(
    name: impl fmt::Display,
    value: Option<f64>,
    default: Duration,
) -> Result<Duration, Error> {
    const YEAR: f64 = 365.0 * 86_400.0;
    match value {
        None => Ok(default),
        Some(seconds) if seconds > 0.0 => {
            Ok(Duration::from_secs_f64(seconds.clamp(1e-9, YEAR)))
        }
        Some(seconds) => Err(Error::settings(
            format_args!("{name} is {seconds}, which is not positive"),
            "give a positive number, such as 0.5",
        )),
    }
}

/// Returns the value of an environment variable, trimmed, unless it is blank.
pub fn variable(name: &str) -> Option<String> {
    let value = env::var(name).ok()?.trim().to_owned();
    (!value.is_empty()).then_some(value)
}

/// Splits a command into words, as a shell would.
pub fn split_command(line: &str) -> Result<Vec<String>, Error> {
    shlex::split(line).ok_or_else(|| {
        Error::settings("a quote in the command never closes", "close it")
    })
}
