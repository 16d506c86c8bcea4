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
mod plan;
mod ranking;
mod run;
mod set;
mod sheet;
mod store;
mod summary;
mod tuned;
mod write;

use serde::Deserialize;

pub use self::{
    file::Bench,
    forecast::Forecast,
    plan::Plan,
    summary::{Cell, Pair, Rank, Standing, Summary},
};
use self::{plan::COMMAND, run::Run};
use super::request::{Question, Request};
use crate::{
    harness::Agent,
    model::{Detector, Error, setting::CACHE},
    report::{self, Report, check_percentages},
    study::{Measured, Options},
};

/// How many misses, and how many false alarms, are listed for each detector on each set.
const EXAMPLES: usize = 3;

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
