//! The recommended detector, as it should be deployed.

use std::path::Path;

use super::{
    field::Field,
    file::{Bench, Entry, Source},
    marks::Marks,
    matrix::SetTexts,
    measure::Row,
    summary::Summary,
};
use crate::{
    detector::Tuning,
    model::{Error, Label, setting::WRITE},
    report::{Gate, file},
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

/// Saves the recommended detector. If there is none to save, returns a failed
/// gate, so that nobody deploys an older file for it.
pub fn save(
    path: &Path,
    bench: &Bench,
    summary: &Summary,
    field: &Field,
    rows: &[Row],
) -> Result<Option<Gate>, Error> {
    let unwritten = |why: &dyn std::fmt::Display| {
        let path = path.display();
        let message = format!("{WRITE} {path}: not written, as {why}");
        Ok(Some(Gate::unmet("write", message)))
    };
    let is_recommended = |(row, _): &(&Row, &Entry)| {
        summary.recommended.as_ref() == Some(&row.name)
    };
    let Some((row, entry)) =
        rows.iter().zip(&bench.detectors).find(is_recommended)
    else {
        return unwritten(&"nothing is recommended");
    };
    let Source::Spec(spec) = &entry.source else {
        return unwritten(&format!(
            "no detector file can describe {}",
            row.name
        ));
    };
    let threshold = match row.results.as_ref().and_then(|it| it.tuned.as_ref())
    {
        Some(Ok(tuned)) => Some(tuned.threshold),
        Some(Err(err)) => return unwritten(err),
        None => None,
    };
    let mut samples = field.matrix.samples.iter();
    let has_messages = samples.any(|sample| sample.chat().is_some());
    let tuning = Tuning { excluded: &[], threshold, has_messages };
    let toml = spec.to_toml(path, &tuning)?;
    file::replace(path, |out| out.write_all(toml.as_bytes()))?;
    Ok(None)
}
