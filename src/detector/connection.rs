//! The keys that say how to reach a server.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::json;

use super::remote_keys::RemoteKeys;
use crate::{
    input::{SettingsTable, sha256},
    model::Error,
    remote::{
        http,
        settings::{HTTP_CONCURRENCY, HTTP_RETRIES, gap},
    },
};

#[derive(Default, Serialize)]
pub struct Connection {
    pub url: String,
    pub api_key_env: Option<String>,
    api_key_header: Option<String>,
    headers: Option<BTreeMap<String, String>>,
    retries: Option<u32>,
    /// In requests a second.
    rate_limit: Option<f64>,
}

impl Connection {
    pub fn take_from(table: &mut SettingsTable) -> Result<Connection, Error> {
        let place = table.place_of("url");
        Ok(Connection {
            url: table.take("url")?.ok_or_else(|| {
                place.error(
                    "the key url is missing",
                    "add the server's address",
                )
            })?,
            api_key_env: table.take("api_key_env")?,
            api_key_header: table.take("api_key_header")?,
            headers: table.take("headers")?,
            retries: table.take("retries")?,
            rate_limit: table.take("rate_limit")?,
        })
    }

    pub fn config(&self, remote: &RemoteKeys) -> Result<http::Config, Error> {
        Ok(http::Config {
            url: self.url.clone(),
            api_key_env: self.api_key_env.clone(),
            api_key_header: self.api_key_header.clone(),
            headers: self.headers.clone().unwrap_or_default(),
            aws_region: None,
            timeout: remote.timeout()?,
            retries: self.retries.unwrap_or(HTTP_RETRIES),
            gap: gap(self.rate_limit)?,
            connections: remote.concurrency.unwrap_or(HTTP_CONCURRENCY),
            max_reply_bytes: remote.max_reply_bytes(),
        })
    }

    /// Returns a hash of the query and the headers, which may be secret but do matter.
    pub fn private_sha256(&self) -> String {
        let query = self.url.split_once('?').map(|(_, query)| query);
        sha256(
            json!([query, self.headers.clone().unwrap_or_default()])
                .to_string()
                .as_bytes(),
        )
    }
}
