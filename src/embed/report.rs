//! A report, in the forms that Python hands on.

use std::{io, path::PathBuf};

use crate::{
    model::Error,
    report::{Format, Ledger, Report, file},
};

/// Returns what `--json` prints.
pub fn json(report: &Report) -> Result<String, Error> {
    let mut bytes = Vec::new();
    report.write(Format::Json, &mut bytes)?;
    Ok(String::from_utf8(bytes).map_err(io::Error::other)?)
}

/// Returns a JSON list of the rows of the CSV report, if they were kept.
pub fn rows(report: &Report) -> Result<Option<String>, Error> {
    let Some(rows) = report.ledger.as_ref().and_then(Ledger::rows) else {
        return Ok(None);
    };
    Ok(Some(serde_json::to_string(rows).map_err(io::Error::from)?))
}

/// Returns each warning's kind and message.
pub fn warnings(report: &Report) -> Vec<(String, String)> {
    report
        .warnings()
        .map(|warning| (warning.kind().to_owned(), warning.to_string()))
        .collect()
}

/// Writes it as `--out` does.
pub fn save(report: &Report, paths: &[PathBuf]) -> Result<(), Error> {
    let inputs =
        report.setup.inputs.iter().map(|input| PathBuf::from(&input.path));
    file::check(paths, &Vec::from_iter(inputs))?;
    report.save(paths)
}
