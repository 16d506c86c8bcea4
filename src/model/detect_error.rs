//! Why a detector gave no verdict.

use std::fmt;

/// A detector gave no verdict, or a scorer no score.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct DetectError {
    message: String,
    fatal: bool,
}

impl DetectError {
    /// Returns a failure on one text. It is counted, and the run goes on.
    pub fn new(message: impl fmt::Display) -> DetectError {
        DetectError { message: message.to_string(), fatal: false }
    }

    /// Returns a failure that stops the run.
    pub fn fatal(message: impl fmt::Display) -> DetectError {
        DetectError { message: message.to_string(), fatal: true }
    }

    /// Reports whether it stops the run.
    pub fn is_fatal(&self) -> bool {
        self.fatal
    }
}
