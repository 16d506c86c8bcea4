//! Signs requests to Bedrock, by AWS's Signature Version 4.

use std::time::SystemTime;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use ring::hmac;
use ureq::http::Uri;

use crate::{input::sha256, model::Error, remote::settings::variable};

const SERVICE: &str = "bedrock";
const ALGORITHM: &str = "AWS4-HMAC-SHA256";
/// The path is signed with its escapes escaped once more.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'~');

pub struct Signer {
    region: String,
    key_id: String,
    secret: String,
    token: Option<String>,
}

impl Signer {
    pub fn from_environment(region: String) -> Result<Signer, Error> {
        match variable("AWS_ACCESS_KEY_ID")
            .zip(variable("AWS_SECRET_ACCESS_KEY"))
        {
            Some((key_id, secret)) => Ok(Signer {
                region,
                key_id,
                secret,
                token: variable("AWS_SESSION_TOKEN"),
            }),
            None => Err(Error::settings(
                "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY are not both set",
                "set them, as `aws configure export-credentials --format env` \
                 prints them, or name a Bedrock API key in api_key_env",
            )),
        }
    }

    pub fn secrets(&self) -> impl Iterator<Item = &String> {
        self.token.iter().chain([&self.secret])
    }

    /// Returns the headers to add to a POST, whose address has no query.
    pub fn headers(
        &self,
        url: &Uri,
        body: &str,
        now: SystemTime,
    ) -> Vec<(&'static str, String)> {
        let time = humantime::format_rfc3339_seconds(now)
            .to_string()
            .replace(['-', ':'], "");
        let scope =
            [&time[.."YYYYMMDD".len()], &self.region, SERVICE, "aws4_request"];
        let host =
            url.authority().map(ToString::to_string).unwrap_or_default();
        let mut headers = vec![("host", host), ("x-amz-date", time.clone())];
        headers.extend(
            self.token.clone().map(|token| ("x-amz-security-token", token)),
        );
        let names =
            Vec::from_iter(headers.iter().map(|(name, _)| *name)).join(";");
        let lines = String::from_iter(
            headers.iter().map(|(name, value)| format!("{name}:{value}\n")),
        );

        let path = utf8_percent_encode(url.path(), ESCAPED);
        let request = format!(
            "POST\n{path}\n\n{lines}\n{names}\n{}",
            sha256(body.as_bytes())
        );
        let credential = scope.join("/");
        let to_sign = format!(
            "{ALGORITHM}\n{time}\n{credential}\n{}",
            sha256(request.as_bytes())
        );
        // Each step's code is the next one's key, and the last is the signature.
        let mut code = format!("AWS4{}", self.secret).into_bytes();
        for step in scope.into_iter().chain([&*to_sign]) {
            code = hmac::sign(
                &hmac::Key::new(hmac::HMAC_SHA256, &code),
                step.as_bytes(),
            )
            .as_ref()
            .to_vec();
        }
        let signature = hex::encode(code);
        let authorization = format!(
            "{ALGORITHM} Credential={}/{credential}, SignedHeaders={names}, \
             Signature={signature}",
            self.key_id
        );
        headers.push(("authorization", authorization));
        headers
    }
}
