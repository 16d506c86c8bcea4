//! The one chat client: a program or a server that a model or an agent lives
//! behind. Judges and agents under test are both asked through it.

use std::{
    collections::HashSet,
    path::Path,
    sync::{
        Mutex,
        atomic::{AtomicU64, Ordering},
    },
};

use serde_json::{Value, json};

use super::{
    chat_server::ChatServer,
    command::Pool,
    failure::{Failure, check_no_error, snippet},
    health::Health,
    secrets::Secrets,
    store::{Database, Key, key_of},
};
use crate::{
    input::chat::Completion,
    model::{DetectError, Error, lock},
};

pub enum Channel {
    Command(Pool),
    Server(Box<ChatServer>),
}

pub struct Endpoint {
    channel: Channel,
    secrets: Secrets,
    /// `None` if the caller decides when to give up.
    health: Option<Health>,
    /// The file, and the key under which this endpoint's replies lie in it.
    cache: Option<(Database, Key)>,
    /// How many replies of earlier runs it has taken.
    cache_hits: AtomicU64,
    /// The requests whose replies it has put in the cache itself.
    added: Mutex<HashSet<Key>>,
}

impl Endpoint {
    pub fn new(
        channel: Channel,
        secrets: Secrets,
        health: Option<Health>,
    ) -> Endpoint {
        Endpoint {
            channel,
            secrets,
            health,
            cache: None,
            cache_hits: 0.into(),
            added: Mutex::default(),
        }
    }

    /// Keeps its replies in a cache. `made_of` is all that they depend on,
    /// other than the request.
    pub fn cache_in(
        &mut self,
        path: &Path,
        made_of: Value,
    ) -> Result<(), Error> {
        self.cache = Some((Database::open(path)?, key_of(made_of)));
        Ok(())
    }

    pub fn cache_hits(&self) -> u64 {
        self.cache_hits.load(Ordering::Relaxed)
    }

    pub fn is_server(&self) -> bool {
        matches!(self.channel, Channel::Server(_))
    }

    /// Reports whether the model has refused to be asked at temperature 0.
    pub fn is_random(&self) -> bool {
        matches!(&self.channel, Channel::Server(server) if server.is_random())
    }

    /// Sends a chat request. `draw` is as for [`Endpoint::call`].
    pub fn complete(
        &self,
        request: &Value,
        draw: &str,
    ) -> Result<Completion, Failure> {
        self.call(request, draw, |reply| {
            check_no_error(reply)?;
            Completion::read(reply)
                .map_err(|why| Endpoint::useless(reply, &why))
        })
    }

    /// Sends a request, and has `read` make sense of the reply.
    ///
    /// A model may answer equal requests differently. `draw` names this one
    /// among them, so that each has an entry of its own in the cache.
    pub fn call<T>(
        &self,
        request: &Value,
        draw: &str,
        read: impl Fn(&Value) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let Some((database, owner)) = &self.cache else {
            return self.send(request, read);
        };
        let key = key_of(json!([request, draw]));
        if let Some(reply) =
            database.get(owner, &key).map_err(Failure::fatal)?
        {
            if !lock(&self.added).contains(&key) {
                self.cache_hits.fetch_add(1, Ordering::Relaxed);
            }
            return read(&reply);
        }
        let (answer, reply) =
            self.send(request, |reply| Ok((read(reply)?, reply.clone())))?;
        // An error deserves another try. A key must not be stored, and to
        // blank it would change the evidence.
        let text = reply.to_string();
        if check_no_error(&reply).is_ok()
            && self.secrets.hide_known(&text) == text
        {
            lock(&self.added).insert(key);
            database.put(owner, &[(key, reply)]).map_err(Failure::fatal)?;
        }
        Ok(answer)
    }

    fn send<T>(
        &self,
        request: &Value,
        read: impl FnOnce(&Value) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        if let Some(given_up) = self.health.as_ref().and_then(Health::given_up)
        {
            return Err(given_up.failure);
        }
        let result = match &self.channel {
            Channel::Command(pool) => pool.call(request, |_, mut reply| {
                self.secrets.hide_in_reported_error(&mut reply);
                read(&reply)
            }),
            Channel::Server(server) => {
                server.post(request).and_then(|reply| read(&reply))
            }
        };
        let result =
            result.map_err(|failure| self.secrets.hide_in_failure(failure));
        if let Some(health) = &self.health {
            // A task may have effects, so none is sent as a test.
            health.note(std::slice::from_ref(&result), || false);
        }
        result
    }

    pub fn useless(reply: &Value, why: &str) -> Failure {
        let shown = snippet(&reply.to_string());
        Failure::wrong(format_args!(
            "the reply is of no use, as {why}: {shown}"
        ))
    }

    /// Ends it, and reports whether its replies can be trusted. If they
    /// cannot, they leave the cache.
    pub fn close(&self) -> Result<(), DetectError> {
        let Channel::Command(pool) = &self.channel else { return Ok(()) };
        let closed = pool.close();
        if let (Err(_), Some((database, owner))) = (&closed, &self.cache) {
            database.forget(owner)?;
        }
        closed
    }
}

impl Drop for Endpoint {
    /// A run that ends in an error must not leave wrong replies either.
    fn drop(&mut self) {
        _ = self.close();
    }
}
