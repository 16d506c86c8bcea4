//! A pool of long-lived programs that answer a line of JSON with a line of
//! JSON.
//!
//! A child has one request at a time. The lines carry no ids, so that is the
//! only way to be sure which request an answer belongs to, and a child whose
//! answer is late, doubled or not JSON is replaced.

use std::{collections::HashSet, sync::Mutex, time::Instant};

use serde_json::Value;

use super::{
    child::{Child, GRACE},
    config::Config,
};
use crate::{
    model::{DetectError, lock},
    remote::{
        failure,
        failure::{Failure, snippet},
        secrets::Secrets,
    },
};

/// Starts a child whenever a caller finds none idle.
pub struct Pool {
    config: Config,
    secrets: Secrets,
    idle: Mutex<Vec<Child>>,
    /// The ids of the children that were closed with no answer left over.
    ended_well: Mutex<HashSet<i64>>,
}

impl Pool {
    pub fn new(config: Config) -> Pool {
        Pool {
            secrets: Secrets::of(&config.argv.clone().into()),
            config,
            idle: Mutex::default(),
            ended_well: Mutex::default(),
        }
    }

    /// Sends a request, and has `read` make sense of the answer, given the
    /// id of the child and the number of its earlier answers.
    pub fn call<T>(
        &self,
        request: &Value,
        read: impl FnOnce((i64, i64), Value) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        self.exchange(request, read)
            .map_err(|failure| self.secrets.hide_in_failure(failure))
    }

    fn exchange<T>(
        &self,
        request: &Value,
        read: impl FnOnce((i64, i64), Value) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let line = format!("{request}\n");
        let idle = lock(&self.idle).pop();
        let mut child = idle.map_or_else(|| Child::start(&self.config), Ok)?;
        let mut reply = child.exchange(&line, &self.config);
        // It may have died of its last request, so this one gets a fresh
        // child.
        if child.answers > 0 && child.has_ended && reply.is_err() {
            child = Child::start(&self.config)?;
            reply = child.exchange(&line, &self.config);
        }
        let reply = reply.and_then(|reply| failure::parse_json(&reply));
        // An error that it reports itself leaves it in step.
        let is_reported_error =
            reply.as_ref().is_ok_and(|reply| reply.get("error").is_some());
        let result = reply
            .and_then(|reply| read((child.id, child.answers), reply))
            .map_err(|failure| child.explain(failure));
        if result.is_ok() || is_reported_error {
            child.answers += 1;
            lock(&self.idle).push(child);
        }
        result
    }

    pub fn has_ended_well(&self, child: i64) -> bool {
        lock(&self.ended_well).contains(&child)
    }

    /// Ends the children. One that has an answer left over gave two for some
    /// request, and so every later one for the wrong request.
    pub fn close(&self) -> Result<(), DetectError> {
        let mut children = std::mem::take(&mut *lock(&self.idle));
        children.iter_mut().for_each(Child::end_input);
        let deadline = Instant::now() + GRACE;
        for child in &mut children {
            // One that is an answer behind has a text still to judge.
            if let Some(answer) =
                child.left_over_answer(deadline + 2 * child.slowest)
            {
                let reason = format!(
                    "{} gave more answers than it was asked for, so they may \
                     belong to other texts; have it print one line for each \
                     request. Left over",
                    self.config.argv[0]
                );
                return Err(DetectError::stop(reason)
                    .quoting(snippet(&self.secrets.hide(&answer))));
            }
            if !child.has_failed() {
                lock(&self.ended_well).insert(child.id);
            }
        }
        Ok(())
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        _ = self.close();
    }
}
