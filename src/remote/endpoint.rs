//! A program or a server that an agent lives behind.

use serde_json::{Map, Value};

use super::{
    command::Pool,
    failure::{Failure, check_no_error, snippet},
    health::Health,
    http::Client,
    secrets::Secrets,
};
use crate::model::{DetectError, Identity};

pub(super) enum Channel {
    Command(Pool),
    /// With the keys that every request gets.
    Http(Box<Client>, Map<String, Value>),
}

pub struct Endpoint {
    pub(super) channel: Channel,
    pub identity: Identity,
    /// The limit of our tool loop, which an adapter does not use.
    pub max_steps: Option<u32>,
    pub concurrency: Option<usize>,
    pub(super) health: Health,
    pub(super) secrets: Secrets,
}

impl Endpoint {
    pub fn is_http(&self) -> bool {
        matches!(self.channel, Channel::Http(..))
    }

    /// Sends a request, and has `read` make sense of the reply.
    pub fn call<T>(
        &self,
        request: &Value,
        read: impl FnOnce(Value) -> Result<T, String>,
    ) -> Result<T, Failure> {
        if let Some(given_up) = self.health.given_up() {
            return Err(given_up.failure);
        }
        let result = self
            .send(request, read)
            .map_err(|failure| self.secrets.hide_in_failure(failure));
        // A task may have effects, so none is sent as a test.
        self.health.note(std::slice::from_ref(&result), || false);
        result
    }

    fn send<T>(
        &self,
        request: &Value,
        read: impl FnOnce(Value) -> Result<T, String>,
    ) -> Result<T, Failure> {
        let read = |mut reply: Value| {
            self.secrets.hide_in_reported_error(&mut reply);
            let shown = snippet(&reply.to_string());
            // An adapter may report an error with what it did before it.
            if self.max_steps.is_some() {
                check_no_error(&reply)?;
            }
            read(reply).map_err(|why| {
                Failure::wrong(format_args!(
                    "the reply is of no use, as {why}: {shown}"
                ))
            })
        };
        match &self.channel {
            Channel::Command(pool) => {
                pool.call(request, |_, reply| read(reply))
            }
            Channel::Http(client, extra) => {
                let mut body = extra.clone();
                body.extend(request.as_object().cloned().unwrap_or_default());
                read(client.post(&body.into())?)
            }
        }
    }

    /// Ends it, and reports whether its replies can be trusted.
    pub fn close(&self) -> Result<(), DetectError> {
        match &self.channel {
            Channel::Command(pool) => pool.close(),
            Channel::Http(..) => Ok(()),
        }
    }
}
