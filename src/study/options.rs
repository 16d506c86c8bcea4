//! What can be asked of any measurement.

use std::path::{Path, PathBuf};

use super::{against::Regression, shard::Shard};
use crate::{
    model::{
        Error,
        setting::{AGAINST, REDACT, Setting},
    },
    report::{GateOn, MAX_EXAMPLES},
    run::Runner,
};

/// How a measurement is run, and what its report keeps.
#[derive(Clone)]
#[non_exhaustive]
pub struct Options {
    /// How the work is spread over threads.
    pub runner: Runner,
    /// Leave all sample text out of the result, and out of errors.
    pub redact: bool,
    /// The most examples of each kind. The default is 1,000.
    pub max_examples: Option<usize>,
    /// Keep a row for each sample, which a CSV report needs. The default is
    /// true. Beyond 8 MiB they go to a temporary file.
    pub rows: bool,
    /// Measure only this part, for [`merge`](crate::merge).
    pub shard: Option<Shard>,
    /// A JSON report to hold this run against, sample by sample.
    pub against: Option<PathBuf>,
    /// Add a gate on the samples that fare worse than in that report.
    pub fail_on_regression: Option<Regression>,
    /// What has to meet the limit of a gate on a rate. The default is the rate, or in
    /// [`merge`](crate::merge), what the shards were run with.
    pub gate_on: Option<GateOn>,
    /// Whether any report will name samples. A summary does not.
    pub(crate) records: bool,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            runner: Runner::new(),
            redact: false,
            max_examples: None,
            rows: true,
            shard: None,
            against: None,
            fail_on_regression: None,
            gate_on: None,
            records: true,
        }
    }
}

impl Options {
    /// Returns the options of a run that keeps nothing but its counts.
    pub(crate) fn counts_only(runner: &Runner) -> Options {
        Options {
            runner: runner.clone(),
            rows: false,
            records: false,
            ..Options::default()
        }
    }

    pub(crate) fn most_examples(&self) -> usize {
        self.max_examples.unwrap_or(MAX_EXAMPLES)
    }

    /// Redacts an error, if that was asked for.
    pub(crate) fn screen(&self, err: Error) -> Error {
        if self.redact { err.redacted() } else { err }
    }

    /// For a question whose samples bear on each other.
    pub(crate) fn refuse_shard(&self, command: &str) -> Result<(), Error> {
        match self.shard {
            Some(_) => Err(Error::settings(
                format_args!("`{command}` cannot be split into shards"),
                "run it whole",
            )),
            None => Ok(()),
        }
    }

    /// For a question in which no sample fares well or badly by itself.
    pub(crate) fn refuse_against(&self, command: &str) -> Result<(), Error> {
        match self.against {
            Some(_) => Err(Error::settings(
                format_args!(
                    "`{command}` cannot be held against an earlier report"
                ),
                format_args!("leave out {AGAINST}"),
            )),
            None => Ok(()),
        }
    }

    /// Refuses a file that exists to hold texts, if those are to be left out.
    pub(crate) fn refuse_texts_in(
        &self,
        flag: Setting,
        path: Option<&Path>,
    ) -> Result<(), Error> {
        if self.redact && path.is_some() {
            return Err(Error::settings(
                format_args!(
                    "{flag} writes the texts that {REDACT} leaves out"
                ),
                "leave out one of the two",
            ));
        }
        Ok(())
    }
}
