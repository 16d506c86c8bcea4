//! Reads a saved JSON report.

use std::path::Path;

use serde::{Deserialize, de::DeserializeOwned};

use crate::{
    input::{json, read_report},
    model::{Error, Place, setting::OUT},
    report::json::SCHEMA_VERSION,
};

const NEWER: &str = "the report is of a newer format";

/// A `schema_version` that this release can read. It is a report's first key,
/// so it is refused before any other can be misread.
#[derive(Deserialize)]
#[serde(try_from = "u64")]
pub struct KnownVersion;

impl TryFrom<u64> for KnownVersion {
    type Error = &'static str;

    fn try_from(version: u64) -> Result<KnownVersion, &'static str> {
        if version > SCHEMA_VERSION { Err(NEWER) } else { Ok(KnownVersion) }
    }
}

/// Returns the keys that `T` takes, which has to have a [`KnownVersion`].
pub fn read<T: DeserializeOwned>(path: &Path) -> Result<T, Error> {
    let place = Place::of(path);
    read_report(path)?.map_err(|err| match json::cause(&err) {
        cause if cause == NEWER => place.error(NEWER, "upgrade slipgauge"),
        cause => place.at_line(err.line().max(1) as u64).error(
            format_args!(
                "this is not a whole JSON report of slipgauge: {cause}"
            ),
            format_args!("give a file that {OUT} FILE.json wrote"),
        ),
    })
}
