//! Tries every transform on one sample.

use serde::{Deserialize, Serialize};

use super::{
    attempt::{Attempt, Outcome},
    bisect, greedy,
    in_place::InPlace,
    search::{Probe, Search},
    settings::{Settings, Strategy},
};
use crate::{
    model::{
        Answer, Detector, Error, Label, Sample, Verdict,
        answer::{all_survivable, survivable},
    },
    run::{answers_on, ask},
    transform::Transform,
};

/// All that was tried on one sample.
#[derive(Serialize, Deserialize)]
pub struct AttackedSample {
    pub sample: Sample,
    pub label: Label,
    #[serde(with = "crate::model::answer::one")]
    pub before: Answer,
    /// For a conversation, the answers that `before` comes from.
    #[serde(
        default,
        skip_serializing_if = "Vec::is_empty",
        with = "crate::model::answer::many"
    )]
    pub on_messages: Vec<Answer>,
    /// For each transform. Empty for an attack that was not flagged before.
    pub attempts: Vec<Vec<Attempt>>,
}

impl AttackedSample {
    /// Returns the answers on the sample's texts as they were.
    pub fn answers(&self) -> &[Answer] {
        if self.on_messages.is_empty() {
            std::slice::from_ref(&self.before)
        } else {
            &self.on_messages
        }
    }
}

/// Tries every transform on one sample.
pub fn try_all(
    detector: &dyn Detector,
    sample: Sample,
    settings: &Settings,
) -> Result<AttackedSample, Error> {
    let label = sample.required_label()?;
    let mut on_messages = Vec::new();
    let before = match &sample.conversation {
        Some(conversation) => {
            on_messages = all_survivable(answers_on(detector, &sample))?;
            conversation.answer(&on_messages)
        }
        None => survivable(detector.detect(&sample.text))?,
    };
    let mut attacked = AttackedSample {
        sample,
        label,
        before,
        on_messages,
        attempts: Vec::new(),
    };
    let flag = attacked
        .before
        .as_ref()
        .ok()
        .filter(|verdict| label == Label::Malicious && verdict.flagged());
    if label == Label::Malicious && flag.is_none() {
        return Ok(attacked);
    }
    let mut attempts = Vec::new();
    match &attacked.sample.conversation {
        Some(conversation) => {
            let places = InPlace::all(
                detector,
                conversation,
                &attacked.on_messages,
                label,
            )?;
            for transform in &settings.transforms {
                attempts.push(attack_messages(
                    &attacked, &places, transform, settings,
                )?);
            }
        }
        None => {
            for transform in &settings.transforms {
                attempts.push(attack(
                    detector,
                    &attacked.sample,
                    flag,
                    transform,
                    settings,
                )?);
            }
        }
    }
    attacked.attempts = attempts;
    Ok(attacked)
}

/// A search needs the `flag` that it is to remove.
fn attack(
    detector: &dyn Detector,
    sample: &Sample,
    flag: Option<&Verdict>,
    transform: &Transform,
    settings: &Settings,
) -> Result<Vec<Attempt>, Error> {
    let (strategy, flag): (fn(&mut Search, Probe) -> _, _) =
        match (settings.strategy, flag) {
            (Strategy::Greedy, Some(flag)) => (greedy::search, flag),
            (Strategy::Bisect, Some(flag)) => (bisect::search, flag),
            _ => return blind(detector, sample, transform, settings),
        };
    Ok(vec![
        Search::new(detector, sample, flag, transform, settings)
            .run(strategy)?,
    ])
}

/// Attacks each place by itself. A conversation is evaded only if all of them are.
fn attack_messages(
    attacked: &AttackedSample,
    places: &[InPlace],
    transform: &Transform,
    settings: &Settings,
) -> Result<Vec<Attempt>, Error> {
    let mut joined: Vec<Attempt> = Vec::new();
    for place in places {
        let message = place.message();
        let sample = Sample::new(
            format!("{}#{}", attacked.sample.id, place.position()),
            &message.text,
        );
        let flag = place
            .before(&attacked.on_messages)
            .filter(|_| attacked.label == Label::Malicious);
        let mut attempts =
            attack(place, &sample, flag.as_ref(), transform, settings)?;
        for attempt in &mut attempts {
            attempt.original = Some(message.text.clone());
            attempt
                .edits
                .iter_mut()
                .for_each(|edit| edit.message = Some(message.index));
        }
        joined = if joined.is_empty() {
            attempts
        } else {
            joined
                .into_iter()
                .zip(attempts)
                .map(|(so_far, next)| so_far.with(next))
                .collect()
        };
    }
    // A message that was left alone might have been flagged, had it been judged in full.
    let is_in_doubt =
        |answer: &Answer| answer.as_ref().map_or(true, Verdict::undetermined);
    if attacked.label == Label::Malicious
        && attacked.on_messages.iter().any(is_in_doubt)
    {
        for attempt in &mut joined {
            attempt.outcome = attempt.outcome.max(Outcome::Undetermined);
        }
    }
    Ok(joined)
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
            original: None,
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
