//! Makes a detector of a backend.

use std::{
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use serde::Serialize;

use super::{backend::Backend, cache, cache::Cache, reply::Reply};
use crate::{
    model::{
        Answer, DetectError, Detector, Identity, RuleInfo, Scorer, Slots, lock,
    },
    remote::failure::{Failure, Kind},
    stats::round,
};

/// A target that has never answered is given up after this many calls of one
/// kind of failure, or a mixture in proportion.
fn patience(kind: Kind) -> u32 {
    match kind {
        Kind::Rejected => 96,
        Kind::Wrong => 12,
        Kind::Silent => 3,
        Kind::Fatal => 1,
    }
}

/// One that has answered is given up after this many silences in a row.
const SILENCES_IN_A_ROW: u32 = 50;

/// The settings that come after a backend's replies. They can change
/// without making the cache stale.
#[derive(Clone, Debug, Default)]
pub struct Policy {
    pub name: Option<String>,
    /// `None` for a backend that has no scores.
    pub threshold: Option<f64>,
    pub exclude_rule_ids: Vec<String>,
    pub concurrency: Option<usize>,
}

pub struct Target {
    backend: Box<dyn Backend>,
    /// The backend's identity, with the version that the user gave it.
    identity: Identity,
    policy: Policy,
    slots: Option<Slots>,
    cache: Option<(Arc<Cache>, cache::Key)>,
    latencies: Option<Mutex<Vec<Duration>>>,
    health: Mutex<Health>,
}

#[derive(Default)]
struct Health {
    has_answered: bool,
    failures: u32,
    silences: u32,
    given_up: Option<DetectError>,
}

/// How long the calls to a detector took, in milliseconds.
#[derive(Debug, Serialize)]
pub struct Latency {
    pub calls: usize,
    pub p50: f64,
    pub p90: f64,
    pub p95: f64,
    pub p99: f64,
    pub max: f64,
}

impl Target {
    pub(super) fn new(
        backend: Box<dyn Backend>,
        version: Option<String>,
        policy: Policy,
    ) -> Target {
        let identity = version
            .into_iter()
            .fold(backend.identity(), |id, v| id.with("version", v));
        let slots = policy.concurrency.map(Slots::new);
        Target {
            backend,
            identity,
            policy,
            slots,
            cache: None,
            latencies: None,
            health: Mutex::default(),
        }
    }

    pub fn cached(self, cache: Option<Arc<Cache>>) -> Target {
        let mut identity = self.identity.clone();
        if self.policy.threshold.is_none() {
            // The rule engine is ours, so a release may correct its verdicts.
            identity = identity.with("engine", env!("CARGO_PKG_VERSION"));
        }
        Target {
            cache: cache.map(|cache| (cache, cache::key(&identity))),
            ..self
        }
    }

    pub fn timed(self, timed: bool) -> Target {
        Target { latencies: timed.then(Mutex::default), ..self }
    }

    /// Returns nearest-rank percentiles. Cached replies are not calls.
    pub fn latency(&self) -> Option<Latency> {
        let mut times = lock(self.latencies.as_ref()?);
        times.sort_unstable();
        let at = |percent: usize| {
            let rank = (times.len() * percent).div_ceil(100).checked_sub(1)?;
            Some(round(times[rank].as_secs_f64() * 1000.0, 3))
        };
        Some(Latency {
            calls: times.len(),
            p50: at(50)?,
            p90: at(90)?,
            p95: at(95)?,
            p99: at(99)?,
            max: at(100)?,
        })
    }

    /// Lets the backend go, and reports what only then comes to light. If its
    /// replies cannot be trusted, they leave the cache too.
    pub fn close(&self) -> Result<(), DetectError> {
        let Err(failure) = self.backend.close() else { return Ok(()) };
        let forgotten =
            self.cache.iter().try_for_each(|(cache, key)| cache.forget(key));
        Err(DetectError::fatal(forgotten.err().unwrap_or(failure)))
    }

    /// Reports whether it was asked, and never gave a verdict.
    pub fn never_answered(&self) -> bool {
        let health = lock(&self.health);
        !health.has_answered && health.failures > 0
    }

    fn ask(&self, texts: &[&str]) -> Vec<Result<Reply, Failure>> {
        let mut replies = Vec::with_capacity(texts.len());
        let usual =
            if self.latencies.is_some() { 1 } else { texts.len().max(1) };
        for batch in texts.chunks(self.backend.batch_size().unwrap_or(usual)) {
            let _slot = self.slots.as_ref().map(Slots::take);
            let start = Instant::now();
            replies.extend(self.backend.ask(batch));
            self.latencies
                .iter()
                .for_each(|times| lock(times).push(start.elapsed()));
        }
        replies
    }

    fn ask_cached(
        &self,
        texts: &[&str],
    ) -> Result<Vec<Result<Reply, Failure>>, Failure> {
        let Some((cache, key)) = &self.cache else {
            return Ok(self.ask(texts));
        };
        let known = texts
            .iter()
            .map(|text| cache.get(key, text))
            .collect::<Result<Vec<_>, _>>()?;
        let unknown: Vec<&str> = texts
            .iter()
            .zip(&known)
            .filter(|t| t.1.is_none())
            .map(|t| *t.0)
            .collect();
        let fresh = self.ask(&unknown);
        // An error or an incomplete verdict deserves another try.
        let keep = unknown
            .iter()
            .zip(&fresh)
            .filter_map(|(text, reply)| Some((*text, reply.as_ref().ok()?)));
        let keep: Vec<_> =
            keep.filter(|(_, reply)| reply.not_evaluated.is_empty()).collect();
        if !keep.is_empty() {
            cache.put(key, &keep)?;
        }
        let mut fresh = fresh.into_iter();
        Ok(known
            .into_iter()
            .filter_map(|known| known.map(Ok).or_else(|| fresh.next()))
            .collect())
    }

    /// Notes how a call went, and returns the error that ends the run, if any.
    fn check_health(
        &self,
        replies: &[Result<Reply, Failure>],
    ) -> Option<DetectError> {
        let health = &mut *lock(&self.health);
        let failures = replies.iter().filter_map(|reply| reply.as_ref().err());
        health.has_answered |= replies.iter().any(Result::is_ok);
        let Some(worst) = failures.max_by_key(|failure| failure.kind as u8)
        else {
            health.silences = 0;
            return None;
        };
        let is_silent = worst.kind == Kind::Silent;
        health.silences = if is_silent { health.silences + 1 } else { 0 };
        let weight = patience(Kind::Rejected) / patience(worst.kind);
        health.failures = health.failures.saturating_add(weight);
        let name = self.policy.name.as_ref().unwrap_or(&self.identity.name);
        let message = if worst.kind == Kind::Fatal {
            worst.to_string()
        } else if !health.has_answered
            && health.failures >= patience(Kind::Rejected)
        {
            format!(
                "{name} has not given one verdict, so the run was stopped: \
                 {worst}"
            )
        } else if health.silences >= SILENCES_IN_A_ROW {
            format!(
                "{name} has stopped answering, so the run was stopped: {worst}"
            )
        } else {
            return None;
        };
        Some(
            health.given_up.get_or_insert(DetectError::fatal(message)).clone(),
        )
    }
}

/// A detector seen as a scorer.
pub struct Scores<'a>(pub &'a dyn Detector);

impl Scorer for Scores<'_> {
    fn score(&self, text: &str) -> Result<f64, DetectError> {
        self.0.detect(text)?.score().ok_or_else(|| {
            DetectError::fatal(
                "the scorer's reply has no \"score\"; have it give one",
            )
        })
    }

    fn concurrency(&self) -> Option<usize> {
        self.0.concurrency()
    }
}

impl Detector for Target {
    fn detect(&self, text: &str) -> Answer {
        self.detect_batch(&[text])
            .pop()
            .unwrap_or_else(|| Err(DetectError::new("no reply")))
    }

    fn detect_batch(&self, texts: &[&str]) -> Vec<Answer> {
        if let Some(fatal) = lock(&self.health).given_up.clone() {
            return vec![Err(fatal); texts.len()];
        }
        let replies = self
            .ask_cached(texts)
            .unwrap_or_else(|failure| vec![Err(failure); texts.len()]);
        let fatal = self.check_health(&replies);
        let Policy { threshold, exclude_rule_ids, .. } = &self.policy;
        let answer = |reply: Result<Reply, Failure>| match reply {
            Ok(reply) => reply
                .verdict(threshold.unwrap_or(f64::INFINITY), exclude_rule_ids),
            Err(failure) => {
                Err(fatal.clone().unwrap_or_else(|| DetectError::new(failure)))
            }
        };
        replies.into_iter().map(answer).collect()
    }

    fn identity(&self) -> Identity {
        let mut identity = self.identity.clone();
        identity.name = self.policy.name.clone().unwrap_or(identity.name);
        match self.policy.threshold {
            Some(threshold) => identity
                .with("threshold", threshold)
                .with("exclude_rule_ids", &self.policy.exclude_rule_ids[..]),
            None => identity,
        }
    }

    fn rules(&self) -> Vec<RuleInfo> {
        self.backend.rules()
    }

    fn batch_size(&self) -> Option<usize> {
        self.backend.batch_size()
    }

    fn concurrency(&self) -> Option<usize> {
        self.policy.concurrency
    }
}
