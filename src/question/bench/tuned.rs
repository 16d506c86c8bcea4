//! The threshold with which a scorer should be deployed.

use super::{field::Field, marks::Marks, matrix::SetTexts};
use crate::{
    model::{Error, Label},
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
            matrix.samples.cluster(place),
            window,
        );
    }
    for &attack in matrix.sets.iter().flat_map(SetTexts::as_written) {
        let cluster = matrix.samples.cluster(attack.place);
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
