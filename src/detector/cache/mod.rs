//! Replies that are kept, so that no detector is asked twice about a text.

#[cfg(feature = "cache")]
mod database;
#[cfg(not(feature = "cache"))]
mod left_out;

use std::{path::Path, sync::Arc};

use serde_json::Value;
use sha2::{Digest, Sha256};

use super::{
    query::Query,
    reply::{Reply, Turn},
};
use crate::{
    model::{Error, Identity},
    remote::failure::Failure,
};

#[cfg(feature = "cache")]
use self::database::Database;
#[cfg(not(feature = "cache"))]
use self::left_out::Database;

type Replies = Vec<Result<Reply, Failure>>;

/// A file of replies, which several detectors may share.
pub struct Cache(Arc<Database>);

/// The part of a cache that is one detector's.
pub struct CachedReplies {
    database: Arc<Database>,
    /// The SHA-256 of the settings in the detector's identity.
    key: [u8; 32],
}

impl Cache {
    /// Opens a cache, or makes one. Any other file is left as it is.
    pub fn open(path: &Path) -> Result<Cache, Error> {
        Ok(Cache(Arc::new(Database::open(path)?)))
    }

    pub fn replies_of(&self, identity: &Identity) -> CachedReplies {
        let mut settings = Value::from(identity.settings.clone());
        settings.sort_all_objects();
        CachedReplies {
            database: self.0.clone(),
            key: Sha256::digest(settings.to_string()).into(),
        }
    }
}

impl CachedReplies {
    /// Returns a result for each query, and asks only about those not yet known.
    pub fn get_or_ask(
        &self,
        queries: &[Query],
        routing: &dyn Fn() -> String,
        ask: &dyn Fn(&[Query]) -> Replies,
    ) -> Replies {
        self.try_get_or_ask(queries, routing, ask)
            .unwrap_or_else(|broken| vec![Err(broken); queries.len()])
    }

    fn try_get_or_ask(
        &self,
        queries: &[Query],
        routing: &dyn Fn() -> String,
        ask: &dyn Fn(&[Query]) -> Replies,
    ) -> Result<Replies, Failure> {
        let mut known = Vec::with_capacity(queries.len());
        let mut unknown = Vec::new();
        let mut unknown_keys = Vec::new();
        for &query in queries {
            let key = query.key(routing);
            let reply = self.database.get(&self.key, &key)?;
            if reply.is_none() {
                unknown.push(query);
                unknown_keys.push(key);
            }
            known.push(reply);
        }

        let fresh = ask(&unknown);
        let mut to_keep = Vec::new();
        for (key, reply) in unknown_keys.iter().zip(&fresh) {
            // An error or an incomplete verdict deserves another try.
            if let Ok(reply) = reply
                && reply.not_evaluated.is_empty()
            {
                to_keep.push((key, reply));
            }
        }
        if !to_keep.is_empty() {
            self.database.put(&self.key, &to_keep)?;
        }

        let mut fresh = fresh.into_iter();
        Ok(known
            .into_iter()
            .filter_map(|known| known.map(Ok).or_else(|| fresh.next()))
            .collect())
    }

    /// Notes that a program was in step up to a turn.
    pub fn confirm(&self, turn: Turn) -> Result<(), Failure> {
        self.database.confirm(&self.key, turn)
    }

    /// Drops all of this detector's replies.
    pub fn forget(&self) -> Result<(), Failure> {
        self.database.forget(&self.key)
    }
}
