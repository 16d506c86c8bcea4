//! Posts JSON to a service, politely, and without letting its key out.
//!
//! The key goes into one header of requests to one address. Redirects are not
//! followed, and the key is blanked wherever a reply repeats it.

use std::{net::IpAddr, sync::Arc, thread, time::SystemTime};

use serde_json::{Value, json};
use ureq::{
    Agent,
    http::{HeaderMap, HeaderName, HeaderValue, Uri, header},
    tls::{RootCerts, TlsConfig},
};

use super::{
    config::{Config, IsBlock},
    pace::Pace,
    retry,
    retry::Retry,
    signature::Signer,
};
use crate::{
    model::{Error, head, quoted},
    remote::{
        failure,
        failure::{Failure, FailureKind, snippet},
        secrets::{Secrets, is_mixed},
        settings,
    },
};

pub struct Client {
    agent: Agent,
    url: Uri,
    headers: HeaderMap,
    signer: Option<Signer>,
    /// What is hidden in every reply.
    keys: Secrets,
    /// What is hidden in an error: also each value that might be a key.
    secrets: Secrets,
    retries: u32,
    pace: Pace,
    max_reply_bytes: usize,
}

impl Client {
    pub fn new(config: Config) -> Result<Client, Error> {
        let url = address(&config.url)?;
        let key = config.api_key_env.as_deref().map(key).transpose()?;
        let signer = config
            .aws_region
            .clone()
            .map(Signer::from_environment)
            .transpose()?;
        let mut agent = Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .timeout_global(Some(config.timeout))
            .max_idle_connections(config.connections)
            .max_idle_connections_per_host(config.connections)
            .user_agent(concat!("slipgauge/", env!("CARGO_PKG_VERSION")))
            .tls_config(
                TlsConfig::builder()
                    .root_certs(RootCerts::PlatformVerifier)
                    .unversioned_rustls_crypto_provider(Arc::new(
                        cryptography(),
                    ))
                    .build(),
            );
        if is_local(&url) {
            agent = agent.proxy(None);
        }
        let mut keys =
            Secrets::in_settings(&json!([config.url, config.headers]));
        let signing = signer.iter().flat_map(Signer::secrets);
        key.iter().chain(signing).for_each(|key| keys.add(key));
        let mut secrets = keys.clone();
        let query = url.query().unwrap_or_default().split('&');
        let query = query
            .map(|pair| pair.split_once('=').map_or(pair, |(_, value)| value));
        for value in query.chain(config.headers.values().map(String::as_str)) {
            secrets.add(value);
            // A plainer one may be a label, which a reply needs.
            if is_mixed(value) {
                keys.add(value);
            }
        }
        Ok(Client {
            agent: agent.build().into(),
            url,
            headers: headers(&config, key.as_deref())?,
            keys,
            secrets,
            signer,
            retries: config.retries,
            pace: Pace::new(config.gap),
            max_reply_bytes: config.max_reply_bytes,
        })
    }

    /// Returns the address without its query, which may hold a secret.
    pub fn public_url(&self) -> String {
        let url = self.url.to_string();
        url.split_once('?').map_or(&*url, |(before, _)| before).to_owned()
    }

    /// Posts a request, and tries again while that may help.
    pub fn post(&self, request: &Value) -> Result<Value, Failure> {
        let reply = self.post_to_gateway(request, &|_, _| false)?;
        failure::parse_json(&reply.unwrap_or_default())
    }

    /// As [`Client::post`], but returns the body as it is, or `None` for a block.
    pub fn post_to_gateway(
        &self,
        request: &Value,
        is_block: IsBlock,
    ) -> Result<Option<String>, Failure> {
        let body = request.to_string();
        let mut attempt = 0;
        loop {
            self.pace.wait();
            match self.attempt(&body, is_block) {
                Ok(reply) => return Ok(reply),
                Err((failure, Retry::After(wait))) => {
                    self.pace.pause(wait);
                    if attempt == self.retries {
                        return Err(failure);
                    }
                }
                Err((_, Retry::Soon)) if attempt < self.retries => {
                    thread::sleep(retry::backoff(attempt))
                }
                Err((failure, _)) => return Err(failure),
            }
            attempt += 1;
        }
    }

    fn attempt(
        &self,
        body: &str,
        is_block: IsBlock,
    ) -> Result<Option<String>, (Failure, Retry)> {
        let mut request = self.agent.post(&self.url);
        for (name, value) in &self.headers {
            request = request.header(name, value);
        }
        for (name, value) in self.signer.iter().flat_map(|signer| {
            signer.headers(&self.url, body, SystemTime::now())
        }) {
            request = request.header(name, value);
        }
        let mut response =
            request.send(body).map_err(|err| self.transport(&err))?;
        let reader = response
            .body_mut()
            .with_config()
            .limit(self.max_reply_bytes as u64 + 1);
        let reply =
            reader.read_to_vec().map_err(|err| self.transport(&err))?;
        let reply = self.keys.hide_known(&String::from_utf8_lossy(&reply));

        let status = response.status();
        let hint = match status.as_u16() {
            status if is_block(status, &reply) => return Ok(None),
            200..=299 => return Ok(Some(reply)),
            300..=399 => {
                "; redirects are not followed, so set url to the final address"
            }
            401 | 403 => "; check the key that api_key_env names",
            429 => "; lower rate_limit or concurrency",
            _ => "",
        };
        let message = format!(
            "{} answered {status}: {}{hint}",
            self.public_url(),
            snippet(&self.secrets.hide(&head(reply.trim(), 1000)))
        );
        let is_blocked = failure::parse_json(&reply)
            .is_ok_and(|reply| failure::is_content_block(&reply["error"]));
        let kind = match status.as_u16() {
            400..=499 if is_blocked => FailureKind::Blocked,
            400 | 413 | 422 | 424 => FailureKind::Rejected,
            429 | 502..=504 => FailureKind::Silent,
            _ => FailureKind::Wrong,
        };
        Err((
            Failure::of(kind, message),
            retry::advice(status.as_u16(), response.headers()),
        ))
    }

    fn transport(&self, err: &ureq::Error) -> (Failure, Retry) {
        let url = self.public_url();
        let problem = match err {
            ureq::Error::BodyExceedsLimit(_) => {
                let problem = format!(
                    "the reply is over {} bytes; raise max_reply_bytes",
                    self.max_reply_bytes
                );
                return (Failure::wrong(problem), Retry::Never);
            }
            ureq::Error::Timeout(_) => {
                format!("{url} did not answer in time; raise --timeout")
            }
            _ => format!(
                "no answer from {url}: {}",
                self.secrets.hide(&err.to_string())
            ),
        };
        (Failure::silent(problem), Retry::Soon)
    }
}

fn address(url: &str) -> Result<Uri, Error> {
    let is_web = |url: &Uri| {
        matches!(url.scheme_str(), Some("http" | "https"))
            && url.host().is_some()
    };
    let url = url.parse().ok().filter(is_web);
    let url = url.ok_or_else(|| {
        Error::settings(
            "url is no address",
            "start it with http:// or https://",
        )
    })?;
    if url
        .authority()
        .is_some_and(|authority| authority.as_str().contains('@'))
    {
        return Err(Error::settings(
            "url holds a user or password",
            "pass secrets by api_key_env",
        ));
    }
    Ok(url)
}

fn is_local(url: &Uri) -> bool {
    let host = url.host().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost"
        || host.parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback())
}

fn key(variable: &str) -> Result<String, Error> {
    settings::variable(variable).ok_or_else(|| {
        // Someone may have pasted the key itself, which must not be echoed.
        let is_name = variable.bytes().all(|b| {
            b.is_ascii_uppercase() || b.is_ascii_digit() || b == b'_'
        });
        let name = if is_name { variable } else { "that api_key_env names" };
        Error::settings(
            format!("the environment variable {name} is not set"),
            "put the key in it",
        )
    })
}

fn headers(config: &Config, key: Option<&str>) -> Result<HeaderMap, Error> {
    let mut headers = HeaderMap::new();
    headers.insert(
        header::CONTENT_TYPE,
        HeaderValue::from_static("application/json"),
    );
    if config
        .headers
        .keys()
        .any(|name| name.eq_ignore_ascii_case("authorization"))
    {
        return Err(Error::settings(
            "headers holds a secret",
            "pass it by api_key_env",
        ));
    }
    let secret = key.map(|key| match &config.api_key_header {
        Some(name) => (name.clone(), key.to_owned()),
        None => ("authorization".to_owned(), format!("Bearer {key}")),
    });
    for (name, value) in config.headers.clone().into_iter().chain(secret) {
        let (Ok(key), Ok(value)) =
            (HeaderName::try_from(&name), HeaderValue::try_from(value))
        else {
            return Err(Error::settings(
                format!("the header {} is not valid", quoted(&name)),
                "keep to printable ASCII",
            ));
        };
        headers.insert(key, value);
    }
    Ok(headers)
}

/// Returns ring's ciphers. The default provider, aws-lc, takes ten times as
/// long to build.
#[expect(deprecated, reason = "it has no post-quantum key exchange")]
fn cryptography() -> rustls::crypto::CryptoProvider {
    rustls::crypto::ring::default_provider()
}
