//! The formats of reports, which a file's extension chooses from.

use std::{fmt, io, io::Write, path::Path};

use super::{
    contents::Report, csv, file, html, json, junit, latex, markdown, sarif,
    text,
};
use crate::model::{Error, Place, Warning};

/// A format that a [`Report`] can be written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// For programs, and for `merge` and `against`: `.json`.
    Json,
    /// For a pull request: `.md`.
    Markdown,
    /// One page to share: `.html`.
    Html,
    /// A row for each sample: `.csv`.
    Csv,
    /// For a CI server's list of tests: `.xml`.
    Junit,
    /// For code scanning, from [`scan`](crate::scan) alone: `.sarif`.
    Sarif,
    /// The tables, for a paper: `.tex`.
    Latex,
}

impl Format {
    pub(crate) fn of(path: &Path) -> Result<Format, Error> {
        let extension = path.extension().unwrap_or_default();
        Ok(match &*extension.to_string_lossy().to_lowercase() {
            "json" => Format::Json,
            "md" => Format::Markdown,
            "html" | "htm" => Format::Html,
            "csv" => Format::Csv,
            "xml" => Format::Junit,
            "tex" => Format::Latex,
            "sarif" => Format::Sarif,
            _ => {
                return Err(Place::of(path).error(
                    "no report format has this extension",
                    "end the name in .html, .json, .md, .csv, .tex, .xml or .sarif",
                ));
            }
        })
    }

    /// Returns the format of a path, unless that is SARIF and the report will
    /// have no located findings.
    pub(crate) fn checked(
        path: &Path,
        has_locations: bool,
    ) -> Result<Format, Error> {
        match Format::of(path)? {
            Format::Sarif if !has_locations => Err(Place::of(path)
                .error(NO_SARIF, "for CI, end the name in .xml to get JUnit")),
            format => Ok(format),
        }
    }
}

const NO_SARIF: &str = "only the scan command writes SARIF";

impl Report {
    /// Writes it in one format.
    pub fn write(
        &self,
        format: Format,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        match format {
            Format::Json => json::write(self, out),
            Format::Markdown => markdown::write(self, out),
            Format::Html => html::write(self, out),
            Format::Csv => csv::write(self, out),
            Format::Junit => junit::write(self, out),
            Format::Latex => latex::write(self, out),
            Format::Sarif => match &self.located {
                Some(rows) => sarif::write(rows, out),
                None => Err(io::Error::other(NO_SARIF)),
            },
        }
    }

    /// Returns a warning if a file at one of these paths would not hold all that it should.
    pub(crate) fn warning_on_saving(
        &self,
        paths: &[impl AsRef<Path>],
    ) -> Option<Warning> {
        let has_sarif = paths.iter().any(|path| {
            matches!(Format::of(path.as_ref()), Ok(Format::Sarif))
        });
        sarif::cut_warning(self.located.as_ref().filter(|_| has_sarif)?)
    }

    /// Writes it to each path, in the format that its extension names. No file
    /// is replaced until all have been written.
    pub fn save(&self, paths: &[impl AsRef<Path>]) -> Result<(), Error> {
        let mut drafts = Vec::new();
        for path in paths.iter().map(AsRef::as_ref) {
            let format = Format::checked(path, self.located.is_some())?;
            let mut draft = file::Draft::new(path)?;
            draft.write(|out| self.write(format, out))?;
            drafts.push(draft);
        }
        file::Draft::commit_all(drafts)
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut summary = Vec::new();
        text::write(self, &mut summary).map_err(|_| fmt::Error)?;
        f.write_str(&String::from_utf8_lossy(&summary))
    }
}

impl fmt::Debug for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Report")
            .field("command", &self.command)
            .field("gates", &self.gates)
            .finish_non_exhaustive()
    }
}
