//! A gateway that flags a text by the status of its reply.

use fancy_regex::Regex;
use serde_json::{Value, json};

use crate::{
    model::Error,
    remote::failure::{Failure, FailureKind, snippet},
};

/// Servers also give these for a text that is too long, or for a wrong key.
const AMBIGUOUS: [u16; 4] = [400, 403, 413, 422];
/// Without `flag_body`, a reply with such a status has to speak of a block.
const WORDS_OF_A_BLOCK: [&str; 12] = [
    "attack",
    "blocked",
    "content_filter",
    "content filter",
    "flagged",
    "guardrail",
    "injection",
    "jailbreak",
    "malicious",
    "moderation",
    "unsafe",
    "violat",
];

pub struct Gateway {
    statuses: Vec<u16>,
    /// What tells a block from another failure with the same status.
    body: Option<Regex>,
}

impl Gateway {
    /// Returns `None` if the keys ask for none.
    pub fn new(
        statuses: Option<&[u16]>,
        body: Option<&str>,
    ) -> Result<Option<Gateway>, Error> {
        let statuses = match (statuses, body) {
            (None, None) => return Ok(None),
            (None | Some([]), _) => {
                return Err(Error::settings(
                    "flag_statuses lists no status",
                    "list those of a block, such as [400]",
                ));
            }
            (Some(statuses), _) => statuses,
        };
        // A wrong key or an outage would otherwise look like a perfect detector.
        let is_for_failures = |status: &&u16| {
            matches!(status, 200 | 401 | 404 | 408 | 429 | 500..)
        };
        if let Some(status) =
            statuses.iter().find(is_for_failures).filter(|_| body.is_none())
        {
            return Err(Error::settings(
                format_args!(
                    "the status {status} usually means something else than a \
                     block"
                ),
                "add flag_body, a pattern that only a block's reply has",
            ));
        }
        let body = body.map(Regex::new).transpose();
        let body = body.map_err(|err| {
            Error::settings(
                format_args!("flag_body is no valid pattern: {err}"),
                "correct it",
            )
        })?;
        Ok(Some(Gateway { statuses: statuses.to_vec(), body }))
    }

    /// Reports whether a reply is a block, and fails if that cannot be told.
    pub fn is_block(&self, status: u16, body: &str) -> Result<bool, Failure> {
        if !self.statuses.contains(&status) {
            return Ok(false);
        }
        if let Some(pattern) = &self.body {
            return pattern.is_match(body).map_err(|err| {
                Failure::wrong(format_args!("flag_body failed: {err}"))
            });
        }
        let words = body.to_lowercase();
        if !AMBIGUOUS.contains(&status)
            || WORDS_OF_A_BLOCK.iter().any(|word| words.contains(word))
        {
            return Ok(true);
        }
        Err(Failure::of(
            FailureKind::Rejected,
            format_args!(
                "the status {status} may be a block or a failure: {}; add \
                 flag_body, a pattern that only a block's reply has",
                snippet(body)
            ),
        ))
    }

    pub fn settings(&self) -> Value {
        let is_ambiguous = |status| AMBIGUOUS.contains(status);
        let body = match &self.body {
            Some(pattern) => json!(pattern.as_str()),
            None if self.statuses.iter().any(is_ambiguous) => {
                json!(WORDS_OF_A_BLOCK)
            }
            None => Value::Null,
        };
        json!({"statuses": self.statuses, "body": body})
    }
}
