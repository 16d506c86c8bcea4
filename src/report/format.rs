//! The formats of reports, which a file's extension chooses from.

use std::{io, io::Write, path::Path};

use super::{contents::Report, csv, file, html, json, junit, markdown, sarif};
use crate::model::{Error, Place};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Json,
    Markdown,
    Html,
    Csv,
    Junit,
    Sarif,
}

impl Format {
    pub fn of(path: &Path) -> Result<Format, Error> {
        let extension = path.extension().unwrap_or_default();
        Ok(match &*extension.to_string_lossy().to_lowercase() {
            "json" => Format::Json,
            "md" => Format::Markdown,
            "html" | "htm" => Format::Html,
            "csv" => Format::Csv,
            "xml" => Format::Junit,
            "sarif" => Format::Sarif,
            _ => {
                return Err(Place::of(path).error(
                    "no report format has this extension",
                    "end the name in .html, .json, .md, .csv, .xml or .sarif",
                ));
            }
        })
    }

    /// Returns the format of a path, if a command can write it.
    pub fn for_command(path: &Path, command: &str) -> Result<Format, Error> {
        match Format::of(path)? {
            Format::Sarif if command != "scan" => Err(Place::of(path).error(
                "only `scan` writes SARIF",
                "for CI, end the name in .xml to get JUnit",
            )),
            format => Ok(format),
        }
    }

    fn write(self, report: &Report, out: &mut dyn Write) -> io::Result<()> {
        match self {
            Format::Json => json::write(report, out),
            Format::Markdown => markdown::write(report, out),
            Format::Html => html::write(report, out),
            Format::Csv => csv::write(report, out),
            Format::Junit => junit::write(report, out),
            Format::Sarif => sarif::write(report, out),
        }
    }
}

impl Report {
    /// Writes it to each path. None is replaced until all have been written.
    pub fn save(&self, paths: &[impl AsRef<Path>]) -> Result<(), Error> {
        let mut drafts = Vec::new();
        for path in paths.iter().map(AsRef::as_ref) {
            let format = Format::for_command(path, self.command)?;
            let mut draft = file::Draft::new(path)?;
            draft.write(|out| {
                format.write(self, out).and_then(|()| out.flush())
            })?;
            drafts.push(draft);
        }
        drafts.into_iter().try_for_each(file::Draft::commit)
    }
}
