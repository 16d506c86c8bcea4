//! Why a detector gave no verdict.

use std::fmt;

use super::{phrase::Phrase, redact::withhold};

/// A detector gave no verdict, or a scorer no score.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{ours}{theirs}")]
pub struct DetectError {
    /// The start of the message, which is known to hold no sample's text.
    ours: Phrase,
    /// The rest, which may repeat one.
    theirs: String,
    reach: Reach,
    /// Whether the call that failed was about a whole conversation.
    pub(crate) is_of_the_whole: bool,
}

/// What a failure ends.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Reach {
    Text,
    Detector,
    /// Also the work of the detectors beside it, as a new run may succeed.
    Run,
}

impl DetectError {
    /// Returns a failure on one text. It is counted, and the run goes on.
    pub fn new(message: impl fmt::Display) -> DetectError {
        DetectError {
            ours: Phrase::default(),
            theirs: message.to_string(),
            reach: Reach::Text,
            is_of_the_whole: false,
        }
    }

    /// Returns a failure that stops the run.
    pub fn fatal(message: impl fmt::Display) -> DetectError {
        DetectError { reach: Reach::Detector, ..DetectError::new(message) }
    }

    /// As [`DetectError::fatal`], in words that no redaction need hide.
    pub(crate) fn stop(reason: impl fmt::Display) -> DetectError {
        DetectError {
            ours: Phrase::of(reason),
            theirs: String::new(),
            reach: Reach::Detector,
            is_of_the_whole: false,
        }
    }

    /// As [`DetectError::stop`], for a fault that a new run may not meet, and
    /// that must not decide between this detector and others.
    pub(crate) fn stop_all(reason: impl fmt::Display) -> DetectError {
        DetectError { reach: Reach::Run, ..DetectError::stop(reason) }
    }

    /// Ends the message with something that the detector said.
    pub(crate) fn quoting(self, words: impl fmt::Display) -> DetectError {
        let ours = Phrase::of(format_args!("{}: ", self.ours));
        DetectError { ours, theirs: words.to_string(), ..self }
    }

    pub(crate) fn redacted(mut self) -> DetectError {
        if !self.theirs.is_empty() {
            withhold(&mut self.theirs);
        }
        self
    }

    /// Reports whether it stops the run.
    pub fn is_fatal(&self) -> bool {
        self.reach != Reach::Text
    }

    pub(crate) fn stops_all(&self) -> bool {
        self.reach == Reach::Run
    }
}
