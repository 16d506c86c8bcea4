//! Tries every transform on one sample.

use serde::{Deserialize, Serialize};

use super::{
    attempt::{Attempt, Outcome},
    search::Search,
    settings::{Settings, Strategy},
};
use crate::{
    model::{
        Answer, Detector, Error, Label, Sample, Verdict, answer::survivable,
        label_of,
    },
    run::ask,
    transform,
    transform::Transform,
};

/// All that was tried on one sample.
#[derive(Serialize, Deserialize)]
pub struct Trial {
    pub sample: Sample,
    pub label: Label,
    #[serde(with = "crate::model::answer::one")]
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
