//! Which defence should we deploy?
//!
//! A [`Bench`] names detectors, sets of texts, and a budget of false alarms. Every detector
//! judges every set. Those within the budget are ranked by their mean detection rate, and
//! the first is recommended only if the data tell it from the rest. `docs/bench.md` has the
//! file and the method.

mod advice;
mod figures;
mod file;
mod length;
mod matrix;
mod measure;
mod migrate;
mod page;
mod pair;
mod ranking;
mod set;
mod summary;

use std::{path::PathBuf, time::Instant};

use serde::Deserialize;

use self::{figures::Budget, matrix::Matrix, measure::Contender};
pub use self::{
    file::Bench,
    summary::{Cell, Pair, Rank, Standing, Summary},
};
use super::request::{Question, Request};
use crate::{
    detector::{Cache, Target},
    model::{Detector, Error, Label, LeftOut, Warning, quoted},
    report::{Gate, GateOn, Report, Setup, Timings, check_percentages},
    rules::compiling_on,
    stats::{Rate, round, too_few},
    study::{Measured, Options, Records},
};

const COMMAND: &str = "bench";
/// How many misses, and how many false alarms, are listed for each detector on each set.
const EXAMPLES: usize = 3;

/// How to run a bench, and the limits to hold its best detector to.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Plan {
    /// Take this budget in place of the file's, and fail if no detector is within it.
    pub max_fpr: Option<f64>,
    /// Fail unless a detector within the budget has this mean detection rate.
    pub min_detection_rate: Option<f64>,
    /// Allow this many failed calls and samples of missing evidence.
    pub max_errors: Option<u64>,
    /// Decides where payloads go, how texts are disguised, and which fix the thresholds.
    pub seed: u64,
    /// Keep verdicts in this file, and do not ask for them again.
    pub cache: Option<PathBuf>,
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
        self.measure(bench, options).map_err(|err| options.screen(err))
    }

    fn measure(
        &self,
        bench: &Bench,
        options: &Options,
    ) -> Result<Measured<Summary>, Error> {
        let start = Instant::now();
        options.refuse_shard(COMMAND)?;
        check_percentages(&[self.max_fpr, self.min_detection_rate])?;
        let max_fpr = self.max_fpr.unwrap_or(bench.max_fpr);
        let options = &Options {
            rows: false,
            max_examples: options.max_examples.or(Some(EXAMPLES)),
            ..options.clone()
        };
        let mut records = Records::new(COMMAND, options)?;
        let matrix = Matrix::read(bench, self.seed)?;
        let threads = options.runner.workers(None);
        let targets = compiling_on(threads, || self.open(bench))?;
        options.runner.announce_total(targets.len() * matrix.size());

        let mut rows = Vec::new();
        for (entry, target) in bench.detectors.iter().zip(targets) {
            let contender = Contender {
                name: &entry.name,
                target,
                matrix: &matrix,
                max_fpr,
                options,
            };
            rows.push(contender.run(&mut records)?);
        }
        let left_out = &matrix.provenance.left_out;
        let is_allowed = self.max_errors >= Some(left_out.missing());
        let budget = Budget {
            max_fpr,
            gate_on: options.gate_on.unwrap_or_default(),
            missing: if is_allowed {
                0
            } else {
                left_out.missing_of(Label::Benign)
            },
        };
        let summary = ranking::summarize(&matrix, &rows, budget);

        let mut report = Report::new(
            COMMAND,
            &summary,
            page::page(&summary, &matrix, &rows),
        );
        report.warnings.clone_from(&summary.warnings);
        self.add_gates(&summary, budget, &mut report);
        report.timings = self.timings.then(|| Timings {
            seconds: round(start.elapsed().as_secs_f64(), 3),
            latency_ms: rows.iter().map(|row| row.latency.clone()).collect(),
        });
        let mut setup =
            Setup::side_by_side(rows.into_iter().map(|row| row.setup));
        for (identity, entry) in
            setup.detectors.iter_mut().zip(&bench.detectors)
        {
            identity.name.clone_from(&entry.name);
        }
        if summary.cells.iter().all(Cell::is_blank) {
            setup.unanswered = Some("every detector".to_owned());
        }
        setup.add(matrix.provenance);
        records.complete(&mut report, setup);
        fail_if_renamed(&mut report);
        Ok(Measured { summary, report })
    }

    fn open(&self, bench: &Bench) -> Result<Vec<Target>, Error> {
        let targets = bench.detectors.iter().map(|entry| {
            let target =
                entry.spec.open().map_err(|err| entry.place.cite(err))?;
            // A model is unloaded until its turn, so only one is ever held.
            if bench.detectors.len() > 1 {
                target.close()?;
            }
            Ok::<_, Error>(target)
        });
        let targets = targets.collect::<Result<Vec<_>, _>>()?;
        let cache = self.cache.as_deref().map(Cache::open).transpose()?;
        Ok(targets
            .into_iter()
            .map(|target| target.cached(cache.as_ref()).timed(self.timings))
            .collect())
    }

    /// Holds the first of the ranking to the limits. Without one, they fail.
    fn add_gates(
        &self,
        summary: &Summary,
        budget: Budget,
        report: &mut Report,
    ) {
        let best = summary.best();
        if let Some(limit) = self.max_fpr {
            let what = "the false-positive rate of the best detector";
            report.gates.push(Gate::at_most(
                "max-fpr",
                what,
                (
                    best.map_or(Rate::default(), |best| best.benign),
                    Label::Benign,
                ),
                limit,
            ));
        }
        if let Some(limit) = self.min_detection_rate {
            report.gates.push(gate_on_detection(best, budget.gate_on, limit));
        }
        report.warnings.extend(
            best.and_then(|best| too_few_benign(best, budget.max_fpr)),
        );
        if let Some(doubt) = summary.doubt {
            for gate in &mut report.gates {
                gate.void(&format!("nothing is recommended ({doubt})"));
            }
        }
        // The ranking counts each failed call against its detector.
        report.note_gaps(LeftOut::default(), summary.errors, self.max_errors);
    }
}

fn gate_on_detection(
    best: Option<&Rank>,
    gate_on: GateOn,
    limit: f64,
) -> Gate {
    let quoted = best.and_then(Rank::detection_to_quote);
    let (what, margin) = match gate_on {
        GateOn::Rate => ("the best mean detection rate", Some(0.0)),
        GateOn::Bound => (
            "the lower bound of the best mean detection rate",
            best.and_then(|best| Some(quoted? - best.quoted_ci?[0])),
        ),
    };
    let lowest = best.and_then(|best| Some(best.detection_bounds?[0]));
    let [value, lowest] = [quoted, lowest]
        .map(|percent| Some(round(percent? - margin?, 2).max(0.0)));
    let mut gate = Gate::figure_at_least(
        "min-detection-rate",
        what,
        value,
        lowest,
        limit,
    );
    if best.is_some_and(Rank::has_seen_all) {
        gate.void_as_all_seen();
    }
    gate
}

/// Samples are paired under the names of their detector and set, so a new name would hide a loss.
fn fail_if_renamed(report: &mut Report) {
    let Some(changes) = &report.against else { return };
    let unpaired = || {
        changes.by_group.iter().filter(|(_, group)| group.counts.paired == 0)
    };
    let gone = unpaired().find(|(_, group)| group.counts.removed > 0);
    let new = unpaired().find(|(_, group)| group.counts.added > 0);
    let gate = report
        .gates
        .iter_mut()
        .find(|gate| gate.name == "fail-on-regression" && gate.passed);
    if let (Some((gone, _)), Some((new, _)), Some(gate)) = (gone, new, gate) {
        gate.void(&format!(
            "{} has nothing in common with the earlier {}; keep the names, \
             or save a new report",
            quoted(new),
            quoted(gone)
        ));
    }
}

fn too_few_benign(best: &Rank, max_fpr: f64) -> Option<Warning> {
    too_few(
        "benign text",
        best.benign.effective_n(),
        "a false-positive rate",
        max_fpr,
    )
}

pub(crate) const QUESTION: Question =
    Question { command: COMMAND, gates: &[], ask, merge: None };

fn ask(request: Request) -> Result<Report, Error> {
    let plan: Plan = request.plan()?;
    let [path] = &request.data.paths()[..] else {
        return Err(Error::settings(
            "a bench is one file",
            "name exactly one",
        ));
    };
    let bench = Bench::read(path)?;
    crate::report::file::check(plan.cache.as_slice(), &bench.sources())?;
    Ok(plan.run(&bench, request.options)?.report)
}
