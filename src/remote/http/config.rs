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
    /// With one, requests are signed for Bedrock by the AWS keys in the environment.
    pub aws_region: Option<String>,
    pub timeout: Duration,
    pub retries: u32,
    /// The least time between the starts of two requests.
    pub gap: Duration,
    pub connections: usize,
    pub max_reply_bytes: usize,
}

/// Tells from a reply's status and body whether a gateway has blocked the request.
pub type IsBlock<'a> = &'a dyn Fn(u16, &str) -> bool;

/// Completes a server's address, or its base URL, to that of chat completions.
pub fn chat_url(url: &str) -> String {
    let (base, query) = url.split_at(url.find('?').unwrap_or(url.len()));
    let base = base.trim_end_matches('/');
    let path = match base.matches('/').count() {
        _ if base.ends_with("/chat/completions") => "",
        2 => "/v1/chat/completions",
        _ => "/chat/completions",
    };
    format!("{base}{path}{query}")
}
