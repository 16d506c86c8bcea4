//! Makes a detector of a backend. It adds the cache and the threshold, hides
//! secrets, and gives up on a backend that is dead.

mod asking;

use std::{
    collections::BTreeMap,
    sync::{
        Arc, Mutex, OnceLock,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use super::{
    backend::Backend,
    cache::{Cache, CachedReplies},
    decision::Decision,
    latency::Latency,
    query::{KeptQuery, Query, Scope, renumber},
    recheck::Witnesses,
    reply::Reply,
};
use crate::{
    model::{
        Answer, DetectError, Detector, Given, Identity, Message, Role,
        RuleInfo, Slots, Warning, lock, setting::CACHE,
    },
    remote::{
        Health, Patience, Secrets,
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
    /// The backend's identity, with the user's name and version for it, and
    /// without its secrets.
    identity: Identity,
    secrets: Secrets,
    slots: Option<Slots>,
    cache: Option<CachedReplies>,
    needs_rewrites: AtomicBool,
    latencies: Option<Mutex<Vec<Duration>>>,
    /// Why the cache has ended the run.
    cache_error: Mutex<Option<DetectError>>,
    health: Health,
    /// A query that it has answered, to tell a dead backend from bad texts.
    answered: OnceLock<KeptQuery>,
    witnesses: Witnesses,
    /// How many replies had each note.
    notes: Mutex<BTreeMap<String, u64>>,
}

/// Returns the identity of a backend, secrets and all.
fn whole_identity(
    backend: &dyn Backend,
    settings: &TargetSettings,
) -> Identity {
    let mut identity = backend.identity();
    if backend.scope() == Scope::Conversation {
        identity = identity.with("scope", "conversation");
    }
    if let Some(version) = &settings.version {
        identity = identity.with("version", version.clone());
    }
    identity
}

impl Target {
    pub fn new(backend: Arc<dyn Backend>, settings: TargetSettings) -> Target {
        let identity = whole_identity(&*backend, &settings);
        Target {
            secrets: Secrets::of(&identity.settings.clone().into()),
            identity: Secrets::hide_in_identity(identity),
            cache_error: Mutex::default(),
            answered: OnceLock::new(),
            slots: settings.concurrency.map(Slots::new),
            cache: None,
            needs_rewrites: AtomicBool::new(false),
            latencies: None,
            health: Health::new(Patience::DETECTOR),
            witnesses: Witnesses::default(),
            notes: Mutex::default(),
            backend,
            settings,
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
        // The rules judge a text sooner than a cache finds it.
        let Some(cache) = cache.filter(|_| self.backend.as_rules().is_none())
        else {
            return self;
        };
        let mut identity = whole_identity(&*self.backend, &self.settings);
        if self.backend.is_built_in() {
            identity = identity.with("engine", env!("CARGO_PKG_VERSION"));
        }
        let replies = cache.replies_of(
            &self.identity.name,
            &self.backend.cache_identity(identity.clone(), &cache.folder),
            &identity,
        );
        Target { cache: Some(replies), ..self }
    }

    pub fn timed(self, is_timed: bool) -> Target {
        Target { latencies: is_timed.then(Mutex::default), ..self }
    }

    /// Returns how long its calls took. Cached replies are not calls.
    pub fn latency(&self) -> Option<Latency> {
        Latency::of(&mut lock(self.latencies.as_ref()?))
    }

    /// Returns the error that ends the run, once there is one.
    fn fatal_error(&self) -> Option<DetectError> {
        let of_cache = lock(&self.cache_error).clone();
        if let Some(fatal) = of_cache.or_else(|| self.backend.fatal_error()) {
            return Some(fatal);
        }
        let given_up = self.health.given_up()?;
        if given_up.failure.kind == FailureKind::Fatal {
            return Some(given_up.failure.into());
        }
        let name = &self.identity.name;
        let err = if given_up.had_answered {
            DetectError::stop_all(format_args!(
                "{name} has stopped answering, so the run was stopped; with \
                 {CACHE}, the next run goes on from here. Its last failure"
            ))
        } else {
            DetectError::stop(format!(
                "{name} has not given one verdict, so the run was stopped"
            ))
        };
        Some(err.quoting(given_up.failure))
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

    /// Checks the replies of programs that crashed, or that a killed run left
    /// in the cache.
    fn check_step(&self) -> Result<(), DetectError> {
        let name = &self.identity.name;
        let mut children = Vec::new();
        for witness in self.witnesses.take() {
            let child = witness.turn.child;
            if !witness.is_from_cache {
                children.push(child);
            }
            if self.backend.has_ended_well(child) {
                continue;
            }
            match self.rechecking(|recheck| recheck.was_in_step(&witness)) {
                Ok(true) => {}
                Ok(false) => {
                    _ = self.backend.close();
                    return self.distrust(DetectError::stop(format!(
                        "{name} did not end well, and now judges a text \
                         otherwise, so its answers may belong to other \
                         texts; have it print one line for each request, and \
                         run again"
                    )));
                }
                Err(_) if witness.is_from_cache => {
                    self.cache.iter().for_each(CachedReplies::note_unchecked)
                }
                Err(failure) => {
                    let reason = format!(
                        "{name} did not end well, and fails now that its \
                         answers are to be checked"
                    );
                    return Err(DetectError::stop(reason).quoting(failure));
                }
            }
        }
        self.close_backend()?;
        self.cache.iter().try_for_each(|cache| cache.confirm(&children))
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
            Some(cache) => self.get_or_ask(cache, queries),
            None => Ok(self.ask(queries)),
        };
        let replies = match replies {
            Ok(replies) => replies,
            Err(err) => {
                *lock(&self.cache_error) = Some(err.clone());
                return vec![Err(err); queries.len()];
            }
        };
        for note in replies.iter().flatten().flat_map(|reply| &reply.notes) {
            *entry(&mut lock(&self.notes), note) += 1;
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
            Some(decision) => decision.verdict(reply, &self.identity.name),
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

    fn rule_title(&self, id: &str) -> Option<String> {
        self.backend.as_rules()?.rule_title(id)
    }

    fn has_seen(&self, text: &str) -> Option<bool> {
        self.backend.has_seen(text)
    }

    fn message_rules(&self) -> Vec<RuleInfo> {
        let rules = self.backend.as_rules();
        rules.map(Detector::message_rules).unwrap_or_default()
    }

    fn batch_size(&self) -> Option<usize> {
        self.backend.batch_size()
    }

    fn concurrency(&self) -> Option<usize> {
        self.settings.concurrency
    }

    fn warnings(&self) -> Vec<Warning> {
        self.warnings_on(Given::ANY)
    }

    fn warnings_on(&self, input: Given) -> Vec<Warning> {
        let mut warnings = self.backend.warnings(input);
        warnings.extend(self.cache.as_ref().and_then(CachedReplies::warning));
        warnings
            .extend(self.settings.decision.iter().flat_map(Decision::warning));
        warnings
    }

    fn judges(&self, role: Role) -> bool {
        self.backend.judges(role)
    }

    fn allow_any_scale(&self) {
        if let Some(decision) = &self.settings.decision {
            decision.allow_any_scale(true);
        }
    }

    fn check_scale(&self) -> Result<(), DetectError> {
        let mut decision = self.settings.decision.iter();
        decision.try_for_each(|it| it.check_scale(&self.identity.name))
    }

    fn need_rewrites(&self) {
        self.needs_rewrites.store(true, Relaxed);
        self.backend.need_rewrites();
    }

    fn counts(&self) -> BTreeMap<String, u64> {
        let mut counts = self.backend.counts();
        counts.extend(lock(&self.notes).clone());
        counts.extend(self.cache.iter().flat_map(CachedReplies::counts));
        counts
    }

    fn close(&self) -> Result<(), DetectError> {
        if let Some(decision) = &self.settings.decision {
            decision.allow_any_scale(false);
        }
        self.cache.iter().for_each(CachedReplies::end_run);
        let closed = self.close_backend();
        if let Some(err) = lock(&self.cache_error).take() {
            self.witnesses.take();
            return Err(err);
        }
        closed?;
        // A run that has given up on it has failed already.
        if self.health.given_up().is_some() {
            Ok(())
        } else {
            self.check_step()
        }
    }
}
