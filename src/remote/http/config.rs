//! Where a service is, and how it is to be treated.

use std::{collections::BTreeMap, time::Duration};

#[cfg_attr(
    not(feature = "http"),
    allow(dead_code, reason = "no client reads it")
)]
pub struct Config {
    pub url: String,
    /// The environment variable that holds the key.
    pub api_key_env: Option<String>,
    /// The header that carries the bare key. By default it is a bearer token.
    pub api_key_header: Option<String>,
    pub headers: BTreeMap<String, String>,
    pub timeout: Duration,
    pub retries: u32,
    /// The least time between the starts of two requests.
    pub gap: Duration,
    pub connections: usize,
    pub max_reply_bytes: usize,
}
