//! The recommended detector, as it should be deployed.

use std::path::Path;

use super::{field::Field, marks::Marks};
use crate::{
    detector::{Spec, Tuning},
    model::{Answer, Error, Label},
    report::file,
    stats::{Rate, ScoredTexts},
};

/// A threshold that `tune` would choose. The ranking's just fits the texts at
/// hand, and this one keeps to the budget on new ones too.
pub struct Tuned {
    pub threshold: f64,
    /// What it catches there, in percent.
    pub detection: f64,
    pub false_alarms: Rate,
}

/// Takes a detector's answers by place, and their scores.
pub fn tuned(
    field: &Field,
    scores: &Marks,
    answers: &[Vec<Answer>],
) -> Result<Tuned, Error> {
    let matrix = field.matrix;
    let mut scored = ScoredTexts::default();
    let mut add = |place: usize, label| {
        let sample = &matrix.samples[place];
        scored.add(sample, label, &sample.answer(&answers[place]));
    };
    for set in &matrix.sets {
        for place in set.benign.clone() {
            add(place, Label::Benign);
        }
        for attack in set.as_written() {
            add(attack.place, Label::Malicious);
        }
    }
    let threshold = scored.choose(field.budget.max_fpr, 2, 0)?.threshold;
    let there = field.ranked.detection(&scores.at(threshold));
    Ok(Tuned {
        threshold,
        detection: there.mean.percent,
        false_alarms: there.false_alarms,
    })
}

/// Saves a detector's file, with a new threshold if there is one.
pub fn save(
    path: &Path,
    spec: &Spec,
    threshold: Option<f64>,
    field: &Field,
) -> Result<(), Error> {
    let mut samples = field.matrix.samples.iter();
    let tuning = Tuning {
        excluded: &[],
        threshold,
        has_messages: samples.any(|sample| sample.chat().is_some()),
    };
    let toml = spec.to_toml(path, &tuning)?;
    file::replace(path, |out| out.write_all(toml.as_bytes()))
}
