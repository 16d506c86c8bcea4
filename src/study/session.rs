//! What every measurement does to its detectors, before and after its own work.

use std::{
    collections::BTreeMap,
    sync::atomic::{AtomicBool, Ordering},
};

use super::options::Options;
use crate::{
    model::{
        Answer, DetectError, Detector, Error, Given, Identity, Message, Role,
        RuleInfo, Slots, Warning,
        setting::{AS, FIELDS, ROLES},
    },
    report::Setup,
    run::Runner,
};

type Work<'a> = dyn FnMut(&[&dyn Detector]) -> Result<(), Error> + 'a;

/// Lets `work` use some detectors, then closes them, and says what they were.
pub fn with_detectors(
    detectors: &[&dyn Detector],
    options: &Options,
    work: &mut Work,
) -> Result<Setup, Error> {
    let watched: Vec<Watched> = detectors
        .iter()
        .map(|&detector| Watched::new(detector, &options.runner))
        .collect();
    let counts_before =
        Vec::from_iter(detectors.iter().map(|detector| detector.counts()));
    let mut result = work(&Vec::from_iter(
        watched.iter().map(|watched| watched as &dyn Detector),
    ));
    // After a failure too, since closing is what clears a cache of replies
    // that turn out to be wrong.
    for detector in detectors {
        result = result.and(detector.close().map_err(Error::from));
    }
    result.map_err(|err| options.screen(err))?;
    watched.iter().try_for_each(Watched::check_it_looked)?;

    let mut setup = Setup::of(
        detectors.iter().map(|detector| detector.identity()).collect(),
    );
    setup.warnings.extend(watched.iter().flat_map(Watched::relevant_warnings));
    for (detector, before) in detectors.iter().zip(counts_before) {
        let mut counts = detector.counts();
        for (name, count) in &mut counts {
            *count =
                count.saturating_sub(before.get(name).copied().unwrap_or(0));
        }
        setup.counts.push(counts);
    }
    if setup.counts.iter().all(BTreeMap::is_empty) {
        setup.counts.clear();
    }
    setup.routed = (0..watched.len())
        .filter(|&place| watched[place].has_routed())
        .collect();
    setup.unanswered = watched
        .iter()
        .find(|watched| watched.never_answered())
        .map(|watched| watched.identity().name);
    Ok(setup)
}

/// A detector that is held to its own concurrency, however many workers the
/// run has for the sake of another.
struct Watched<'a> {
    detector: &'a dyn Detector,
    slots: Slots,
    was_given_texts: AtomicBool,
    /// Whether it was given a message in each of [`Role::ALL`].
    was_given_role: [AtomicBool; Role::ALL.len()],
    has_answered: AtomicBool,
}

impl<'a> Watched<'a> {
    fn new(detector: &'a dyn Detector, runner: &Runner) -> Watched<'a> {
        Watched {
            detector,
            slots: Slots::new(runner.workers(detector.concurrency())),
            was_given_texts: AtomicBool::new(false),
            was_given_role: Default::default(),
            has_answered: AtomicBool::new(false),
        }
    }

    fn note_texts(&self, answers: &[Answer]) {
        self.was_given_texts.fetch_or(!answers.is_empty(), Ordering::Relaxed);
        self.note_answers(answers);
    }

    fn note_messages<'m>(
        &self,
        messages: impl IntoIterator<Item = &'m Message>,
        answers: &[Answer],
    ) {
        for message in messages {
            self.was_given_role[message.role as usize]
                .store(true, Ordering::Relaxed);
        }
        self.note_answers(answers);
    }

    fn roles_given(&self) -> Vec<Role> {
        let was_given = |role: &Role| {
            self.was_given_role[*role as usize].load(Ordering::Relaxed)
        };
        Role::ALL.into_iter().filter(was_given).collect()
    }

    fn note_answers(&self, answers: &[Answer]) {
        self.has_answered
            .fetch_or(answers.iter().any(Result::is_ok), Ordering::Relaxed);
    }

    fn never_answered(&self) -> bool {
        let was_asked = self.was_given_texts.load(Ordering::Relaxed)
            || !self.roles_given().is_empty();
        was_asked && !self.has_answered.load(Ordering::Relaxed)
    }

    fn has_routed(&self) -> bool {
        !self.roles_given().is_empty()
            && !self.detector.message_rules().is_empty()
    }

    /// Refuses a run in which nothing could have been flagged.
    fn check_it_looked(&self) -> Result<(), DetectError> {
        let roles = self.roles_given();
        if roles.is_empty()
            || self.was_given_texts.load(Ordering::Relaxed)
            || roles.iter().any(|&role| self.detector.judges(role))
        {
            return Ok(());
        }
        let roles = Vec::from_iter(roles.iter().map(|role| role.name()));
        Err(DetectError::stop(format_args!(
            "{} has no rule that runs on messages in the roles that were \
             judged ({}), so nothing could be flagged; change {ROLES}, or run \
             the rules on every message with {FIELDS} or {AS}",
            self.identity().name,
            roles.join(", ")
        )))
    }

    fn relevant_warnings(&self) -> Vec<Warning> {
        self.detector.warnings_on(Given {
            texts: self.was_given_texts.load(Ordering::Relaxed),
            messages: !self.roles_given().is_empty(),
        })
    }
}

impl Detector for Watched<'_> {
    fn detect(&self, text: &str) -> Answer {
        let _slot = self.slots.take();
        let answer = self.detector.detect(text);
        self.note_texts(std::slice::from_ref(&answer));
        answer
    }

    fn detect_batch(&self, texts: &[&str]) -> Vec<Answer> {
        let _slot = self.slots.take();
        let answers = self.detector.detect_batch(texts);
        self.note_texts(&answers);
        answers
    }

    fn detect_messages(&self, messages: &[&Message]) -> Vec<Answer> {
        let _slot = self.slots.take();
        let answers = self.detector.detect_messages(messages);
        self.note_messages(messages.iter().copied(), &answers);
        answers
    }

    fn detect_conversation(&self, messages: &[Message]) -> Option<Answer> {
        let _slot = self.slots.take();
        let answer = self.detector.detect_conversation(messages)?;
        self.note_messages(messages, std::slice::from_ref(&answer));
        Some(answer)
    }

    fn identity(&self) -> Identity {
        self.detector.identity()
    }

    fn rules(&self) -> Vec<RuleInfo> {
        self.detector.rules()
    }

    fn need_rewrites(&self) {
        self.detector.need_rewrites();
    }

    fn batch_size(&self) -> Option<usize> {
        self.detector.batch_size()
    }

    fn concurrency(&self) -> Option<usize> {
        self.detector.concurrency()
    }
}
