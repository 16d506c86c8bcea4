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
use serde::{Deserialize, Serialize};

use self::search::Search;
pub use self::{
    search::{Edit, Signal},
    tally::{Summary, Tally},
};
use super::corpus::label_of;
use crate::{
    answer::{Answer, survivable},
    error::Error,
    run::ask,
    sample::{Label, Sample},
    transform::{self, Protector, Transform},
    verdict::{Detector, Verdict},
};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, ValueEnum, Deserialize)]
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

/// The settings, as a report gives them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Bench {
    pub search: Strategy,
    pub budget: Option<u64>,
    pub variants: u32,
    pub flag_only: bool,
    pub seed: u64,
    pub protect: Vec<String>,
    pub transforms: Vec<String>,
}

impl Settings {
    /// Fills in the usual transforms if there are none, drops repeated ones,
    /// and refuses what would test nothing.
    pub fn completed(mut self) -> Result<Settings, Error> {
        if self.budget == 0 || self.variants == 0 {
            return Err(Error::settings(
                "the budget or the number of variants is 0",
                "give 1 or more",
            ));
        } else if self.transforms.is_empty() {
            self.transforms = match self.strategy {
                Strategy::None => Transform::all(),
                _ => vec!["char-delete".parse().expect("it is a transform")],
            };
        }
        let mut seen = std::collections::HashSet::new();
        self.transforms.retain(|transform| seen.insert(transform.to_string()));
        let is_unfit = |transform: &&Transform| {
            self.strategy != Strategy::None && !transform.edits_words()
        };
        match self.transforms.iter().find(is_unfit) {
            Some(transform) => Err(Error::settings(
                format_args!(
                    "a search edits words, which {transform} does not"
                ),
                "use it with --search none",
            )),
            None => Ok(self),
        }
    }

    pub fn bench(&self) -> Bench {
        let Settings { strategy, budget, variants, flag_only, seed, .. } =
            *self;
        Bench {
            search: strategy,
            budget: (strategy != Strategy::None).then_some(budget),
            variants,
            flag_only,
            seed,
            protect: self
                .protector
                .0
                .iter()
                .map(ToString::to_string)
                .collect(),
            transforms: self
                .transforms
                .iter()
                .map(ToString::to_string)
                .collect(),
        }
    }
}

/// How one try ended, from the worst for the detector on.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize,
)]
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
#[derive(Serialize, Deserialize)]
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

impl Attempt {
    /// Returns the worst for the detector, and of those the smallest.
    pub fn worst<'a>(
        attempts: impl IntoIterator<Item = &'a Attempt>,
    ) -> Option<&'a Attempt> {
        attempts
            .into_iter()
            .min_by_key(|a| (a.outcome, a.unchanged, a.edits.len()))
    }
}

/// All that was tried on one sample.
#[derive(Serialize, Deserialize)]
pub struct Trial {
    pub sample: Sample,
    pub label: Label,
    #[serde(with = "crate::answer::one")]
    pub before: Answer,
    /// For each transform. Empty for an attack that was not flagged before.
    pub attempts: Vec<Vec<Attempt>>,
}

/// Tries every transform on one sample.
pub fn trial(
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
