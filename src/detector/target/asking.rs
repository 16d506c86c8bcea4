//! How a target gets its replies: from the cache, or by calls to its backend.

use std::{sync::atomic::Ordering::Relaxed, time::Instant};

use super::Target;
use crate::{
    detector::{
        cache::CachedReplies,
        query::{KeptQuery, Query},
        recheck::Recheck,
        reply::Reply,
    },
    model::{DetectError, Slots, lock},
    remote::failure::Failure,
};

impl Target {
    /// Makes one call, and hides the secrets in what comes back.
    fn call(&self, queries: &[Query]) -> Vec<Result<Reply, Failure>> {
        let hide = |(reply, query): (Result<Reply, Failure>, &Query)| {
            let mut reply =
                reply.map_err(|f| self.secrets.hide_in_failure(f))?;
            if !self.backend.is_built_in() {
                for text in texts_of(&mut reply) {
                    *text = self.secrets.hide_in_reply(text);
                }
            }
            // Many a detector echoes the text, which is no rewrite.
            reply.rewrite.take_if(|rewrite| {
                *rewrite == self.secrets.hide_in_reply(query.text())
            });
            Ok(reply)
        };
        self.backend.ask(queries).into_iter().zip(queries).map(hide).collect()
    }

    fn call_once(&self, query: Query) -> Result<Reply, Failure> {
        self.call(&[query]).remove(0)
    }

    /// Asks the backend, for as long as it has not been given up.
    pub(super) fn ask(
        &self,
        queries: &[Query],
    ) -> Vec<Result<Reply, Failure>> {
        let mut replies = Vec::with_capacity(queries.len());
        // A timed call is one text, unless the backend has batches of its own.
        let usual_size =
            if self.latencies.is_some() { 1 } else { queries.len().max(1) };
        let batch_size = self.backend.batch_size();
        for batch in queries.chunks(batch_size.unwrap_or(usual_size)) {
            let _slot = self.slots.as_ref().map(Slots::take);
            if let Some(given_up) = self.health.given_up() {
                replies.resize(queries.len(), Err(given_up.failure));
                break;
            }
            let start = Instant::now();
            let results = self.call(batch);
            if let Some(times) = &self.latencies {
                lock(times).push(start.elapsed());
            }
            for (&query, result) in batch.iter().zip(&results) {
                if let Ok(reply) = result {
                    self.note_answered(query);
                    self.witnesses.note(query, reply, false);
                }
            }
            // Without batches of its own, each text was a call. Before its
            // first answer it has more time, as a log may lack many texts.
            let is_one_call = batch_size.is_some()
                || self.answered.get().is_none()
                || results.iter().all(Result::is_ok);
            for call in
                results.chunks(if is_one_call { batch.len() } else { 1 })
            {
                self.health.note(call, || self.is_alive());
            }
            replies.extend(results);
        }
        replies
    }

    fn note_answered(&self, query: Query) {
        if self.answered.get().is_none() {
            self.health.note_answer();
            self.answered.get_or_init(|| query.keep());
        }
    }

    fn is_alive(&self) -> bool {
        let query =
            self.answered.get().map_or(Query::HARMLESS, KeptQuery::get);
        self.call_once(query).is_ok()
    }

    /// Lends `check` the means to ask again.
    pub(super) fn rechecking<T>(
        &self,
        check: impl FnOnce(&Recheck) -> T,
    ) -> T {
        check(&Recheck {
            ask: &|query| {
                let _slot = self.slots.as_ref().map(Slots::take);
                self.call_once(query)
            },
            is_flag: &|reply| match &self.settings.decision {
                Some(decision) => decision.is_flag(reply),
                None => reply.flagged == Some(true),
            },
            needs_rewrites: self.needs_rewrites.load(Relaxed),
        })
    }

    /// Returns a result for each query, and asks only about those not known.
    pub(super) fn get_or_ask(
        &self,
        cache: &CachedReplies,
        queries: &[Query],
    ) -> Result<Vec<Result<Reply, Failure>>, DetectError> {
        let key = |&query: &Query| self.backend.cache_key(query);
        let keys = Vec::from_iter(queries.iter().map(key));
        let known = self.rechecking(|recheck| {
            cache.get(queries, &keys, recheck, &self.witnesses)
        })?;
        let mut unknown = Vec::new();
        let mut unknown_keys = Vec::new();
        for ((&query, key), reply) in queries.iter().zip(keys).zip(&known) {
            if reply.is_none() {
                unknown.push(query);
                unknown_keys.push(key);
            } else {
                self.note_answered(query);
            }
        }
        let fresh = self.ask(&unknown);
        cache.put(&unknown_keys, &fresh)?;
        let mut fresh = fresh.into_iter();
        let or_fresh =
            |known: Option<Reply>| known.map(Ok).or_else(|| fresh.next());
        Ok(known.into_iter().filter_map(or_fresh).collect())
    }
}

/// Returns the parts of a reply in which a detector may write anything.
fn texts_of(reply: &mut Reply) -> impl Iterator<Item = &mut String> {
    let of_findings = reply.findings.iter_mut().flat_map(|finding| {
        [&mut finding.rule_id, &mut finding.category]
            .into_iter()
            .chain(&mut finding.matched_field)
    });
    of_findings.chain(&mut reply.not_evaluated).chain(&mut reply.rewrite)
}
