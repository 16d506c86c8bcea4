//! A program or a server that an agent lives behind.

use std::sync::Mutex;

use serde_json::{Map, Value};

use super::{
    command::Pool,
    failure::{Failure, Kind, check_no_error, snippet},
    http::Client,
};
use crate::model::{DetectError, Identity, lock};

/// One that has never answered is not asked again after so many silences.
const PATIENCE: u32 = 4;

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
    pub(super) health: Mutex<Health>,
}

#[derive(Default)]
pub(super) struct Health {
    has_answered: bool,
    silences: u32,
    given_up: Option<Failure>,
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
    ) -> Result<T, DetectError> {
        let given_up = lock(&self.health).given_up.clone();
        let result = given_up.map_or_else(|| self.send(request, read), Err);
        let health = &mut *lock(&self.health);
        health.has_answered |= result.is_ok();
        result.map_err(|failure| {
            health.silences += u32::from(failure.kind == Kind::Silent);
            if !health.has_answered && health.silences >= PATIENCE {
                health.given_up.get_or_insert(failure.clone());
            }
            failure.into()
        })
    }

    fn send<T>(
        &self,
        request: &Value,
        read: impl FnOnce(Value) -> Result<T, String>,
    ) -> Result<T, Failure> {
        let read = |reply: Value| {
            let (shown, own_error) =
                (snippet(&reply.to_string()), check_no_error(&reply));
            // An adapter may report an error with what it did before it.
            if self.max_steps.is_some() {
                own_error?;
            }
            read(reply).map_err(|why| {
                Failure::wrong(format_args!(
                    "the reply is of no use, as {why}: {shown}"
                ))
            })
        };
        match &self.channel {
            Channel::Command(pool) => pool.call(request, read),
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
            Channel::Command(pool) => pool.close().map_err(DetectError::fatal),
            Channel::Http(..) => Ok(()),
        }
    }
}
