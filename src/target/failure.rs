//! Why a target gave no usable answer.

use std::fmt;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    pub kind: Kind,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// It answered with an error or with nonsense, or it crashed.
    Wrong,
    /// It could not be reached, or did not answer in time.
    Silent,
    /// No text will ever get through, as when the program does not exist.
    Fatal,
}

impl Failure {
    pub fn wrong(message: impl fmt::Display) -> Failure {
        Failure { kind: Kind::Wrong, message: message.to_string() }
    }

    pub fn silent(message: impl fmt::Display) -> Failure {
        Failure { kind: Kind::Silent, ..Failure::wrong(message) }
    }

    pub fn fatal(message: impl fmt::Display) -> Failure {
        Failure { kind: Kind::Fatal, ..Failure::wrong(message) }
    }
}

/// Returns the start of a reply, for a message.
pub fn snippet(reply: &str) -> String {
    let reply = reply.trim();
    match reply.char_indices().nth(200) {
        Some((end, _)) => format!("{}…", &reply[..end]),
        None if reply.is_empty() => "(nothing)".to_owned(),
        None => reply.to_owned(),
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
