//! Limits that decide the exit status.
//!
//! A gate compares the rate as it is, not as it is rounded, and a rate of
//! nothing fails.

use serde::Serialize;

use crate::{
    model::Error,
    stats::{Rate, round},
};

/// A limit that a measurement was held to.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Gate {
    /// The flag that set it, without its dashes.
    pub name: &'static str,
    /// A percentage or a count.
    pub limit: f64,
    /// What was measured, or `None` if there was nothing to divide by.
    pub value: Option<f64>,
    /// Whether the value is within the limit.
    pub passed: bool,
    /// The same in a sentence.
    pub message: String,
}

impl Gate {
    pub(crate) fn at_most(
        name: &'static str,
        what: &str,
        rate: Rate,
        limit: f64,
    ) -> Gate {
        Gate::new(name, what, rate, limit, |value| value <= limit)
    }

    pub(crate) fn at_least(
        name: &'static str,
        what: &str,
        rate: Rate,
        limit: f64,
    ) -> Gate {
        Gate::new(name, what, rate, limit, |value| value >= limit)
    }

    fn new(
        name: &'static str,
        what: &str,
        rate: Rate,
        limit: f64,
        holds: impl Fn(f64) -> bool,
    ) -> Gate {
        let value = rate.exact_percent();
        let measured = match value {
            Some(value) => format!(
                "is {}% ({} of {})",
                round(value, 4),
                rate.count(),
                rate.total()
            ),
            None => "has nothing to divide by".to_owned(),
        };
        let message = format!("--{name} {limit}: {what} {measured}");
        Gate { name, limit, value, passed: value.is_some_and(holds), message }
    }

    /// Fails it, whatever was measured.
    pub(crate) fn void(&mut self, reason: &str) {
        self.passed = false;
        self.message += &format!(", but {reason}");
    }

    /// Returns a gate on how many of something there are.
    pub(crate) fn count(
        name: &'static str,
        what: &str,
        count: u64,
        most: u64,
    ) -> Gate {
        Gate {
            name,
            limit: most as f64,
            value: Some(count as f64),
            passed: count <= most,
            message: format!("--{name} {most}: {what}: {count}"),
        }
    }
}

/// Refuses a limit that no rate could be held to.
pub fn check_percentages(limits: &[Option<f64>]) -> Result<(), Error> {
    match limits.iter().flatten().find(|limit| !(0.0..=100.0).contains(*limit))
    {
        Some(limit) => Err(Error::settings(
            format_args!("{limit} is no percentage"),
            "give one from 0 to 100",
        )),
        None => Ok(()),
    }
}
