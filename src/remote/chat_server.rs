//! Calls to a chat API, without the settings that its model refuses.
//!
//! OpenAI's reasoning models take no `max_tokens`, `temperature` or
//! `logprobs`. No name tells which models those are, but their errors do.

use std::{cell::Cell, collections::BTreeSet, sync::Mutex};

use serde_json::{Map, Value};

use super::{
    failure::{Failure, check_no_error, parse_json},
    http::{Client, Config},
};
use crate::model::{Error, lock};

/// The settings that a request can do without.
pub const OPTIONAL_SETTINGS: [&str; 3] =
    ["max_tokens", "temperature", "logprobs"];
/// In place of `max_tokens`. Reasoning is counted in it.
const MAX_COMPLETION_TOKENS: u32 = 16_384;

pub struct ChatServer {
    client: Client,
    /// All of a request but its messages.
    request: Map<String, Value>,
    /// Those of [`OPTIONAL_SETTINGS`] that the user has not asked for.
    optional: Vec<&'static str>,
    refused: Mutex<BTreeSet<&'static str>>,
}

impl ChatServer {
    pub fn new(
        config: Config,
        request: Map<String, Value>,
        optional: Vec<&'static str>,
    ) -> Result<ChatServer, Error> {
        let client = Client::new(config)?;
        Ok(ChatServer { client, request, optional, refused: Mutex::default() })
    }

    pub fn public_url(&self) -> String {
        self.client.public_url()
    }

    /// Sends the usual request with more keys, such as its messages.
    pub(super) fn post(&self, keys: &Value) -> Result<Value, Failure> {
        let mut refused = lock(&self.refused).clone();
        loop {
            let mut request = self.request_without(&refused);
            request.extend(keys.as_object().cloned().unwrap_or_default());
            let newly_refused = Cell::new(None);
            let is_refusal = |status: u16, body: &str| {
                let mut sent = self.optional.iter().copied();
                newly_refused.set(sent.find(|setting| {
                    !refused.contains(setting)
                        && refuses(status, body, setting)
                }));
                newly_refused.get().is_some()
            };
            match self.client.post_to_gateway(&request.into(), &is_refusal)? {
                None => refused.extend(newly_refused.get()),
                Some(body) => {
                    let reply = parse_json(&body)?;
                    check_no_error(&reply)?;
                    // Only now is it sure that the text was not the cause.
                    lock(&self.refused).extend(refused);
                    return Ok(reply);
                }
            }
        }
    }

    /// Reports whether the model picks its words at random, as it refuses to
    /// do otherwise.
    pub(super) fn is_random(&self) -> bool {
        lock(&self.refused).contains("temperature")
    }

    fn request_without(&self, refused: &BTreeSet<&str>) -> Map<String, Value> {
        let mut request = self.request.clone();
        request.retain(|key, _| {
            !refused.contains(key.trim_start_matches("top_"))
        });
        if refused.contains("max_tokens") {
            let key = "max_completion_tokens".to_owned();
            request.insert(key, MAX_COMPLETION_TOKENS.into());
        }
        request
    }
}

/// Reports whether a reply says that the model does not take a setting.
fn refuses(status: u16, body: &str, setting: &str) -> bool {
    if !matches!(status, 400 | 403 | 422) {
        return false;
    }
    let reply = parse_json(body).unwrap_or_default();
    let error = reply.get("error").unwrap_or(&reply);
    let said = |key: &str| error[key].as_str().unwrap_or_default();
    let words = format!("{} {}", said("code"), said("message")).to_lowercase();
    let subject =
        if said("param").is_empty() { &words } else { said("param") };
    subject.contains(setting)
        && ["unsupported", "not support", "not allowed"]
            .iter()
            .any(|phrase| words.contains(phrase))
}
