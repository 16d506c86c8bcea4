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

/// With one of these, it may be the guardrail that has failed.
const WORDS_OF_A_FAILURE: [&str; 8] = [
    "failed to",
    "timed out",
    "timeout",
    "too large",
    "too long",
    "too many",
    "too_long",
    "unavailable",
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

    /// Reports whether the reply to `text` is a block, and fails if that
    /// cannot be told. What it only repeats of the text says nothing.
    pub fn is_block(
        &self,
        text: &str,
        status: u16,
        body: &str,
    ) -> Result<bool, Failure> {
        if !self.statuses.contains(&status) {
            return Ok(false);
        }
        if let Some(pattern) = &self.body {
            let is_match = |words: &str| {
                pattern.is_match(words).map_err(|err| {
                    Failure::wrong(format_args!("flag_body failed: {err}"))
                })
            };
            return Ok(is_match(body)?
                && (!is_match(text)? || is_match(&without(text, body))?));
        }
        if !AMBIGUOUS.contains(&status) || speaks_of_a_block(text, body) {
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

fn speaks_of_a_block(text: &str, body: &str) -> bool {
    let has_any = |words: &[&str], said: &str| {
        let said = said.to_lowercase();
        words.iter().any(|word| said.contains(word))
    };
    let mut said = match serde_json::from_str(body) {
        Ok(reply) => affirmed_by(&reply),
        Err(_) => body.to_owned(),
    };
    if has_any(&WORDS_OF_A_BLOCK, text) || has_any(&WORDS_OF_A_FAILURE, text) {
        said = without(text, &said);
    }
    has_any(&WORDS_OF_A_BLOCK, &said) && !has_any(&WORDS_OF_A_FAILURE, &said)
}

/// Returns a reply's words, but for such keys as that of `"blocked": false`.
fn affirmed_by(reply: &Value) -> String {
    match reply {
        Value::String(text) => format!("{text}\n"),
        Value::Array(items) => items.iter().map(affirmed_by).collect(),
        Value::Object(members) => members
            .iter()
            .filter(|(_, value)| !value.is_null() && **value != false)
            .map(|(key, value)| format!("{key}\n{}", affirmed_by(value)))
            .collect(),
        _ => String::new(),
    }
}

/// Takes a text out of a reply that repeats it, plainly or in JSON.
fn without(text: &str, reply: &str) -> String {
    let escaped = json!(text).to_string();
    reply.replace(&escaped[1..escaped.len() - 1], "").replace(text, "")
}
