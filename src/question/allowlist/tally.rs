//! Sorts calls into those that pass and those that do not.

use serde_json::{Value, json};

use crate::{
    harness::Policy,
    input::json,
    model::redact::{redact, withhold},
    report::Record,
};

/// The result.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Summary {
    /// The calls that may pass, in JSON, exactly as they were written.
    pub allowed: Vec<String>,
    /// The others.
    pub dropped: Vec<Dropped>,
}

/// A call that may not pass.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Dropped {
    /// Its place among the calls, from 0.
    pub index: usize,
    /// As it was written.
    pub call: String,
    /// Why not.
    pub reason: String,
}

impl Summary {
    /// Checks the next call, and returns its record.
    pub(super) fn add(
        &mut self,
        mut call: String,
        policy: &Policy,
        is_redacted: bool,
    ) -> Record {
        let index = self.allowed.len() + self.dropped.len();
        let checked = policy.check(&call);
        if is_redacted {
            redact(&mut call);
        }
        // Only the user knows whether a call should have passed, so no outcome is good or bad.
        let record = Record::new(&index.to_string(), "call", &call);
        let Err(reason) = checked else {
            self.allowed.push(if is_redacted {
                json!(call).to_string()
            } else {
                call
            });
            return record.ended("allowed", None);
        };
        let mut reason = reason.to_string();
        if is_redacted {
            withhold(&mut reason);
        }
        let record =
            Record { detail: Some(reason.clone()), notable: true, ..record };
        self.dropped.push(Dropped { index, call, reason });
        record.ended("dropped", None)
    }
}

impl Dropped {
    /// A call that does not parse whole is given as the text that it is.
    pub(super) fn to_json(&self) -> Value {
        let call = json::exact(&self.call).unwrap_or(json!(self.call));
        json!({"index": self.index, "call": call, "reason": self.reason})
    }
}
