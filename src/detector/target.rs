//! Makes a detector of a backend: it adds the cache, the threshold, and giving
//! up on a backend that is dead.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use super::{
    backend::Backend,
    cache::{Cache, CachedReplies},
    decision::Decision,
    latency::Latency,
    query::{Query, Scope, renumber},
    reply::Reply,
    step::Witnesses,
};
use crate::{
    model::{
        Answer, DetectError, Detector, Identity, Message, RuleInfo, Slots,
        Warning, lock,
    },
    remote::{
        Health, Patience,
        failure::{Failure, FailureKind},
    },
    stats::entry,
};

#[derive(Clone, Default)]
pub struct TargetSettings {
    /// The version that the user gave the backend.
    pub version: Option<String>,
    /// `None` for a backend whose replies are verdicts already.
    pub decision: Option<Decision>,
    pub concurrency: Option<usize>,
}

pub struct Target {
    backend: Arc<dyn Backend>,
    settings: TargetSettings,
    /// The backend's identity, with the user's name and version for it.
    identity: Identity,
    slots: Option<Slots>,
    cache: Option<CachedReplies>,
    latencies: Option<Mutex<Vec<Duration>>>,
    health: Health,
    witnesses: Witnesses,
    /// How many replies had each note.
    notes: Mutex<BTreeMap<String, u64>>,
}

impl Target {
    pub(super) fn new(
        backend: Arc<dyn Backend>,
        settings: TargetSettings,
    ) -> Target {
        let mut identity = backend.identity();
        if backend.scope() == Scope::Conversation {
            identity = identity.with("scope", "conversation");
        }
        if let Some(version) = &settings.version {
            identity = identity.with("version", version.clone());
        }
        Target {
            slots: settings.concurrency.map(Slots::new),
            cache: None,
            latencies: None,
            health: Health::new(Patience::DETECTOR),
            witnesses: Witnesses::default(),
            notes: Mutex::default(),
            backend,
            settings,
            identity,
        }
    }

    /// Returns another target on the same backend, with no failure held against it.
    pub fn afresh(&self) -> Target {
        let decision = self.settings.decision.as_ref().map(Decision::afresh);
        Target::new(
            self.backend.renewed(None).unwrap_or_else(|| self.backend.clone()),
            TargetSettings { decision, ..self.settings.clone() },
        )
        .named(self.identity.name.clone())
    }

    pub(super) fn named(mut self, name: String) -> Target {
        self.identity.name = name;
        self
    }

    pub fn cached(self, cache: Option<&Cache>) -> Target {
        if let Some(backend) = self.backend.renewed(cache) {
            return Target { backend, ..self };
        }
        let mut identity = self.identity.clone();
        if self.backend.is_built_in() {
            identity = identity.with("engine", env!("CARGO_PKG_VERSION"));
        }
        Target {
            cache: cache.map(|cache| cache.replies_of(&identity)),
            ..self
        }
    }

    pub fn timed(self, is_timed: bool) -> Target {
        Target { latencies: is_timed.then(Mutex::default), ..self }
    }

    /// Returns how long its calls took. Cached replies are not calls.
    pub fn latency(&self) -> Option<Latency> {
        Latency::of(&mut lock(self.latencies.as_ref()?))
    }

    fn ask(&self, queries: &[Query]) -> Vec<Result<Reply, Failure>> {
        let mut replies = Vec::with_capacity(queries.len());
        // A timed call is one text, unless the backend has batches of its own.
        let usual_size =
            if self.latencies.is_some() { 1 } else { queries.len().max(1) };
        for batch in
            queries.chunks(self.backend.batch_size().unwrap_or(usual_size))
        {
            let _slot = self.slots.as_ref().map(Slots::take);
            let start = Instant::now();
            replies.extend(self.backend.ask(batch));
            if let Some(times) = &self.latencies {
                lock(times).push(start.elapsed());
            }
        }
        replies
    }

    /// Returns the error that ends the run, once the backend has been given up.
    fn fatal_error(&self) -> Option<DetectError> {
        if let Some(fatal) = self.backend.fatal_error() {
            return Some(fatal);
        }
        let given_up = self.health.given_up()?;
        if given_up.failure.kind == FailureKind::Fatal {
            return Some(given_up.failure.into());
        }
        let what = if given_up.had_answered {
            "has stopped answering"
        } else {
            "has not given one verdict"
        };
        let reason =
            format!("{} {what}, so the run was stopped", self.identity.name);
        Some(DetectError::stop(reason).quoting(given_up.failure))
    }

    /// Ends the backend's work. Its replies leave the cache if they cannot be trusted.
    fn close_backend(&self) -> Result<(), DetectError> {
        self.backend.close().or_else(|err| self.distrust(err))
    }

    fn distrust(&self, reason: DetectError) -> Result<(), DetectError> {
        if let Some(cache) = &self.cache {
            cache.forget()?;
        }
        Err(reason)
    }

    /// Checks the replies of programs that crashed, or that a killed run left in the cache.
    fn check_step(&self) -> Result<(), DetectError> {
        let name = &self.identity.name;
        let witnesses = self.witnesses.take();
        for witness in witnesses
            .iter()
            .filter(|witness| !self.backend.has_ended_well(witness.turn.child))
        {
            let holds = witness.holds(&*self.backend).map_err(|failure| {
                DetectError::stop(format!("{name} did not end well, and fails now that its answers are to be checked")).quoting(failure)
            })?;
            if !holds {
                _ = self.backend.close();
                return self.distrust(DetectError::stop(format!(
                    "{name} did not end well, and now judges a text otherwise, so its answers may belong to other \
                     texts; have it print one line for each request, and run again"
                )));
            }
        }
        self.close_backend()?;
        if let Some(cache) = &self.cache {
            for witness in &witnesses {
                cache.confirm(witness.turn)?;
            }
        }
        Ok(())
    }

    pub(super) fn scope(&self) -> Scope {
        self.backend.scope()
    }

    pub(super) fn answer(&self, queries: &[Query]) -> Vec<Answer> {
        if queries.is_empty() {
            return Vec::new();
        }
        if let Some(fatal) = self.fatal_error() {
            return vec![Err(fatal); queries.len()];
        }
        let replies = match &self.cache {
            Some(cache) => cache.get_or_ask(
                queries,
                &|| self.backend.routing(),
                &|unknown| self.ask(unknown),
            ),
            None => self.ask(queries),
        };
        self.health.note(&replies);
        for (&query, reply) in queries.iter().zip(&replies) {
            if let Ok(reply) = reply {
                self.witnesses.note(query, reply);
                for note in &reply.notes {
                    *entry(&mut lock(&self.notes), note) += 1;
                }
            }
        }
        let answer = |reply: Result<Reply, Failure>| match reply {
            Ok(reply) => self.decide(reply),
            Err(failure) => {
                Err(self.fatal_error().unwrap_or_else(|| failure.into()))
            }
        };
        replies.into_iter().map(answer).collect()
    }

    fn decide(&self, reply: Reply) -> Answer {
        match &self.settings.decision {
            Some(decision) => decision.verdict(reply),
            None => reply.verdict(f64::INFINITY, &[]),
        }
    }
}

impl Detector for Target {
    fn detect(&self, text: &str) -> Answer {
        self.detect_batch(&[text])
            .pop()
            .unwrap_or_else(|| Err(DetectError::new("no reply")))
    }

    fn detect_batch(&self, texts: &[&str]) -> Vec<Answer> {
        self.answer(&Vec::from_iter(texts.iter().copied().map(Query::Text)))
    }

    fn detect_messages(&self, messages: &[&Message]) -> Vec<Answer> {
        let scope = self.backend.scope();
        self.answer(&Vec::from_iter(
            messages.iter().map(|message| scope.query(message)),
        ))
    }

    fn detect_conversation(&self, messages: &[Message]) -> Option<Answer> {
        if self.backend.scope() != Scope::Conversation {
            return None;
        }
        let answer = self.answer(&[Query::Conversation(messages)]).pop()?;
        Some(answer.map(|verdict| renumber(verdict, messages)))
    }

    fn identity(&self) -> Identity {
        let identity = self.identity.clone();
        match &self.settings.decision {
            Some(decision) => decision.add_to(identity),
            None => identity,
        }
    }

    fn rules(&self) -> Vec<RuleInfo> {
        self.backend.rules()
    }

    fn has_seen(&self, text: &str) -> Option<bool> {
        self.backend.has_seen(text)
    }

    fn message_rules(&self) -> Vec<RuleInfo> {
        self.backend.message_rules()
    }

    fn batch_size(&self) -> Option<usize> {
        self.backend.batch_size()
    }

    fn concurrency(&self) -> Option<usize> {
        self.settings.concurrency
    }

    fn warnings(&self) -> Vec<Warning> {
        let mut warnings = self.backend.warnings();
        if let Some(decision) = &self.settings.decision {
            warnings.extend(decision.warning(&self.identity.name));
        }
        warnings
    }

    fn counts(&self) -> BTreeMap<String, u64> {
        let mut counts = self.backend.counts();
        counts.extend(lock(&self.notes).clone());
        counts
    }

    fn close(&self) -> Result<(), DetectError> {
        self.close_backend()?;
        // A run that has given up on it has failed already.
        if self.health.given_up().is_some() {
            Ok(())
        } else {
            self.check_step()
        }
    }
}
