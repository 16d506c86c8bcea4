//! Why a target gave no usable answer.

use std::fmt;

use crate::model::{DetectError, head};

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    pub kind: FailureKind,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FailureKind {
    /// A provider's content filter turned this text down.
    Blocked,
    /// It turned this text down, as when the text is too long.
    Rejected,
    /// It answered with another error or with nonsense, or it crashed.
    Wrong,
    /// It could not be reached, or did not answer in time.
    Silent,
    /// No text will ever get through, as when the program does not exist.
    /// The message is all ours, and never repeats a text.
    Fatal,
}

impl Failure {
    pub fn wrong(message: impl fmt::Display) -> Failure {
        Failure::of(FailureKind::Wrong, message)
    }

    pub fn of(kind: FailureKind, message: impl fmt::Display) -> Failure {
        Failure { kind, message: message.to_string() }
    }

    pub fn silent(message: impl fmt::Display) -> Failure {
        Failure::of(FailureKind::Silent, message)
    }

    pub fn fatal(message: impl fmt::Display) -> Failure {
        Failure::of(FailureKind::Fatal, message)
    }
}

impl From<Failure> for DetectError {
    fn from(failure: Failure) -> DetectError {
        match failure.kind {
            FailureKind::Fatal => DetectError::stop(failure),
            _ => DetectError::new(failure),
        }
    }
}

/// Returns the start of a reply, for a message.
pub fn snippet(reply: &str) -> String {
    match reply.trim() {
        "" => "(nothing)".to_owned(),
        reply => head(reply, 200),
    }
}

/// Parses a reply. Python's `NaN` is not JSON, and so is refused here.
pub fn parse_json(reply: &str) -> Result<serde_json::Value, Failure> {
    serde_json::from_str(reply).map_err(|_| {
        Failure::wrong(format_args!(
            "the reply is not JSON: {}",
            snippet(reply)
        ))
    })
}

/// Refuses a reply that reports an error, whatever else it says.
pub fn check_no_error(reply: &serde_json::Value) -> Result<(), Failure> {
    match reply.get("error") {
        Some(error) if !(error.is_null() || error == false || error == "") => {
            Err(Failure::of(
                if is_content_block(error) {
                    FailureKind::Blocked
                } else {
                    FailureKind::Rejected
                },
                format_args!(
                    "it reports an error: {}",
                    snippet(&error.to_string())
                ),
            ))
        }
        _ => Ok(()),
    }
}

/// Reports whether the `error` of a reply says that a content filter refused the request.
pub fn is_content_block(error: &serde_json::Value) -> bool {
    // Those of Azure, OpenAI and Alibaba.
    const CODES: [&str; 4] = [
        "content_filter",
        "ResponsibleAIPolicyViolation",
        "content_policy_violation",
        "data_inspection_failed",
    ];
    // LiteLLM's name for any provider's block, and OpenAI's words for one under a general code.
    const PHRASES: [&str; 2] =
        ["ContentPolicyViolationError", "flagged as potentially violating"];
    let codes = [&error["code"], &error["innererror"]["code"]];
    let message = error["message"].as_str().unwrap_or_default();
    codes.iter().any(|code| CODES.iter().any(|known| *code == known))
        || PHRASES.iter().any(|phrase| message.contains(phrase))
        // OpenRouter's moderation.
        || error["metadata"].get("flagged_input").is_some()
}
