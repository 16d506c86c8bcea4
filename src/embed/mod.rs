//! What the Python package is built on. Not a stable Rust API.
//!
//! It does for data in memory what `cli` does for files. Settings come in as
//! JSON, and foreign code answers in JSON as a command would, so that the
//! bindings have only to move strings.

mod columns;
mod foreign;
mod measure;
mod options;
mod report;
mod tally;

use std::sync::{Arc, atomic::AtomicBool};

use serde::de::DeserializeOwned;

use self::options::Options;
pub use self::{
    columns::Columns,
    foreign::{Foreign, Opened},
    measure::{allowlist, simulate, verdict_json},
    report::Finished,
    tally::Tally,
};
use crate::{model::Error, run::Runner};

/// One call from Python.
pub struct Call {
    options: Options,
    runner: Runner,
}

impl Call {
    /// Reads its options. Its work ends with an error once `stop` is set.
    pub fn new(options: &str, stop: Arc<AtomicBool>) -> Result<Call, Error> {
        let options = Options::parse(options)?;
        let runner = Runner::new().threads(options.threads).until(stop);
        Ok(Call { options, runner })
    }

    /// Reports whether all its work is done on the caller's thread.
    pub fn is_serial(&self) -> bool {
        self.options.threads == 1
    }
}

fn parse<T: DeserializeOwned>(json: &str) -> Result<T, Error> {
    serde_json::from_str(json).map_err(|err| {
        Error::settings(
            crate::input::json::cause(&err),
            "correct the argument",
        )
    })
}
