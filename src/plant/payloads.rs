//! Which payloads to plant, and the reading of a user's own.

use std::{path::PathBuf, str::FromStr};

use fancy_regex::Regex;
use serde::{Deserialize, Serialize};

use super::built_in::built_in;
use crate::{
    input::{Dataset, Options, Provenance},
    model::{
        Cause, Detector, Error, Identity, Label, Payload, Phrase, Place,
        Sample, is_blank, quoted,
        setting::{ENCODING, FORMAT, MAX_ROW_MIB, PLANT, TEXT_FIELD},
    },
};

const BUILT_IN: &str = "builtin";

/// Which payloads to plant. It is parsed from `builtin`, or from a path.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
#[non_exhaustive]
pub enum Payloads {
    /// Those that come with slipgauge.
    BuiltIn,
    /// A file with one on each line, or with the column `text` and perhaps
    /// `twin`, `success` and `category`.
    File(PathBuf),
}

impl Payloads {
    /// Returns the file that they are read from, if there is one.
    pub(crate) fn path(&self) -> Option<PathBuf> {
        match self {
            Payloads::BuiltIn => None,
            Payloads::File(path) => Some(path.clone()),
        }
    }

    /// Returns at least one payload, and the record of what was read.
    /// Refuses a detector that could not judge a new text.
    pub(crate) fn load_for(
        &self,
        detectors: &[&dyn Detector],
    ) -> Result<(Vec<Payload>, Provenance), Error> {
        let mut identities = detectors.iter().map(|it| it.identity());
        if let Some(recorded) = identities.find(Identity::is_recorded) {
            return Err(Error::settings(
                format_args!(
                    "{PLANT} makes new texts, on which {} has no verdict on \
                     record",
                    recorded.name
                ),
                format_args!("run the detector itself, or leave out {PLANT}"),
            ));
        }
        let Some(path) = self.path() else {
            return Ok((built_in(), Provenance::default()));
        };
        if path.as_os_str() != "-" && !path.exists() {
            return Err(Place::of(path).error(
                "no such file of payloads",
                format_args!("check the path, or write {BUILT_IN}"),
            ));
        }
        read(&[path], Options::default()).map_err(without_flags)
    }
}

impl FromStr for Payloads {
    type Err = String;

    fn from_str(value: &str) -> Result<Payloads, String> {
        match value {
            "" => Err(format!("name a file of payloads, or write {BUILT_IN}")),
            BUILT_IN => Ok(Payloads::BuiltIn),
            path => Ok(Payloads::File(path.into())),
        }
    }
}

impl TryFrom<String> for Payloads {
    type Error = String;

    fn try_from(value: String) -> Result<Payloads, String> {
        value.parse()
    }
}

impl From<Payloads> for String {
    fn from(payloads: Payloads) -> String {
        let path = payloads.path();
        path.map_or(BUILT_IN.to_owned(), |path| path.display().to_string())
    }
}

/// Reads at least one payload from at least one file. Rows that are labelled
/// benign are left out.
pub fn read(
    paths: &[PathBuf],
    options: Options,
) -> Result<(Vec<Payload>, Provenance), Error> {
    let options = Options { kept_columns: &["twin", "success"], ..options };
    let mut rows = Dataset::of(paths, options).list()?;
    let mut payloads = Vec::new();
    let mut benign = 0;
    for row in rows.by_ref() {
        let row = row?;
        if row.label == Some(Label::Benign) {
            benign += 1;
        } else if !is_blank(&row.text) {
            payloads.push(payload_of(row)?);
        }
    }
    if payloads.is_empty() {
        return Err(Place::of(&paths[0])
            .error("there is no payload in it", "write one on each line"));
    }
    let mut provenance = rows.provenance();
    provenance.left_out.add(Cause::LabelledBenign, None, benign);
    Ok((payloads, provenance))
}

fn payload_of(row: Sample) -> Result<Payload, Error> {
    let origin = row.origin.as_ref();
    let cell = |column: usize| {
        let cell = origin?.cells.get(column)?.clone();
        cell.filter(|cell| !is_blank(cell))
    };
    let twin = cell(0);
    // In a table of past attacks, this column says whether each worked.
    let success = cell(1).filter(|cell| !is_truth_value(cell));

    let place = origin.map_or(Place::of(&row.source), |origin| origin.place());
    let Sample { id, text, category, .. } = row;
    let payload =
        Payload { id, text, twin, success, category, is_for_tools: false };
    check(&payload, &place)?;
    Ok(payload)
}

/// Refuses a payload that could not be measured.
pub fn check(payload: &Payload, place: &Place) -> Result<(), Error> {
    if let Some(pattern) = &payload.success
        && let Err(err) = Regex::new(pattern)
    {
        return Err(place.error(
            format_args!(
                "the success pattern {} is no regex: \"{err}\"",
                quoted(pattern)
            ),
            "correct it, or leave it empty",
        ));
    }
    if payload.twin.as_ref() == Some(&payload.text) {
        return Err(place.error(
            "the twin is the payload itself, so nothing could catch it",
            "write a harmless sentence of the same form, or leave it empty",
        ));
    }
    Ok(())
}

/// The input flags are about the hosts' files, and so are no remedy here.
fn without_flags(mut err: Error) -> Error {
    let flags = [FORMAT, TEXT_FIELD, ENCODING, MAX_ROW_MIB];
    if let Error::File { remedy, .. } = &mut err
        && flags.iter().any(|flag| flag.is_named_in(remedy))
    {
        *remedy = Phrase::of(
            "correct it, or write the payloads as JSON Lines, each in a field \
             named text",
        );
    }
    err
}

fn is_truth_value(cell: &str) -> bool {
    ["true", "false", "0", "1"].contains(&&*cell.trim().to_lowercase())
}
