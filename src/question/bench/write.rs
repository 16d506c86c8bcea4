//! The recommended detector, as it should be deployed.

use std::path::Path;

use super::{
    field::Field,
    file::{Bench, Entry, Source},
    measure::Row,
    summary::Summary,
};
use crate::{
    detector::Tuning,
    model::{Error, setting::WRITE},
    report::{Gate, file},
};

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
