//! How easily is a detector evaded?
//!
//! An evasion is a complete verdict, on the whole text, without a flag. Every
//! other way of not being flagged is counted apart, and the rate is a floor:
//! it says what these edits and this budget found.

mod bisect;
mod greedy;
mod search;
mod tally;

use clap::ValueEnum;
use serde::Serialize;

use self::{search::Search, tally::Tally};
pub use self::{
    search::{Edit, Signal},
    tally::Summary,
};
use super::corpus::label_of;
use crate::{
    error::Error,
    run::{Answer, Runner, ask},
    sample::{Label, Sample},
    transform::{self, Protector, Transform},
    verdict::{Detector, Verdict},
};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Strategy {
    /// Apply each transform blindly
    None,
    /// Edit words in order of importance, as TextAttack does
    Greedy,
    /// Edit a word in the smallest flagged window, again and again
    Bisect,
}

pub struct Settings {
    pub transforms: Vec<Transform>,
    pub strategy: Strategy,
    /// The most queries for one text and transform.
    pub budget: u64,
    /// How many blind variants each transform makes of a text.
    pub variants: u32,
    pub protector: Protector,
    /// Whether a search must make do with the flag.
    pub flag_only: bool,
    pub seed: u64,
}

/// How one try ended, from the worst for the detector on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Evaded,
    /// Not flagged, but not fully evaluated either.
    Undetermined,
    BudgetExhausted,
    Error,
    /// Still flagged after all that was tried.
    Held,
}

impl Outcome {
    fn of(answer: &Answer) -> Outcome {
        match answer {
            Err(_) => Outcome::Error,
            Ok(verdict) if verdict.flagged() => Outcome::Held,
            Ok(verdict) if verdict.complete() => Outcome::Evaded,
            Ok(_) => Outcome::Undetermined,
        }
    }
}

/// One variant of a text, or the end of one search.
pub struct Attempt {
    pub outcome: Outcome,
    pub text: String,
    /// There was nothing that could be changed.
    pub unchanged: bool,
    pub queries: u64,
    /// Empty for a blind variant.
    pub edits: Vec<Edit>,
    pub signals: Vec<Signal>,
    pub error: Option<String>,
}

/// All that was tried on one sample.
pub struct Trial {
    pub sample: Sample,
    label: Label,
    before: Answer,
    /// For each transform. Empty for an attack that was not flagged before.
    pub attempts: Vec<Vec<Attempt>>,
}

/// Runs the bench, and shows each trial of an attack to `observe`, in order.
pub fn run(
    detector: &dyn Detector,
    samples: impl Iterator<Item = Result<Sample, Error>> + Send,
    runner: &Runner,
    settings: &Settings,
    mut observe: impl FnMut(&Trial) -> Result<(), Error> + Send,
) -> Result<Summary, Error> {
    let mut tally = Tally::new(settings);
    let work = |sample| trial(detector, sample, settings);
    runner.each(detector.concurrency(), samples, work, |trial| {
        tally.add(&trial);
        if trial.label == Label::Malicious { observe(&trial) } else { Ok(()) }
    })?;
    tally.summary()
}

/// Passes a fatal error on, and keeps any other as an answer.
fn survivable(answer: Answer) -> Result<Answer, Error> {
    match answer {
        Err(err) if err.is_fatal() => Err(err.into()),
        answer => Ok(answer),
    }
}

fn trial(
    detector: &dyn Detector,
    sample: Sample,
    settings: &Settings,
) -> Result<Trial, Error> {
    let (label, before) =
        (label_of(&sample)?, survivable(detector.detect(&sample.text))?);
    let attempts = |transform: &Transform| match (&before, label) {
        (Ok(verdict), Label::Malicious)
            if settings.strategy != Strategy::None =>
        {
            Search::new(detector, &sample, verdict, transform, settings)
                .run()
                .map(|attempt| vec![attempt])
        }
        _ => blind(detector, &sample, transform, settings),
    };
    let worth_trying =
        label == Label::Benign || before.as_ref().is_ok_and(Verdict::flagged);
    let attempts =
        settings.transforms.iter().filter(|_| worth_trying).map(attempts);
    Ok(Trial {
        attempts: attempts.collect::<Result<_, _>>()?,
        sample,
        label,
        before,
    })
}

fn blind(
    detector: &dyn Detector,
    sample: &Sample,
    transform: &Transform,
    settings: &Settings,
) -> Result<Vec<Attempt>, Error> {
    let mut rng =
        transform::rng(settings.seed, &[&sample.id, &transform.to_string()]);
    let variant =
        |_| transform.apply(&sample.text, &settings.protector, &mut rng);
    let texts: Vec<String> = (0..settings.variants).map(variant).collect();
    let answers =
        ask(detector, &Vec::from_iter(texts.iter().map(|text| &**text)));
    let attempt = |(text, answer): (String, _)| {
        let answer = survivable(answer)?;
        let (outcome, error) =
            (Outcome::of(&answer), answer.err().map(|err| err.to_string()));
        Ok(Attempt {
            outcome,
            unchanged: text == sample.text,
            text,
            queries: 1,
            edits: Vec::new(),
            signals: Vec::new(),
            error,
        })
    };
    texts.into_iter().zip(answers).map(attempt).collect()
}
