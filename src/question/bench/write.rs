//! The recommended detector, as it should be deployed.

use std::path::Path;

use super::{field::Field, marks::Marks, matrix::SetTexts};
use crate::{
    detector::{Spec, Tuning},
    model::{Error, Label},
    report::file,
    stats::{Rate, ScoredTexts, budget::Window},
};

/// A threshold that `tune` would choose. The ranking's just fits the texts at
/// hand, and this one keeps to the budget on new ones too.
pub struct Tuned {
    pub threshold: f64,
    /// What it catches there, in percent.
    pub detection: f64,
    pub false_alarms: Rate,
}

pub fn tuned(field: &Field, scores: &Marks) -> Result<Tuned, Error> {
    let matrix = field.matrix;
    let mut scored = ScoredTexts::default();
    for place in matrix.benign() {
        let window = Window::without_twin(scores.levels[place]);
        scored.add_scores(
            Label::Benign,
            matrix.samples[place].cluster(),
            window,
        );
    }
    for &attack in matrix.sets.iter().flat_map(SetTexts::as_written) {
        let cluster = matrix.samples[attack.place].cluster();
        scored.add_scores(Label::Malicious, cluster, scores.window(attack));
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
