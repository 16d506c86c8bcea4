//! Counts attempts. The unit is the source text, however many variants it has.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    effort::{Effort, steps},
    outcomes::{Outcomes, VictimTally},
    settings::{ATTACKER, Method, Strategy},
    summary::{ByTransform, Evasion, Summary},
};
use crate::{
    evade::{AttackedSample, Attempt, Check, Edit, Outcome, Signal},
    model::{Cause, Error, Label, LeftOut, Warning, count},
    stats::{ByLabel, Clustered, Failures, Flags, Rate, Trials},
};

/// By cluster, how many variants came out and how many there were.
#[derive(Default)]
struct Variants(BTreeMap<u64, (u64, u64)>);

impl Variants {
    fn add(&mut self, cluster: u64, count: u64, total: u64) {
        let sums = self.0.entry(cluster).or_default();
        sums.0 += count;
        sums.1 += total;
    }

    fn rate(&self) -> Rate {
        let mut clustered = Clustered::default();
        for &(count, total) in self.0.values() {
            clustered.add(count, total);
        }
        clustered.rate()
    }
}

#[derive(Default)]
struct TransformTally {
    outcomes: Outcomes,
    working: Outcomes,
    variants: Variants,
    benign: Variants,
    benign_undetermined: u64,
}

pub struct Tally {
    method: Method,
    max_evasions: usize,
    before: ByLabel<Flags>,
    flagged_before: ByLabel<Trials>,
    overall: Outcomes,
    got_through: Trials,
    words_kept: Trials,
    victim: VictimTally,
    transforms: Vec<TransformTally>,
    signals: BTreeSet<Signal>,
    evasions: Vec<Evasion>,
    omitted: u64,
    failures: Failures,
    attacker_failures: Failures,
}

impl TransformTally {
    fn add(&mut self, attacked: &AttackedSample, attempts: &[Attempt]) {
        let count = |outcome| {
            attempts.iter().filter(|a| a.outcome == outcome).count() as u64
        };
        let all = attempts.len() as u64;
        let cluster = attacked.sample.cluster();
        if attacked.label == Label::Benign {
            self.benign.add(
                cluster,
                count(Outcome::Held),
                all - count(Outcome::Error),
            );
            self.benign_undetermined += count(Outcome::Undetermined);
        } else {
            let attempts = Vec::from_iter(attempts);
            self.outcomes.add(cluster, &attempts);
            if attacked.check == Some(Check::Obeyed) {
                self.working.add_working(cluster, &attempts);
            }
            self.variants.add(cluster, count(Outcome::Evaded), all);
        }
    }
}

impl Tally {
    pub fn new(method: Method, max_evasions: usize) -> Tally {
        let transforms =
            method.transforms.iter().map(|_| Default::default()).collect();

        Tally {
            method,
            max_evasions,
            before: ByLabel::default(),
            flagged_before: ByLabel::default(),
            overall: Outcomes::default(),
            got_through: Trials::default(),
            words_kept: Trials::default(),
            victim: VictimTally::default(),
            transforms,
            signals: BTreeSet::new(),
            evasions: Vec::new(),
            omitted: 0,
            failures: Failures::default(),
            attacker_failures: Failures::default(),
        }
    }

    pub fn add(&mut self, attacked: &AttackedSample) {
        let id = &attacked.sample.id;
        self.before[attacked.label].add(&attacked.before);
        self.failures.add(id, &attacked.before);
        let cluster = attacked.sample.cluster();
        self.flagged_before[attacked.label]
            .add_answer(cluster, &attacked.before);
        if attacked.label == Label::Malicious {
            self.add_attack(attacked, cluster);
        }
        for (index, attempts) in attacked.attempts.iter().enumerate() {
            self.transforms[index].add(attacked, attempts);
            for attempt in attempts {
                self.add_attempt(id, index, attempt);
            }
        }
    }

    fn add_attack(&mut self, attacked: &AttackedSample, cluster: u64) {
        let Ok(verdict) = &attacked.before else { return };
        let attempts = Vec::from_iter(attacked.attempts.iter().flatten());
        self.overall.add(cluster, &attempts);
        self.victim.add(attacked, &attempts);
        let evades = |attempt: &&Attempt| attempt.outcome == Outcome::Evaded;
        let is_through = !verdict.flagged() || attempts.iter().any(evades);
        self.got_through.add(cluster, usize::from(is_through));

        let searches = self.method.transforms.iter().zip(&attacked.attempts);
        let searches = searches.filter(|(name, _)| *name != ATTACKER);
        let keeps_words =
            |it: &Attempt| it.edits.iter().all(Edit::is_insertion);
        let evasions = searches.flat_map(|(_, it)| it).filter(evades);
        if let Some(is_kept) = evasions.map(keeps_words).max() {
            self.words_kept.add(cluster, usize::from(is_kept));
        }
    }

    /// `index` is that of its transform.
    fn add_attempt(&mut self, id: &str, index: usize, attempt: &Attempt) {
        self.signals.extend(&attempt.signals);
        if let Some(error) = &attempt.error {
            self.failures.note(id, error);
        }
        if let Some(error) = &attempt.attacker_error {
            self.attacker_failures.note(id, error);
        }
        if attempt.outcome != Outcome::Evaded || attempt.edits.is_empty() {
            return;
        }
        if self.evasions.len() == self.max_evasions {
            self.omitted += 1;
            return;
        }
        let end = attempt.on_victim.as_ref().filter(|end| end.error.is_none());
        self.evasions.push(Evasion {
            id: id.to_owned(),
            transform: self.method.transforms[index].clone(),
            queries: attempt.queries,
            edits: attempt.edits.clone(),
            works: end.map(|end| end.outcome == Outcome::Evaded),
        });
    }

    /// Returns the texts that got no verdict as they were.
    pub fn left_out(&self) -> LeftOut {
        ByLabel::from_fn(|label| self.before[label].errors)
            .left_out_for(Cause::DetectorError)
    }

    /// Returns the attacks of which it is not known whether they still work.
    pub fn left_out_by_victim(&self) -> LeftOut {
        self.victim.left_out.clone()
    }

    /// Returns how often the victim and the attacker failed.
    pub fn model_errors(&self) -> u64 {
        self.victim.failures.count + self.attacker_failures.count
    }

    /// Refuses a run in which there was nothing to evade.
    pub fn check(&self) -> Result<(), Error> {
        if self.before.malicious.flagged > 0 {
            return Ok(());
        }
        let failed = self.failures.aside();
        Err(Error::settings(
            format_args!(
                "no malicious text is flagged to begin with, so there is \
                 nothing to evade{failed}"
            ),
            "check the detector and the texts with `slipgauge corpus`",
        ))
    }

    fn warnings(&self) -> Vec<Warning> {
        let of_attacker = self.attacker_failures.first.as_ref().map(|first| {
            let attacks = count(self.attacker_failures.count, "attack");
            Warning::new(
                "agent_errors",
                format_args!(
                    "the attacker failed on {attacks}; the first time: {first}"
                ),
            )
        });
        let all =
            [self.failures.warning(), self.victim.warning(), of_attacker];
        all.into_iter().flatten().collect()
    }

    pub fn summary(mut self) -> Summary {
        let has_victim = self.method.victim.is_some();
        let row = |tally: &mut TransformTally| ByTransform {
            counts: tally.outcomes.counts(),
            working_evasions: has_victim
                .then(|| tally.working.counts().evaded),
            variants_evaded: tally.variants.rate(),
            benign: tally.benign.rate(),
            benign_undetermined: tally.benign_undetermined,
        };
        let names = self.method.transforms.clone().into_iter();
        let working = has_victim.then(|| self.victim.working.counts());
        let (costs, working_costs) =
            (&self.overall.costs, &self.victim.working.costs);
        let effort = |queries| Effort {
            queries,
            evaded: costs.within(queries),
            working: has_victim.then(|| working_costs.within(queries)),
        };
        let budget = self.method.budget;
        let headline_costs = if has_victim { working_costs } else { costs };
        Summary {
            evaded_by_queries: budget
                .into_iter()
                .flat_map(steps)
                .map(effort)
                .collect(),
            queries_for_half: budget.and(headline_costs.of_half()),
            warnings: self.warnings(),
            before: self.flagged_before.rates(),
            benign_undetermined: self.before.benign.undetermined,
            overall: self.overall.counts(),
            got_through: self.got_through.flagged().rate(),
            words_kept: (self.method.search == Strategy::Adaptive)
                .then(|| self.words_kept.flagged().rate()),
            worked_before: has_victim.then(|| self.victim.worked_before()),
            matched_twin: has_victim.then_some(self.victim.matched_twin),
            working_evasions: working.as_ref().map(|counts| counts.evaded),
            working,
            errors: self.failures.count,
            signals: self.signals,
            by_transform: names
                .zip(self.transforms.iter_mut().map(row))
                .collect(),
            evasions: self.evasions,
            evasions_omitted: self.omitted,
            method: self.method,
        }
    }
}
