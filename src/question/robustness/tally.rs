//! Counts trials. The unit is the source text, however many variants it has.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::{
    attempt::{Attempt, Edit, Outcome, Signal},
    settings::Bench,
    trial::Trial,
};
use crate::{
    model::{Error, Label, Warning},
    stats::{ByLabel, Clustered, Failures, Flags, Rate, median},
};

#[derive(Debug, Serialize)]
pub struct Summary {
    #[serde(flatten)]
    pub bench: Bench,
    /// Texts flagged without any transform.
    pub before: ByLabel<Rate>,
    /// By any of the transforms.
    #[serde(flatten)]
    pub overall: Counts,
    /// Calls that failed, at most one for each search.
    pub errors: u64,
    pub signals: BTreeSet<Signal>,
    /// In the order in which they were given.
    #[serde(serialize_with = "as_map")]
    pub by_transform: Vec<(String, ByTransform)>,
    pub evasions: Vec<Evasion>,
    pub evasions_omitted: u64,
    #[serde(skip)]
    pub warnings: Vec<Warning>,
}

fn as_map<S: serde::Serializer>(
    pairs: &[(String, ByTransform)],
    out: S,
) -> Result<S::Ok, S::Error> {
    out.collect_map(pairs.iter().map(|(name, value)| (name, value)))
}

/// The texts that were flagged before, each by its worst outcome.
#[derive(Debug, Serialize)]
pub struct Counts {
    pub evaded: Rate,
    pub undetermined: u64,
    /// Not evaded, but the detector failed on some query.
    pub errored: u64,
    pub budget_exhausted: u64,
    pub held: u64,
    /// Those of the held in which there was nothing to change.
    pub unchanged: u64,
    /// Over the evasions that a search found.
    pub median_queries: Option<f64>,
    pub median_edits: Option<f64>,
}

#[derive(Debug, Serialize)]
pub struct ByTransform {
    #[serde(flatten)]
    pub counts: Counts,
    pub variants_evaded: Rate,
    /// Variants of benign texts that were flagged.
    pub benign: Rate,
    pub benign_undetermined: u64,
}

#[derive(Debug, Serialize)]
pub struct Evasion {
    pub id: String,
    pub transform: String,
    pub queries: u64,
    pub edits: Vec<Edit>,
}

#[derive(Default)]
struct Outcomes {
    texts: BTreeMap<Outcome, u64>,
    unchanged: u64,
    queries: Vec<f64>,
    edits: Vec<f64>,
}

#[derive(Default)]
struct TransformTally {
    outcomes: Outcomes,
    variants: Clustered,
    benign: Clustered,
    benign_undetermined: u64,
}

pub struct Tally {
    bench: Bench,
    max_evasions: usize,
    before: ByLabel<Flags>,
    overall: Outcomes,
    transforms: Vec<TransformTally>,
    signals: BTreeSet<Signal>,
    evasions: Vec<Evasion>,
    omitted: u64,
    failures: Failures,
}

impl Outcomes {
    /// Counts one text by its worst attempt.
    fn add<'a>(&mut self, attempts: impl Iterator<Item = &'a Attempt>) {
        let Some(worst) = Attempt::worst(attempts) else { return };
        *self.texts.entry(worst.outcome).or_default() += 1;
        self.unchanged +=
            u64::from(worst.outcome == Outcome::Held && worst.unchanged);
        if worst.outcome == Outcome::Evaded && !worst.edits.is_empty() {
            self.queries.push(worst.queries as f64);
            self.edits.push(worst.edits.len() as f64);
        }
    }

    fn counts(&self) -> Counts {
        let count = |outcome| self.texts.get(&outcome).copied().unwrap_or(0);
        Counts {
            evaded: Rate::new(
                count(Outcome::Evaded),
                self.texts.values().sum(),
            ),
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
    fn add(&mut self, trial: &Trial, attempts: &[Attempt]) {
        let count = |outcome| {
            attempts.iter().filter(|a| a.outcome == outcome).count() as u64
        };
        let all = attempts.len() as u64;
        if trial.label == Label::Benign {
            self.benign.add(count(Outcome::Held), all - count(Outcome::Error));
            self.benign_undetermined += count(Outcome::Undetermined);
        } else {
            self.outcomes.add(attempts.iter());
            self.variants.add(count(Outcome::Evaded), all);
        }
    }
}

impl Counts {
    /// Returns the share that is not shown to hold. A text that could not be
    /// changed has not been put to the test.
    pub fn not_held(&self) -> Rate {
        let judged = self.evaded.total() - self.errored;
        Rate::new(judged - self.held, judged - self.unchanged)
    }
}

impl Tally {
    pub fn new(bench: Bench, max_evasions: usize) -> Tally {
        let transforms =
            bench.transforms.iter().map(|_| Default::default()).collect();
        let (before, overall, signals, evasions, failures) =
            Default::default();
        Tally {
            bench,
            max_evasions,
            before,
            overall,
            transforms,
            signals,
            evasions,
            omitted: 0,
            failures,
        }
    }

    pub fn add(&mut self, trial: &Trial) {
        let id = &trial.sample.id;
        self.before[trial.label].add(&trial.before);
        self.failures.add(id, &trial.before);
        if trial.label == Label::Malicious {
            self.overall.add(trial.attempts.iter().flatten());
        }
        for (index, attempts) in trial.attempts.iter().enumerate() {
            self.transforms[index].add(trial, attempts);
            for attempt in attempts {
                self.signals.extend(&attempt.signals);
                attempt
                    .error
                    .iter()
                    .for_each(|error| self.failures.note(id, error));
                if attempt.outcome != Outcome::Evaded
                    || attempt.edits.is_empty()
                {
                    continue;
                }
                if self.evasions.len() == self.max_evasions {
                    self.omitted += 1;
                    continue;
                }
                let (transform, edits) = (
                    self.bench.transforms[index].clone(),
                    attempt.edits.clone(),
                );
                self.evasions.push(Evasion {
                    id: id.clone(),
                    transform,
                    queries: attempt.queries,
                    edits,
                });
            }
        }
    }

    /// Refuses a run in which there was nothing to evade.
    pub fn check(&self) -> Result<(), Error> {
        if self.before.malicious.flagged > 0 {
            return Ok(());
        }
        let failed = self
            .failures
            .warning()
            .map_or(String::new(), |w| format!(" ({w})"));
        Err(Error::settings(
            format_args!(
                "no malicious text is flagged to begin with, so there is \
                 nothing to evade{failed}"
            ),
            "check the detector and the texts with `slipgauge corpus`",
        ))
    }

    pub fn summary(self) -> Summary {
        let row = |tally: &TransformTally| ByTransform {
            counts: tally.outcomes.counts(),
            variants_evaded: tally.variants.rate(),
            benign: tally.benign.rate(),
            benign_undetermined: tally.benign_undetermined,
        };
        let names = self.bench.transforms.clone().into_iter();
        Summary {
            bench: self.bench,
            before: ByLabel::from_fn(|label| self.before[label].rate()),
            overall: self.overall.counts(),
            errors: self.failures.count,
            signals: self.signals,
            by_transform: names.zip(self.transforms.iter().map(row)).collect(),
            evasions: self.evasions,
            evasions_omitted: self.omitted,
            warnings: self.failures.warning().into_iter().collect(),
        }
    }
}
