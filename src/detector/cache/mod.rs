//! Replies that are kept, so that a detector need not judge a text twice.

mod audit;

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
};

use serde::{Deserialize, Serialize};
use serde_json::json;

use self::audit::Audit;
use super::{
    query::Query,
    recheck::{Recheck, Witnesses},
    reply::{Reply, Turn},
};
use crate::{
    input::folder_of,
    model::{DetectError, Error, Hashes, Identity, Warning, lock},
    remote::{
        failure::Failure,
        store::{Database, Key, key_of},
    },
};

/// A file of replies, which several detectors may share.
pub struct Cache {
    database: Arc<Database>,
    pub(super) folder: PathBuf,
}

/// The part of a cache that is one detector's.
pub struct CachedReplies {
    database: Arc<Database>,
    /// What errors call the detector.
    name: String,
    key: Key,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The key under which earlier releases kept this detector's replies,
    /// until those have been moved.
    former_key: Option<Key>,
    run: Run,
    used: u64,
    dropped: u64,
    is_unchecked: bool,
}

#[derive(Default)]
struct Run {
    audit: Audit,
    /// The texts that it has added, which need no check.
    added: Hashes,
    /// How many replies of earlier runs it has taken.
    used: u64,
}

/// A reply as the file has it.
#[derive(Serialize, Deserialize)]
struct Row {
    #[serde(flatten)]
    reply: Reply,
    #[serde(skip_serializing_if = "Option::is_none")]
    turn: Option<(i64, i64)>,
    /// Whether the reply had a rewrite. Earlier releases did not look.
    rewritten: Option<bool>,
}

impl Row {
    fn of(reply: &Reply) -> Row {
        let turn = reply.turn.map(|turn| (turn.child, turn.number));
        let rewritten = Some(reply.rewrite.is_some());
        Row { reply: reply.clone(), turn, rewritten }
    }

    fn into_reply(self) -> Reply {
        let turn = self.turn.map(|(child, number)| Turn { child, number });
        Reply { turn, ..self.reply }
    }
}

impl Cache {
    /// Opens a cache, or makes one. Any other file is left as it is.
    pub fn open(path: &Path) -> Result<Cache, Error> {
        Ok(Cache {
            database: Arc::new(Database::open(path)?),
            folder: folder_of(path).to_owned(),
        })
    }

    /// Returns the replies of a detector, with any that are still kept under
    /// its `former` identity.
    pub(super) fn replies_of(
        &self,
        name: &str,
        identity: &Identity,
        former: &Identity,
    ) -> CachedReplies {
        let key = key_of(json!(identity.settings));
        let former_key = Some(key_of(json!(former.settings)))
            .filter(|&former| former != key);
        CachedReplies {
            database: self.database.clone(),
            name: name.to_owned(),
            key,
            state: Mutex::new(State { former_key, ..State::default() }),
        }
    }
}

fn short(key: &Key) -> u64 {
    u64::from_le_bytes(std::array::from_fn(|byte| key[byte]))
}

impl CachedReplies {
    /// Returns the replies that are known, once a few have been checked.
    /// Other callers wait for that, so that they take none that is stale.
    pub fn get(
        &self,
        queries: &[Query],
        keys: &[Key],
        recheck: &Recheck,
        witnesses: &Witnesses,
    ) -> Result<Vec<Option<Reply>>, DetectError> {
        let state = &mut *lock(&self.state);
        if let Some(former) = state.former_key.take() {
            self.database.rename(&former, &self.key)?;
        }
        let mut known = Vec::with_capacity(queries.len());
        let mut used = 0;
        for (&query, key) in queries.iter().zip(keys) {
            let row: Option<Row> = self.database.get(&self.key, key)?;
            let is_enough = |row: &Row| {
                !recheck.needs_rewrites || row.rewritten == Some(false)
            };
            let reply = row.filter(is_enough).map(Row::into_reply);
            if let Some(reply) = &reply
                && !state.run.added.contains(&short(key))
            {
                if state.run.audit.finds_stale(query, reply, recheck) {
                    self.drop_stale(state)?;
                    return Ok(vec![None; queries.len()]);
                }
                witnesses.note(query, reply, true);
                used += 1;
            }
            known.push(reply);
        }
        state.run.used += used;
        state.used += used;
        Ok(known)
    }

    /// Empties it. The run can go on, unless it has taken replies on trust.
    fn drop_stale(&self, state: &mut State) -> Result<(), DetectError> {
        state.dropped += self.database.forget(&self.key)?;
        if state.run.audit.has_checked_all(state.run.used) {
            return Ok(());
        }
        Err(DetectError::stop_all(format_args!(
            "{} no longer gives the verdicts that the cache held, and this \
             run had used some; they have been dropped, so run it again",
            self.name
        )))
    }

    /// Keeps new replies. An error or an incomplete one deserves another try.
    pub fn put(
        &self,
        keys: &[Key],
        replies: &[Result<Reply, Failure>],
    ) -> Result<(), DetectError> {
        let mut to_keep = Vec::new();
        for (key, reply) in keys.iter().zip(replies) {
            if let Ok(reply) = reply
                && reply.not_evaluated.is_empty()
            {
                to_keep.push((*key, json!(Row::of(reply))));
            }
        }
        if to_keep.is_empty() {
            return Ok(());
        }
        let added = to_keep.iter().map(|(key, _)| short(key));
        lock(&self.state).run.added.extend(added);
        self.database.put(&self.key, &to_keep)
    }

    /// Notes that these programs were in step to their end.
    pub fn confirm(&self, children: &[i64]) -> Result<(), DetectError> {
        if children.is_empty() {
            return Ok(());
        }
        self.database.confirm(&self.key, children)
    }

    /// Drops all of this detector's replies.
    pub fn forget(&self) -> Result<(), DetectError> {
        self.database.forget(&self.key).map(drop)
    }

    /// Notes that some replies are in use which could not be checked.
    pub fn note_unchecked(&self) {
        lock(&self.state).is_unchecked = true;
    }

    /// Ends a run, so that the next one makes its own checks.
    pub fn end_run(&self) {
        let state = &mut *lock(&self.state);
        state.is_unchecked = std::mem::take(&mut state.run).audit.has_failed();
    }

    pub fn counts(&self) -> BTreeMap<String, u64> {
        let State { used, dropped, .. } = *lock(&self.state);
        [("from_cache", used), ("dropped_from_cache", dropped)]
            .into_iter()
            .filter(|&(_, count)| count > 0)
            .map(|(name, count)| (name.to_owned(), count))
            .collect()
    }

    pub fn warning(&self) -> Option<Warning> {
        lock(&self.state).is_unchecked.then(|| {
            Warning::new(
                "cache_unchecked",
                format_args!(
                    "{} did not answer, so its verdicts from the cache are \
                     unchecked; they are wrong if it has changed, so run \
                     again once it can be reached",
                    self.name
                ),
            )
        })
    }
}
