//! Reads a saved JSON report.

use std::path::Path;

use serde::{Deserialize, de::DeserializeOwned};

use crate::{
    input::{json, read_report},
    model::{Error, Place, setting::OUT},
    report::json::SCHEMA_VERSION,
};

/// Returns the command of a saved report, and the keys that `T` takes.
pub fn read<T: DeserializeOwned>(path: &Path) -> Result<(String, T), Error> {
    #[derive(Deserialize)]
    struct Head {
        schema_version: u64,
        command: String,
    }

    let text = read_report(path)?;
    let place = Place::of(path);
    let head: Head = serde_json::from_str(&text).map_err(|err| {
        place.at_line(err.line().max(1) as u64).error(
            "this is not a whole JSON report of slipgauge",
            format_args!("give a file that {OUT} FILE.json wrote"),
        )
    })?;
    if head.schema_version > SCHEMA_VERSION {
        return Err(place
            .error("the report is of a newer format", "upgrade slipgauge"));
    }
    Ok((head.command, json::parse(&text, &place)?))
}
