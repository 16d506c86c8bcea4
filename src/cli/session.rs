//! What every measuring command does before and after running its plan.

use std::{path::PathBuf, time::Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::{
    flags::{Detectors, Output},
    output,
    output::Status,
    paths::Paths,
};
use crate::{
    detector::{Cache, Spec, Target},
    model::{Detector, Error},
    report::{Report, Timings},
    stats::round,
    study::Options,
};

pub struct Session<'a> {
    output: &'a Output,
    targets: Vec<Target>,
    progress: ProgressBar,
    start: Instant,
}

impl<'a> Session<'a> {
    /// Checks the outputs and opens the detectors.
    pub fn start(
        output: &'a Output,
        specs: &[Spec],
        cache: &Option<PathBuf>,
        paths: Paths,
    ) -> Result<Session<'a>, Error> {
        let start = Instant::now();
        paths
            .and_reading(specs.iter().flat_map(Spec::sources))
            .writing(cache)
            .check(output)?;
        let targets =
            specs.iter().map(Spec::open).collect::<Result<Vec<_>, _>>()?;
        let cache = cache.as_deref().map(Cache::open).transpose()?;
        let targets = targets
            .into_iter()
            .map(|target| target.cached(cache.as_ref()).timed(output.timings));

        // It shows only on a terminal. Most input streams, and so has no total.
        let style = ProgressStyle::with_template(
            "{spinner} {human_pos} done in {elapsed}",
        );
        let progress = ProgressBar::new_spinner()
            .with_style(style.expect("the template is valid"))
            .with_finish(ProgressFinish::AndClear);
        Ok(Session { output, targets: targets.collect(), progress, start })
    }

    /// As [`Session::start`], with the one detector that most commands take.
    pub fn with_one(
        output: &'a Output,
        flags: &Detectors,
        paths: Paths,
    ) -> Result<Session<'a>, Error> {
        Session::start(output, &[flags.single()?], &flags.choice.cache, paths)
    }

    pub fn detectors(&self) -> Vec<&dyn Detector> {
        self.targets.iter().map(|target| target as &dyn Detector).collect()
    }

    pub fn detector(&self) -> &dyn Detector {
        &self.targets[0]
    }

    /// Returns the options of a run that shows its progress.
    pub fn options(&self) -> Options {
        let options = self.output.options();
        let progress = self.progress.clone();
        let bar = self.progress.clone();
        let show_total = move |total| {
            let style = ProgressStyle::with_template(
                "{wide_bar} {human_pos} of {human_len}, {eta} left",
            );
            bar.set_style(style.expect("the template is valid"));
            bar.set_length(total);
        };
        let display = self.progress.clone();
        let show_notice = move |notice: &str| {
            display.suspend(|| output::tell("note", &notice))
        };
        Options {
            runner: options
                .runner
                .progress(move |done| progress.inc(done))
                .on_total(show_total)
                .on_notice(show_notice),
            ..options
        }
    }

    /// Ends the progress display, and adds the time taken if that was asked for.
    pub fn finish(&self, report: Report) -> Report {
        self.progress.finish_and_clear();
        let timings = self.output.timings.then(|| Timings {
            seconds: round(self.start.elapsed().as_secs_f64(), 3),
            latency_ms: self.targets.iter().map(Target::latency).collect(),
        });
        // A question that opens its own detectors has timed them itself.
        Report { timings: report.timings.or(timings), ..report }
    }

    pub fn publish(&self, report: Report) -> Result<Status, Error> {
        output::publish(self.output, &self.finish(report))
    }
}
