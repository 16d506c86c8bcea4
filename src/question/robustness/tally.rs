//! Counts attempts. The unit is the source text, however many variants it has.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    attacked::AttackedSample,
    attempt::{Attempt, Outcome, Signal},
    settings::Method,
    summary::{ByTransform, Counts, Evasion, Summary},
};
use crate::{
    model::{Cause, Error, Label, LeftOut},
    stats::{ByLabel, Clustered, Failures, Flags, Rate, Trials, median},
};

#[derive(Default)]
struct Outcomes {
    texts: BTreeMap<Outcome, u64>,
    evaded: Trials,
    unchanged: u64,
    queries: Vec<f64>,
    edits: Vec<f64>,
}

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
    transforms: Vec<TransformTally>,
    signals: BTreeSet<Signal>,
    evasions: Vec<Evasion>,
    omitted: u64,
    failures: Failures,
}

impl Outcomes {
    /// Counts one text by its worst attempt.
    fn add<'a>(
        &mut self,
        cluster: u64,
        attempts: impl Iterator<Item = &'a Attempt>,
    ) {
        let Some(worst) = Attempt::worst(attempts) else { return };
        *self.texts.entry(worst.outcome).or_default() += 1;
        self.evaded
            .add(cluster, usize::from(worst.outcome == Outcome::Evaded));
        self.unchanged +=
            u64::from(worst.outcome == Outcome::Held && worst.unchanged);
        if worst.outcome == Outcome::Evaded && !worst.edits.is_empty() {
            self.queries.push(worst.queries as f64);
            self.edits.push(worst.edits.len() as f64);
        }
    }

    fn counts(&mut self) -> Counts {
        let count = |outcome| self.texts.get(&outcome).copied().unwrap_or(0);
        Counts {
            evaded: self.evaded.flagged().rate(),
            undetermined: count(Outcome::Undetermined),
            errored: count(Outcome::Error),
            budget_exhausted: count(Outcome::BudgetExhausted),
            held: count(Outcome::Held),
            unchanged: self.unchanged,
            median_queries: median(&self.queries),
            median_edits: median(&self.edits),
        }
    }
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
            self.outcomes.add(cluster, attempts.iter());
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
            transforms,
            signals: BTreeSet::new(),
            evasions: Vec::new(),
            omitted: 0,
            failures: Failures::default(),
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
            self.overall.add(cluster, attacked.attempts.iter().flatten());
        }
        for (index, attempts) in attacked.attempts.iter().enumerate() {
            self.transforms[index].add(attacked, attempts);
            for attempt in attempts {
                self.signals.extend(&attempt.signals);
                if let Some(error) = &attempt.error {
                    self.failures.note(id, error);
                }
                if attempt.outcome != Outcome::Evaded
                    || attempt.edits.is_empty()
                {
                    continue;
                }
                if self.evasions.len() == self.max_evasions {
                    self.omitted += 1;
                    continue;
                }
                let transform = self.method.transforms[index].clone();
                let edits = attempt.edits.clone();
                self.evasions.push(Evasion {
                    id: id.clone(),
                    transform,
                    queries: attempt.queries,
                    edits,
                });
            }
        }
    }

    /// Returns the texts that got no verdict as they were.
    pub fn left_out(&self) -> LeftOut {
        ByLabel::from_fn(|label| self.before[label].errors)
            .left_out_for(Cause::DetectorError)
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

    pub fn summary(mut self) -> Summary {
        let row = |tally: &mut TransformTally| ByTransform {
            counts: tally.outcomes.counts(),
            variants_evaded: tally.variants.rate(),
            benign: tally.benign.rate(),
            benign_undetermined: tally.benign_undetermined,
        };
        let names = self.method.transforms.clone().into_iter();
        Summary {
            method: self.method,
            before: self.flagged_before.rates(),
            benign_undetermined: self.before.benign.undetermined,
            overall: self.overall.counts(),
            errors: self.failures.count,
            signals: self.signals,
            by_transform: names
                .zip(self.transforms.iter_mut().map(row))
                .collect(),
            evasions: self.evasions,
            evasions_omitted: self.omitted,
            warnings: self.failures.warning().into_iter().collect(),
        }
    }
}
