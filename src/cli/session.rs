//! What every measuring command does before and after its own work.

use std::{
    io,
    io::{BufWriter, Write},
    path::PathBuf,
    sync::Arc,
    time::Instant,
};

use indicatif::{ProgressBar, ProgressStyle};

use super::{
    Status,
    flags::{Choice, Corpus, Detectors, Output, Since},
    is_closed_pipe, tell,
};
use crate::{
    detector::{Cache, Target, spec::Spec},
    input::Provenance,
    model::{DetectError, Detector, Error},
    report::{Format, Report, Setup, Timings, file, json, text},
    run::Runner,
    stats::round,
    study::{Recorder, Study},
};

/// The files of a run, apart from its reports.
#[derive(Default)]
pub struct Paths<'a> {
    inputs: Vec<&'a PathBuf>,
    outputs: Vec<&'a PathBuf>,
    cache: Option<&'a PathBuf>,
}

impl<'a> Paths<'a> {
    pub fn reading(
        inputs: impl IntoIterator<Item = &'a PathBuf>,
    ) -> Paths<'a> {
        Paths { inputs: inputs.into_iter().collect(), ..Paths::default() }
    }

    pub fn of(corpus: &'a Corpus, detectors: &'a Detectors) -> Paths<'a> {
        Paths::reading(corpus.paths()).cached_by(&detectors.choice)
    }

    pub fn cached_by(self, choice: &'a Choice) -> Paths<'a> {
        Paths { cache: choice.cache.as_ref(), ..self }
    }

    pub fn since(mut self, since: &'a Since) -> Paths<'a> {
        self.inputs.extend(&since.against);
        self
    }

    pub fn writing(mut self, output: &'a Option<PathBuf>) -> Paths<'a> {
        self.outputs.extend(output);
        self
    }

    /// Refuses the outputs that could not, or must not, be written.
    pub fn check(
        &self,
        command: &str,
        output: &Output,
        specs: &[Spec],
    ) -> Result<(), Error> {
        for path in &output.out {
            Format::for_command(path, command)?;
        }
        let outputs = output
            .out
            .iter()
            .chain(self.outputs.iter().copied())
            .chain(self.cache);
        let inputs = specs
            .iter()
            .flat_map(Spec::sources)
            .chain(self.inputs.iter().copied());
        file::check(&Vec::from_iter(outputs), &Vec::from_iter(inputs))
    }
}

pub struct Session<'a> {
    output: &'a Output,
    targets: Vec<Target>,
    progress: ProgressBar,
    start: Instant,
}

impl<'a> Session<'a> {
    /// Checks the outputs and sets up the detectors.
    pub fn start(
        command: &str,
        output: &'a Output,
        specs: &[Spec],
        paths: Paths,
    ) -> Result<Session<'a>, Error> {
        let start = Instant::now();
        paths.check(command, output, specs)?;
        let targets =
            specs.iter().map(Spec::build).collect::<Result<Vec<_>, _>>()?;
        let cache = paths
            .cache
            .map(|path| Cache::open(path).map(Arc::new))
            .transpose()?;
        let targets = targets
            .into_iter()
            .map(|target| target.cached(cache.clone()).timed(output.timings));

        // It shows only on a terminal. Input streams, so there is no total.
        let style = ProgressStyle::with_template(
            "{spinner} {human_pos} done in {elapsed}",
        );
        let progress = ProgressBar::new_spinner()
            .with_style(style.expect("the template is valid"));
        let progress =
            progress.with_finish(indicatif::ProgressFinish::AndClear);
        Ok(Session { output, targets: targets.collect(), progress, start })
    }

    pub fn detectors(&self) -> Vec<&dyn Detector> {
        self.targets.iter().map(|target| target as &dyn Detector).collect()
    }

    pub fn detector(&self) -> &dyn Detector {
        &self.targets[0]
    }

    /// Returns a runner that shows its progress.
    pub fn runner(&self) -> Runner {
        let progress = self.progress.clone();
        self.quiet_runner().progress(move |done| progress.inc(done))
    }

    pub fn quiet_runner(&self) -> Runner {
        Runner::new().threads(self.output.threads.unwrap_or(0).into())
    }

    /// Ends the detectors, and says what they were and what was read.
    pub fn close(&self, read: &Provenance) -> Result<Setup, Error> {
        self.progress.finish_and_clear();
        self.targets.iter().try_for_each(Target::close)?;
        Ok(Setup::new(
            self.targets.iter().map(Detector::identity).collect(),
            read,
        ))
    }

    /// Adds the time taken, if that was asked for.
    pub fn timed(&self, report: Report) -> Report {
        let timings = self.output.timings.then(|| Timings {
            seconds: round(self.start.elapsed().as_secs_f64(), 3),
            latency_ms: self.targets.iter().map(Target::latency).collect(),
        });
        Report { timings, ..report }
    }

    /// Closes, and publishes what has been recorded.
    pub fn finish<S: Study>(
        &self,
        recorder: Recorder<S>,
        read: &Provenance,
    ) -> Result<Status, Error> {
        self.publish(recorder.finish(self.close(read)?)?)
    }

    /// Publishes a report. A detector that gave no verdict at all has not
    /// been measured, so the run then counts as one that could not be made.
    pub fn publish(&self, report: Report) -> Result<Status, Error> {
        let status = publish(self.output, &self.timed(report))?;
        self.check_answered().map(|()| status)
    }

    pub fn check_answered(&self) -> Result<(), Error> {
        match self.targets.iter().find(|target| target.never_answered()) {
            Some(target) => Err(DetectError::fatal(format_args!(
                "{} did not give one verdict, so nothing was measured; see \
                 the warning above",
                target.identity().name
            ))
            .into()),
            None => Ok(()),
        }
    }
}

/// Prints the warnings, and writes the files that `--out` names.
pub fn save(output: &Output, report: &Report) -> Result<Status, Error> {
    report.all_warnings().for_each(|warning| tell("warning", warning));
    report.save(&output.out)?;
    for gate in report.gates.iter().filter(|gate| output.json && !gate.passed)
    {
        tell("gate failed", &gate.message);
    }
    Ok(if report.passed() { Status::Done } else { Status::GateFailed })
}

/// Prints a report and saves it. A closed pipe does not hide a failed gate.
pub fn publish(output: &Output, report: &Report) -> Result<Status, Error> {
    let mut out = BufWriter::new(io::stdout().lock());
    let render = if output.json { json::write } else { text::write };
    let printed = render(report, &mut out).and_then(|()| out.flush());
    let status = save(output, report)?;
    match printed {
        Err(err) if !is_closed_pipe(&err) => Err(err.into()),
        _ => Ok(status),
    }
}
