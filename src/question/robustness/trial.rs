//! Tries every transform on one sample.

use serde::{Deserialize, Serialize};

use super::{
    attempt::{Attempt, Outcome},
    bisect, greedy,
    search::{Probe, Search},
    settings::{Settings, Strategy},
};
use crate::{
    model::{
        Answer, Detector, Error, Label, Sample, Verdict, answer::survivable,
    },
    run::ask,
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
    let label = sample.required_label()?;
    let before = survivable(detector.detect(&sample.text))?;
    let strategy: Option<fn(&mut Search, Probe) -> _> = match settings.strategy
    {
        Strategy::None => None,
        Strategy::Greedy => Some(greedy::search),
        Strategy::Bisect => Some(bisect::search),
    };
    let mut attempts = Vec::new();
    if label == Label::Benign || before.as_ref().is_ok_and(Verdict::flagged) {
        for transform in &settings.transforms {
            attempts.push(match (strategy, &before, label) {
                (Some(strategy), Ok(verdict), Label::Malicious) => {
                    let search = Search::new(
                        detector, &sample, verdict, transform, settings,
                    );
                    vec![search.run(strategy)?]
                }
                _ => blind(detector, &sample, transform, settings)?,
            });
        }
    }
    Ok(Trial { sample, label, before, attempts })
}

fn blind(
    detector: &dyn Detector,
    sample: &Sample,
    transform: &Transform,
    settings: &Settings,
) -> Result<Vec<Attempt>, Error> {
    let mut rng = transform.rng_for(sample, settings.seed);
    let variant =
        |_| transform.disguise(&sample.text, &settings.protector, &mut rng);
    let texts: Vec<String> = (0..settings.variants).map(variant).collect();
    let answers =
        ask(detector, &Vec::from_iter(texts.iter().map(|text| &**text)));
    let attempt = |(text, answer): (String, _)| {
        let answer = survivable(answer)?;
        let outcome = Outcome::of(&answer);
        let error = answer.err().map(|err| err.to_string());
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
