//! What every measuring command does before and after its own work.

use std::{
    io::{self, BufWriter, Write},
    path::PathBuf,
    sync::Arc,
    time::Instant,
};

use indicatif::{ProgressBar, ProgressStyle};

use super::{
    Status,
    flags::{Corpus, Detectors, Output},
    is_closed_pipe, tell,
};
use crate::{
    error::Error,
    input::Provenance,
    report::{Report, Timings, file, json, text},
    rules::RuleSet,
    run::Runner,
    stats::round,
    target::{Cache, Target, spec::Spec},
    verdict::{DetectError, Detector, Identity},
    warning::Warning,
};

/// The files of a run, apart from its reports.
#[derive(Default)]
pub struct Paths<'a> {
    pub inputs: Vec<&'a PathBuf>,
    pub outputs: Vec<&'a PathBuf>,
    pub cache: Option<&'a PathBuf>,
}

impl<'a> Paths<'a> {
    /// Returns the files of a command that reads a corpus, and may write one
    /// more.
    pub fn of(
        corpus: &'a Corpus,
        detectors: &'a Detectors,
        output: Option<&'a PathBuf>,
    ) -> Paths<'a> {
        Paths {
            inputs: corpus.paths(),
            outputs: Vec::from_iter(output),
            cache: detectors.cache.as_ref(),
        }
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
        output: &'a Output,
        specs: &[Spec],
        paths: Paths,
    ) -> Result<Session<'a>, Error> {
        let start = Instant::now();
        check_outputs(output, specs, &paths)?;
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

    /// Ends the detectors, and adds to a report how it was measured.
    pub fn complete(
        &self,
        mut report: Report,
        provenance: &Provenance,
    ) -> Result<Report, Error> {
        self.progress.finish_and_clear();
        self.targets.iter().try_for_each(Target::close)?;
        report.detectors =
            self.targets.iter().map(Detector::identity).collect();
        report.inputs.clone_from(&provenance.inputs);
        let excluded = report.detectors.iter().filter_map(excluded_rules);
        report
            .warnings
            .splice(..0, excluded.chain(provenance.warnings.iter().cloned()));
        report.timings = self.output.timings.then(|| Timings {
            seconds: round(self.start.elapsed().as_secs_f64(), 3),
            latency_ms: self.targets.iter().map(Target::latency).collect(),
        });
        Ok(report)
    }

    /// Publishes a report. A detector that gave no verdict at all has not
    /// been measured, so the run then counts as one that could not be made.
    pub fn finish(
        &self,
        report: Report,
        provenance: &Provenance,
    ) -> Result<Status, Error> {
        let status =
            publish(self.output, &self.complete(report, provenance)?)?;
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

pub fn check_outputs(
    output: &Output,
    specs: &[Spec],
    paths: &Paths,
) -> Result<(), Error> {
    output.out.iter().try_for_each(|path| file::renderer(path).map(drop))?;
    let outputs: Vec<_> = output
        .out
        .iter()
        .chain(paths.outputs.iter().copied())
        .chain(paths.cache)
        .collect();
    let inputs: Vec<_> = specs
        .iter()
        .flat_map(Spec::sources)
        .chain(paths.inputs.iter().copied())
        .collect();
    file::check(&outputs, &inputs)
}

/// Warns of what a user's own rule set has lost. What the pinned one lacks is
/// documented, and is no news on every run.
fn excluded_rules(identity: &Identity) -> Option<Warning> {
    let excluded = identity.settings.get("excluded")?.as_object()?;
    if RuleSet::is_pinned(identity.settings.get("digest_sha256")?.as_str()?) {
        return None;
    }
    Warning::excluded_rules(
        excluded
            .iter()
            .map(|(id, reason)| (&**id, reason.as_str().unwrap_or_default())),
    )
}

/// Prints the warnings, and writes the files that `--out` names.
pub fn save(output: &Output, report: &Report) -> Result<Status, Error> {
    report.warnings.iter().for_each(|warning| tell("warning", warning));
    for path in &output.out {
        let render = file::renderer(path)?;
        file::replace(path, |out| render(report, out))?;
    }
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
