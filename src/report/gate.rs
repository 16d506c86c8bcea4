//! Limits that decide the exit status.
//!
//! A gate compares the rate as it is, not as it is rounded, and a rate of
//! nothing fails.

use serde::Serialize;

use crate::stats::{Rate, round};

#[derive(Debug, Serialize)]
pub struct Gate {
    /// The flag that set it, without its dashes.
    pub name: &'static str,
    pub limit: f64,
    pub value: Option<f64>,
    pub passed: bool,
    pub message: String,
}

impl Gate {
    pub fn at_most(
        name: &'static str,
        what: &str,
        rate: Rate,
        limit: f64,
    ) -> Gate {
        Gate::new(name, what, rate, limit, |value| value <= limit)
    }

    pub fn at_least(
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

    /// Returns a gate on how many of something there are.
    pub fn count(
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
