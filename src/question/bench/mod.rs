//! Which defence should we deploy?
//!
//! A [`Bench`] names detectors, sets of texts, and a budget of false alarms. Every detector
//! judges every set. They are ranked by what they catch within the budget, and the first
//! is recommended only if the data tell it from the rest. `docs/bench.md` has the file and
//! the method.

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
mod page;
mod pair;
mod ranking;
mod set;
mod sheet;
mod summary;
mod write;

use std::{
    path::{Path, PathBuf},
    time::Instant,
};

use serde::Deserialize;

use self::{
    field::{Budget, Field},
    file::{Entry, Source},
    gates::Limits,
    matrix::Matrix,
    measure::{Contender, Row},
};
pub use self::{
    file::Bench,
    forecast::Forecast,
    summary::{Cell, Pair, Rank, Standing, Summary},
};
use super::request::{Question, Request};
use crate::{
    detector::{Cache, Target},
    model::{Detector, Error, Label, setting::WRITE},
    report::{Gate, Report, Setup, Timings, check_percentages},
    rules::compiling_on,
    stats::round,
    study::{Measured, Options, Records},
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

/// A detector that is ready to be asked.
enum Opened<'a> {
    Ours(Box<Target>),
    Given(&'a dyn Detector),
}

impl Plan {
    /// Puts every set through every detector. All are read and opened before any is called.
    pub fn run(
        &self,
        bench: &Bench,
        options: &Options,
    ) -> Result<Measured<Summary>, Error> {
        self.measure(bench, &[], options).map_err(|err| options.screen(err))
    }

    fn measure(
        &self,
        bench: &Bench,
        given: &[&dyn Detector],
        options: &Options,
    ) -> Result<Measured<Summary>, Error> {
        let start = Instant::now();
        options.refuse_shard(COMMAND)?;
        check_percentages(&[self.max_fpr, self.min_detection_rate])?;
        let outputs =
            Vec::from_iter(self.cache.iter().chain(&self.write).cloned());
        crate::report::file::check(&outputs, &bench.sources())?;
        let options = &Options {
            max_examples: options.max_examples.or(Some(EXAMPLES)),
            ..options.clone()
        };
        let mut records = Records::new(COMMAND, options)?;
        if let Some(deployed) = bench.deployed {
            records
                .gate_only(&cells::groups_of(&bench.detectors[deployed].name));
        }
        let matrix = Matrix::read(bench, self.seed)?;
        let threads = options.runner.workers(None);
        let opened = compiling_on(threads, || self.open(bench, given))?;
        let seen = Vec::from_iter(
            opened.iter().map(|it| field::seen_by(it.detector(), &matrix)),
        );
        let field =
            Field::new(&matrix, &seen, self.budget(bench, &matrix, options));
        options.runner.announce_total(opened.len() * matrix.samples.len());

        let mut rows = Vec::new();
        let mut latency_ms = Vec::new();
        for (number, opened) in opened.into_iter().enumerate() {
            let contender = Contender {
                name: &bench.detectors[number].name,
                detector: opened.detector(),
                is_deployed: bench.deployed == Some(number),
                seen: &seen[number],
                field: &field,
                options,
            };
            rows.push(contender.run(&mut records)?);
            latency_ms.push(match opened {
                Opened::Ours(target) => target.latency(),
                Opened::Given(_) => None,
            });
        }
        let summary = ranking::summarize(bench, &field, &rows, self.seed);

        let view = page::View {
            summary: &summary,
            field: &field,
            rows: &rows,
            latencies: &latency_ms,
            is_redacted: options.redact,
        };
        let mut report = Report::new(COMMAND, &summary, view.page());
        report.warnings.clone_from(&summary.warnings);
        self.limits().add_gates(&summary, field.budget, &mut report);
        let unwritten = match &self.write {
            Some(path) => save(path, bench, &summary, &field, &rows)?,
            None => None,
        };
        report.timings = self.timings.then(|| Timings {
            seconds: round(start.elapsed().as_secs_f64(), 3),
            latency_ms,
        });
        let mut setup = setup_of(rows);
        if summary.cells.iter().all(Cell::is_blank) {
            setup.unanswered = Some("every detector".to_owned());
        }
        setup.add(matrix.provenance);
        records.complete(&mut report, setup);
        gates::fail_if_renamed(&summary, &mut report);
        report.gates.extend(unwritten);
        Ok(Measured { summary, report })
    }

    fn open<'a>(
        &self,
        bench: &Bench,
        given: &[&'a dyn Detector],
    ) -> Result<Vec<Opened<'a>>, Error> {
        let mut all = Vec::new();
        for Entry { source, place, .. } in &bench.detectors {
            all.push(match source {
                Source::Given(number) => Opened::Given(given[*number]),
                Source::Spec(spec) => {
                    let target = spec.open().map_err(|err| place.cite(err))?;
                    // A model is unloaded until its turn, so only one is ever held.
                    if bench.detectors.len() > 1 {
                        target.close()?;
                    }
                    Opened::Ours(Box::new(target))
                }
            });
        }
        let cache = self.cache.as_deref().map(Cache::open).transpose()?;
        let equipped = all.into_iter().map(|opened| match opened {
            Opened::Ours(target) => Opened::Ours(Box::new(
                target.cached(cache.as_ref()).timed(self.timings),
            )),
            given => given,
        });
        Ok(equipped.collect())
    }

    fn budget(
        &self,
        bench: &Bench,
        matrix: &Matrix,
        options: &Options,
    ) -> Budget {
        let left_out = &matrix.provenance.left_out;
        let is_allowed = self.max_errors >= Some(left_out.missing());
        Budget {
            max_fpr: self.max_fpr.unwrap_or(bench.max_fpr),
            gate_on: options.gate_on.unwrap_or_default(),
            missing: if is_allowed {
                0
            } else {
                left_out.missing_of(Label::Benign)
            },
        }
    }

    fn limits(&self) -> Limits {
        let Plan { max_fpr, min_detection_rate, max_errors, .. } = *self;
        Limits { max_fpr, min_detection_rate, max_errors }
    }
}

impl Opened<'_> {
    fn detector(&self) -> &dyn Detector {
        match self {
            Opened::Ours(target) => &**target,
            Opened::Given(detector) => *detector,
        }
    }
}

/// Saves the recommended detector. If there is none to save, returns a failed
/// gate, so that nobody deploys an older file for it.
fn save(
    path: &Path,
    bench: &Bench,
    summary: &Summary,
    field: &Field,
    rows: &[Row],
) -> Result<Option<Gate>, Error> {
    let unwritten = |why: &dyn std::fmt::Display| {
        let path = path.display();
        let message = format!("{WRITE} {path}: not written, as {why}");
        Ok(Some(Gate::unmet("write", message)))
    };
    let is_recommended = |(row, _): &(&Row, &Entry)| {
        summary.recommended.as_ref() == Some(&row.name)
    };
    let Some((row, entry)) =
        rows.iter().zip(&bench.detectors).find(is_recommended)
    else {
        return unwritten(&"nothing is recommended");
    };
    let Source::Spec(spec) = &entry.source else {
        return unwritten(&format!(
            "no detector file can describe {}",
            row.name
        ));
    };
    let threshold = match row.results.as_ref().and_then(|it| it.tuned.as_ref())
    {
        Some(Ok(tuned)) => Some(tuned.threshold),
        Some(Err(err)) => return unwritten(err),
        None => None,
    };
    write::save(path, spec, threshold, field)?;
    Ok(None)
}

fn setup_of(rows: Vec<Row>) -> Setup {
    Setup::side_by_side(rows.into_iter().map(|mut row| {
        row.setup.detectors[0].name = row.name;
        row.setup
    }))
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
    Ok(plan.measure(&bench, request.detectors, request.options)?.report)
}
