//! A report, in the forms that Python hands on.

use std::{io, path::PathBuf};

use crate::{
    model::Error,
    report::{Report, file, json, text},
};

/// The report of a call.
pub struct Finished(pub(super) Report);

impl Finished {
    /// Returns what `--json` prints.
    pub fn json(&self) -> Result<String, Error> {
        render(|out| json::write(&self.0, out))
    }

    /// Returns what a terminal shows.
    pub fn text(&self) -> Result<String, Error> {
        render(|out| text::write(&self.0, out))
    }

    /// Returns a JSON list of the rows of the CSV report, if they were kept.
    pub fn rows(&self) -> Result<Option<String>, Error> {
        let rows = self.0.ledger.as_ref().and_then(|ledger| ledger.rows());
        rows.map(|rows| render(|out| Ok(serde_json::to_writer(out, rows)?)))
            .transpose()
    }

    /// Reports whether every gate passed.
    pub fn passed(&self) -> bool {
        self.0.passed()
    }

    /// Returns each warning's kind and message.
    pub fn warnings(&self) -> Vec<(String, String)> {
        let all = self.0.all_warnings();
        all.map(|own| (own.kind().to_owned(), own.to_string())).collect()
    }

    /// Writes it as `--out` does.
    pub fn save(&self, paths: &[PathBuf]) -> Result<(), Error> {
        file::check(&Vec::from_iter(paths), &[])?;
        self.0.save(paths)
    }
}

fn render(
    write: impl FnOnce(&mut dyn io::Write) -> io::Result<()>,
) -> Result<String, Error> {
    let mut bytes = Vec::new();
    write(&mut bytes)?;
    Ok(String::from_utf8(bytes).map_err(io::Error::other)?)
}
