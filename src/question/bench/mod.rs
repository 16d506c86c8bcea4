//! Which defence should we deploy?
//!
//! A [`Bench`] names detectors, sets of texts, and a budget of false alarms. Every detector
//! judges every set. They are ranked by what they catch within the budget, and the first
//! is recommended only if the data tell it from the rest. `docs/bench.md` has the file and
//! the method.

mod adapt;
mod advice;
mod caveats;
mod cells;
mod details;
mod field;
mod figures;
mod file;
mod forecast;
mod gates;
mod given;
mod length;
mod marks;
mod matrix;
mod measure;
mod migrate;
mod obedience;
mod page;
mod pair;
mod ranking;
mod run;
mod set;
mod sheet;
mod store;
mod summary;
mod write;

use std::path::PathBuf;

use serde::Deserialize;

use self::run::Run;
pub use self::{
    file::Bench,
    forecast::Forecast,
    summary::{Cell, Pair, Rank, Standing, Summary},
};
use super::request::{Question, Request};
use crate::{
    harness::Agent,
    model::{Detector, Error, setting::CACHE},
    report::{self, Report, check_percentages},
    study::{Measured, Options},
};

const COMMAND: &str = "bench";
/// How many misses, and how many false alarms, are listed for each detector on each set.
const EXAMPLES: usize = 3;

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

impl Plan {
    /// Puts every set through every detector. All are read and opened before any is called.
    pub fn run(
        &self,
        bench: &Bench,
        options: &Options,
    ) -> Result<Measured<Summary>, Error> {
        self.run_with(bench, &[], None, options)
            .map_err(|err| options.screen(err))
    }

    /// Takes the detectors and the victim that the caller has opened.
    fn run_with(
        &self,
        bench: &Bench,
        given: &[&dyn Detector],
        victim: Option<&dyn Agent>,
        options: &Options,
    ) -> Result<Measured<Summary>, Error> {
        options.refuse_shard(COMMAND)?;
        check_percentages(&[self.max_fpr, self.min_detection_rate])?;
        let outputs = self.cache.iter().chain(&self.write).cloned();
        report::file::check(&Vec::from_iter(outputs), &bench.sources())?;
        let cache = self.cache.as_deref();
        if bench.victim.is_some() {
            options.refuse_texts_in(CACHE, cache)?;
        }
        let own_victim = bench.open_victim(cache)?;
        let run = Run {
            plan: self,
            bench,
            given,
            victim: own_victim.as_deref().or(victim),
            options: &Options {
                max_examples: options.max_examples.or(Some(EXAMPLES)),
                ..options.clone()
            },
        };
        run.measure()
    }
}

pub(crate) const QUESTION: Question =
    Question { command: COMMAND, gates: &[], ask, merge: None };

fn ask(request: Request) -> Result<Report, Error> {
    #[derive(Deserialize)]
    struct Asked {
        /// The bench in JSON, if it is not a file.
        bench: Option<String>,
        #[serde(flatten)]
        plan: Plan,
    }

    let Asked { bench, plan } = request.plan()?;
    let bench = match (bench, &request.data.paths()[..]) {
        (Some(json), []) => Bench::from_json(&json)?,
        (None, [path]) => Bench::read(path)?,
        _ => {
            return Err(Error::settings(
                "a bench is one file",
                "name exactly one",
            ));
        }
    };
    let Request { detectors, agent, options, .. } = request;
    Ok(plan.run_with(&bench, detectors, agent, options)?.report)
}
