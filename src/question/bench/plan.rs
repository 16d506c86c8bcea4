//! The settings of one run of a bench.

use std::path::PathBuf;

use serde::Deserialize;

pub const COMMAND: &str = "bench";

/// How to run a bench, and the limits to hold its deployed detector to. If none
/// is deployed, they are for the best.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Plan {
    /// Take this budget in place of the file's, and fail if the detector is over it.
    pub max_fpr: Option<f64>,
    /// Fail unless the detector is within the budget, and has this detection rate.
    pub min_detection_rate: Option<f64>,
    /// Allow this many failed calls and samples of missing evidence.
    pub max_errors: Option<u64>,
    /// Decides where payloads go, and how texts are disguised.
    pub seed: u64,
    /// Keep verdicts in this file, and do not ask for them again.
    pub cache: Option<PathBuf>,
    /// Save the recommended detector as this detector file, and fail if there is none.
    pub write: Option<PathBuf>,
    /// Measure how long each detector's calls take.
    pub timings: bool,
}
