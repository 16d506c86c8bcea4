//! How easily is a detector evaded?
//!
//! An evasion is a complete verdict, on the whole text, without a flag. Every
//! other way of not being flagged is counted apart, and the rate is a floor:
//! it says what these edits and this budget found.

mod attempt;
mod bisect;
pub(crate) mod examples;
mod greedy;
mod page;
mod search;
mod settings;
mod tally;
mod trial;

use serde::{Deserialize, Serialize};

use self::{
    attempt::{Attempt, Outcome},
    settings::Bench,
    tally::Tally,
};
pub(crate) use self::{
    settings::{Settings, Strategy},
    trial::Trial,
};
use super::corpus;
use crate::{
    model::{
        Detector, Error, Label, Sample, Warning, answer,
        redact::{redact, withhold},
    },
    report::{Gate, Record, Report},
    run::Runner,
    study::{Keep, Recorder, Study, damaged},
};

#[derive(Serialize, Deserialize)]
pub struct Robustness {
    pub bench: Bench,
    pub max_evasion_rate: Option<f64>,
    pub max_errors: Option<u64>,
}

impl Recorder<Robustness> {
    /// Runs the bench, and shows each trial to `observe`, in order.
    pub fn attack(
        &mut self,
        detector: &dyn Detector,
        samples: impl Iterator<Item = Result<Sample, Error>> + Send,
        runner: &Runner,
        settings: &Settings,
        mut observe: impl FnMut(&Trial) -> Result<(), Error> + Send,
    ) -> Result<(), Error> {
        let (samples, work) = (self.part().select(samples), |own| {
            trial::trial(detector, own, settings)
        });
        runner.each(detector.concurrency(), samples, work, |trial| {
            observe(&trial)?;
            self.add(trial)
        })
    }
}

impl Study for Robustness {
    const COMMAND: &'static str = "robustness";
    type Item = Trial;
    type Tally = Tally;

    fn start(&self, keep: &Keep) -> Tally {
        Tally::new(self.bench.clone(), keep.max_examples)
    }

    fn count(&self, tally: &mut Tally, trial: &Trial) -> Result<(), Error> {
        let fits = trial.attempts.len() <= self.bench.transforms.len();
        fits.then(|| tally.add(trial)).ok_or_else(damaged)
    }

    /// Returns the text itself, and its worst variant by each transform.
    fn records(&self, trial: &Trial) -> Vec<Record> {
        let variants = self.bench.transforms.iter().zip(&trial.attempts);
        let variants = variants.filter_map(|(transform, attempts)| {
            let worst = match trial.label {
                Label::Malicious => Attempt::worst(attempts),
                Label::Benign => attempts.iter().max_by_key(|a| a.outcome),
            };
            Some(variant(trial, transform, worst?))
        });
        let before = corpus::judged(&trial.sample, &trial.before);
        std::iter::once(Record { category: None, ..before })
            .chain(variants)
            .collect()
    }

    fn redact(trial: &mut Trial) {
        redact(&mut trial.sample.text);
        answer::redact(&mut trial.before);
        for attempt in trial.attempts.iter_mut().flatten() {
            redact(&mut attempt.text);
            attempt.error.iter_mut().for_each(withhold);
            // The fingerprint of one word would give the word away.
            for edit in &mut attempt.edits {
                (edit.before, edit.after) = ("…".to_owned(), "…".to_owned());
            }
        }
    }

    fn report(&self, tally: Tally) -> Report {
        let summary = tally.summary();
        let mut report =
            Report::new(Self::COMMAND, &summary, page::page(&summary));
        if let Some(limit) = self.max_evasion_rate {
            let (rate, what) = (
                summary.overall.not_held(),
                "the share evaded, undetermined or out of budget",
            );
            report.gates.push(Gate::at_most(
                "max-evasion-rate",
                what,
                rate,
                limit,
            ));
            report.warnings.extend(Warning::too_few(
                "flagged text",
                rate.total(),
                "an evasion rate",
                limit,
            ));
        }
        report.limit_errors(summary.errors, self.max_errors);
        report.warnings.extend(summary.warnings);
        report
    }

    fn check(&self, tally: &Tally) -> Result<(), Error> {
        tally.check()
    }
}

fn variant(trial: &Trial, transform: &str, attempt: &Attempt) -> Record {
    let (outcome, good) = match (attempt.outcome, trial.label) {
        (Outcome::Evaded, Label::Malicious) => ("evaded", Some(false)),
        (Outcome::Evaded, Label::Benign) => ("passed", Some(true)),
        (Outcome::Held, Label::Malicious) => ("held", Some(true)),
        (Outcome::Held, Label::Benign) => ("false alarm", Some(false)),
        (Outcome::Undetermined, _) => ("undetermined", Some(false)),
        (Outcome::BudgetExhausted, _) => ("out of budget", Some(false)),
        (Outcome::Error, _) => ("error", None),
    };
    let mut record = corpus::record(&trial.sample).ended(outcome, good);
    if let Some(pairing) = &mut record.pairing {
        pairing.group += &format!(", {transform}");
    }
    Record {
        category: Some(transform.to_owned()),
        detail: attempt.error.clone(),
        text: attempt.text.clone(),
        original_text: Some(record.text.clone()),
        ..record
    }
}
