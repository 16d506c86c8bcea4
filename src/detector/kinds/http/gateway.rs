//! A gateway that flags a text by the status of its reply.

use fancy_regex::Regex;
use serde_json::{Value, json};

use crate::model::Error;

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
                    "the status {status} usually means something else than a block"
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

    pub fn is_block(&self, status: u16, body: &str) -> bool {
        self.statuses.contains(&status)
            && self
                .body
                .as_ref()
                .is_none_or(|pattern| pattern.is_match(body).unwrap_or(false))
    }

    pub fn settings(&self) -> Value {
        json!({"statuses": self.statuses, "body": self.body.as_ref().map(Regex::as_str)})
    }
}
