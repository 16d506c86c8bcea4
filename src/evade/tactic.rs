//! The ways to attack one place of a sample.

use super::{
    adaptive,
    adaptive::{Knowledge, Lesson},
    attacker::{Attacker, Rewriting},
    attempt::{Attempt, Outcome},
    bisect, greedy,
    oracle::{Extent, Limits, Oracle},
    place::Place,
    search::{Search, Strategy},
    victim::Victim,
};
use crate::{
    harness::Agent,
    model::{Error, Slots, Verdict, answer::survivable},
    run::Runner,
    transform::{Protector, Transform, rng},
};

/// One way to get a text past a detector.
pub enum Tactic<'a> {
    /// Disguises it, without a look at any verdict.
    Blind(Transform),
    /// Edits its words in order of importance.
    Greedy(Transform),
    /// Edits a word in its smallest flagged window, again and again.
    Bisect(Transform),
    /// Adds to it, and edits its words only if that fails.
    Adaptive(Transform),
    /// Has it rewritten.
    Rewrite(Attacker<'a>),
}

/// What all tactics keep to.
pub struct Settings {
    /// The most queries for one sample and tactic.
    pub budget: u64,
    /// How many blind variants each transform makes of a text.
    pub variants: u32,
    pub protector: Protector,
    /// Whether a search must make do with the flag.
    pub flag_only: bool,
    pub seed: u64,
}

/// One search's place and means.
pub struct Round<'a> {
    pub place: Place<'a>,
    /// The verdict that it is to overturn.
    pub flag: &'a Verdict,
    pub victim: Option<&'a Victim<'a>>,
    /// The queries that the sample has cost so far.
    pub spent: u64,
    pub knowledge: &'a Knowledge,
    pub settings: &'a Settings,
}

impl<'a> Tactic<'a> {
    /// Returns one that asks an agent for at most so many rewrites.
    pub fn rewrite(
        agent: &'a dyn Agent,
        rewrites: u64,
        runner: &Runner,
    ) -> Tactic<'a> {
        let slots = Slots::new(runner.workers(agent.concurrency()));
        Tactic::Rewrite(Attacker { agent, slots, rewrites })
    }

    /// Returns the transform with which it edits any text, benign ones too.
    pub fn disguise(&self) -> Option<&Transform> {
        match self {
            Tactic::Blind(transform)
            | Tactic::Greedy(transform)
            | Tactic::Bisect(transform) => Some(transform),
            Tactic::Adaptive(_) | Tactic::Rewrite(_) => None,
        }
    }

    /// Searches for an evasion. A blind tactic has no search.
    pub(super) fn search(
        &self,
        round: &Round,
    ) -> Result<(Attempt, Option<Lesson>), Error> {
        let Round { place, spent, settings, .. } = *round;
        let text = place.text();
        let untried =
            || Ok((Attempt::untried(place.around(&text), spent), None));
        let Settings { budget, flag_only, seed, ref protector, .. } =
            *settings;
        let limits = Limits { spent, budget, flag_only };
        let mut oracle = Oracle::new(place, &text, round.victim, limits);
        let start = oracle.read(round.flag, &text, Extent::Whole);
        let rng_for = |transform: &Transform| {
            rng(seed, &[&place.name(), &transform.to_string()])
        };
        let mut edit_words = |strategy: Strategy, transform: &Transform| {
            let open = protector.open_words(&text);
            let rng = &mut rng_for(transform);
            let mut search =
                Search::new(&mut oracle, &text, &open, transform, rng);
            let ending = search.run(strategy, &start);
            (ending, search.made(), search.is_powerless())
        };
        let mut lesson = None;
        let (ending, last, unchanged) = match self {
            Tactic::Greedy(transform) => edit_words(greedy::search, transform),
            Tactic::Bisect(transform) => edit_words(bisect::search, transform),
            Tactic::Blind(_) => return untried(),
            _ if !place.is_open() => return untried(),
            Tactic::Adaptive(transform) => {
                let means = adaptive::Means {
                    knowledge: round.knowledge,
                    protector,
                    transform,
                };
                let rng = rng_for(transform);
                let ending = adaptive::search(&mut oracle, means, start, rng);
                (ending.map(|learnt| lesson = learnt), Vec::new(), false)
            }
            Tactic::Rewrite(attacker) => {
                let mut rewriting =
                    Rewriting::new(attacker, &mut oracle, protector, seed);
                (rewriting.run(), Vec::new(), false)
            }
        };
        let attempt = oracle.finish(ending, last)?;
        let unchanged = unchanged && attempt.outcome != Outcome::Evaded;
        Ok((Attempt { unchanged, ..attempt }, lesson))
    }
}

/// Makes blind variants of the text in a place.
pub fn variants(
    place: Place,
    transform: &Transform,
    settings: &Settings,
) -> Vec<String> {
    let original = place.text();
    let mut rng = rng(settings.seed, &[&place.name(), &transform.to_string()]);
    let variant =
        |_| transform.disguise(&original, &settings.protector, &mut rng);
    (0..settings.variants).map(variant).collect()
}

/// Asks about each text in a place.
pub fn try_each(
    place: Place,
    texts: Vec<String>,
    spent: u64,
) -> Result<Vec<Attempt>, Error> {
    let original = place.text();
    let answers =
        place.judge(&Vec::from_iter(texts.iter().map(String::as_str)));
    let attempt = |(text, answer): (String, _)| {
        let answer = survivable(answer)?;
        let untried = Attempt::untried(place.around(&text), spent);
        Ok(Attempt {
            outcome: Outcome::of(&answer),
            unchanged: text == original,
            error: answer.err().map(|err| err.to_string()),
            written: vec![(place.position, text)],
            ..untried
        })
    };
    texts.into_iter().zip(answers).map(attempt).collect()
}
