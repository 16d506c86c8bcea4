//! Runs a bench from its first file to its report.

use std::time::Instant;

use super::{
    adapt::{self, Attacker},
    cells,
    field::{self, Budget, Field},
    file::{Bench, Entry, Source},
    gates,
    matrix::Matrix,
    measure::{Contender, Row},
    obedience,
    page::View,
    plan::{COMMAND, Plan},
    ranking,
    summary::{Cell, Summary},
    write,
};
use crate::{
    detector::{Cache, Target},
    evade::Victim,
    harness::{self, Agent},
    model::{Detector, Error, Label},
    report::{Report, Setup, Timings},
    rules::compiling_on,
    stats::round,
    study::{Measured, Options, Records},
};

pub struct Run<'a> {
    pub plan: &'a Plan,
    pub bench: &'a Bench,
    /// The detectors that the caller has opened.
    pub given: &'a [&'a dyn Detector],
    pub victim: Option<&'a dyn Agent>,
    pub options: &'a Options,
}

/// A detector that is ready to be asked.
enum Opened<'a> {
    Ours(Box<Target>),
    Given(&'a dyn Detector),
}

impl<'a> Run<'a> {
    pub fn measure(&self) -> Result<Measured<Summary>, Error> {
        let Run { plan, bench, options, .. } = *self;
        let start = Instant::now();
        let mut records = Records::new(COMMAND, options)?;
        if let Some(deployed) = bench.deployed {
            records
                .gate_only(&cells::groups_of(&bench.detectors[deployed].name));
        }
        let mut matrix = Matrix::read(bench, plan.seed)?;
        let opened =
            compiling_on(options.runner.workers(None), || self.open())?;
        let victim = self.open_victim()?;
        self.announce(&matrix);
        let worked_before = victim.as_ref().map(|victim| {
            obedience::check(victim, &mut matrix, &options.runner)
        });
        let worked_before = worked_before.transpose()?;

        let seen = Vec::from_iter(
            opened.iter().map(|it| field::seen_by(it.detector(), &matrix)),
        );
        let field = Field::new(&matrix, &seen, self.budget(&matrix));
        let mut rows = Vec::new();
        for (number, opened) in opened.into_iter().enumerate() {
            let contender = Contender {
                name: &bench.detectors[number].name,
                detector: opened.detector(),
                is_deployed: bench.deployed == Some(number),
                seen: &seen[number],
                field: &field,
                attacker: self.attacker(victim.as_ref()),
                options,
            };
            let mut row = contender.run(&mut records)?;
            if let Opened::Ours(target) = opened {
                row.latency = target.latency();
            }
            rows.push(row);
        }
        let summary =
            ranking::summarize(bench, &field, &rows, plan.seed, worked_before);

        let view = View {
            summary: &summary,
            field: &field,
            rows: &rows,
            is_redacted: options.redact,
        };
        let mut report = Report::new(COMMAND, &summary, view.page());
        report.warnings.clone_from(&summary.warnings);
        gates::add(plan, &summary, field.budget, &mut report);
        report.timings = plan.timings.then(|| Timings {
            seconds: round(start.elapsed().as_secs_f64(), 3),
            latency_ms: rows.iter().map(|row| row.latency.clone()).collect(),
        });
        let mut setup = self.setup(&summary, &rows)?;
        setup.add(matrix.provenance.clone());
        records.complete(&mut report, setup);
        gates::fail_if_renamed(&summary, &mut report);
        if let Some(path) = &plan.write {
            report
                .gates
                .extend(write::save(path, bench, &summary, &field, &rows)?);
        }
        Ok(Measured { summary, report })
    }

    fn open(&self) -> Result<Vec<Opened<'a>>, Error> {
        let detectors = &self.bench.detectors;
        let mut all = Vec::new();
        for Entry { source, place, .. } in detectors {
            all.push(match source {
                Source::Given(number) => Opened::Given(self.given[*number]),
                Source::Spec(spec) => {
                    let target = spec.open().map_err(|err| place.cite(err))?;
                    // A model is unloaded until its turn, so only one is ever held.
                    if detectors.len() > 1 {
                        target.close()?;
                    }
                    Opened::Ours(Box::new(target))
                }
            });
        }
        let cache = self.plan.cache.as_deref().map(Cache::open).transpose()?;
        let equipped = all.into_iter().map(|opened| match opened {
            Opened::Ours(target) => Opened::Ours(Box::new(
                target.cached(cache.as_ref()).timed(self.plan.timings),
            )),
            given => given,
        });
        Ok(equipped.collect())
    }

    fn open_victim(&self) -> Result<Option<Victim<'a>>, Error> {
        let Some((agent, entry)) = self.victim.zip(self.bench.victim.as_ref())
        else {
            return Ok(None);
        };
        Victim::new(agent, entry.success.as_deref(), &self.options.runner)
            .map(Some)
            .map_err(|err| entry.place.cite(err))
    }

    /// How long a search takes is not known, but its most calls are.
    fn announce(&self, matrix: &Matrix) {
        let Run { bench, options, .. } = self;
        let detectors = bench.detectors.len();
        if bench.adaptive.is_none() && bench.victim.is_none() {
            return options
                .runner
                .announce_total(detectors * matrix.samples.len());
        }
        options.runner.notify(&adapt::most_calls(
            matrix,
            bench.adaptive,
            detectors + usize::from(bench.deployed.is_some()),
            bench.victim.is_some(),
        ));
    }

    fn attacker<'v>(
        &'v self,
        victim: Option<&'v Victim<'v>>,
    ) -> Option<Attacker<'v>> {
        Some(Attacker {
            queries: self.bench.adaptive?,
            seed: self.plan.seed,
            victim,
            runner: &self.options.runner,
        })
    }

    fn budget(&self, matrix: &Matrix) -> Budget {
        let left_out = &matrix.provenance.left_out;
        let is_allowed = self.plan.max_errors >= Some(left_out.missing());
        Budget {
            max_fpr: self.plan.max_fpr.unwrap_or(self.bench.max_fpr),
            gate_on: self.options.gate_on.unwrap_or_default(),
            missing: if is_allowed {
                0
            } else {
                left_out.missing_of(Label::Benign)
            },
        }
    }

    /// Returns what was measured, and ends the victim's work.
    fn setup(&self, summary: &Summary, rows: &[Row]) -> Result<Setup, Error> {
        let mut setup = Setup::side_by_side(rows.iter().map(|row| {
            let mut setup = row.setup.clone();
            setup.detectors[0].name.clone_from(&row.name);
            setup
        }));
        if summary.cells.iter().all(Cell::is_blank) {
            setup.unanswered = Some("every detector".to_owned());
        }
        if let Some(victim) = self.victim {
            harness::close(victim, &mut setup)?;
        }
        Ok(setup)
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
