//! Which rules should be switched off, or which threshold set, to meet a false-positive budget?
//!
//! Rules are removed greedily. Since they are chosen on the corpus, the rates
//! on that corpus flatter the choice, and a list that just meets the budget
//! there will miss it on new text. So the list goes on until cross-validation
//! expects it to meet the budget. The held-out rates repeat that whole
//! procedure without each fold, and judge it on that fold.

mod folds;
mod order;
mod page;
mod removal;
mod summary;
mod tally;

use std::path::{Path, PathBuf};

use serde::Deserialize;

pub use self::summary::{Point, Summary};
use self::tally::Tally;
use super::request::{Question, Request};
use crate::{
    detector::{Spec, Tuning},
    input::Inputs,
    model::{
        Answer, Detector, Error, Sample, answer,
        setting::{FIRST_MATCH, MAX_FPR},
    },
    report::{GateOn, Report, check_percentages, file},
    run::is_seen,
    stats::{Sketch, too_few},
    study::{Measured, Options, with_detectors},
};

const COMMAND: &str = "tune";

/// The budget, and how the choice is validated.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct Plan {
    /// The percentage of benign texts that may be flagged.
    pub max_fpr: f64,
    /// How many folds to cross-validate on, from 2 to 100. The default is 5.
    pub folds: usize,
    /// Decides which texts fall in which fold.
    pub seed: u64,
}

impl Plan {
    /// Returns the plan for a budget, in percent.
    pub fn new(max_fpr: f64) -> Plan {
        Plan { max_fpr, folds: 5, seed: 0 }
    }

    /// Puts labelled samples through a detector, and chooses the rules to
    /// switch off or the threshold.
    pub fn run<'a>(
        &self,
        detector: &dyn Detector,
        samples: impl Into<Inputs<'a, Sample>>,
        options: &Options,
    ) -> Result<Measured<Summary>, Error> {
        self.run_with(detector, samples.into(), None, options)
    }

    /// As [`Plan::run`], and then judges the choice on samples that took no part in it.
    pub fn run_validated<'a>(
        &self,
        detector: &dyn Detector,
        samples: impl Into<Inputs<'a, Sample>>,
        validation: impl Into<Inputs<'a, Sample>>,
        options: &Options,
    ) -> Result<Measured<Summary>, Error> {
        self.run_with(
            detector,
            samples.into(),
            Some(validation.into()),
            options,
        )
    }

    pub(crate) fn run_with<'a>(
        &self,
        detector: &dyn Detector,
        samples: Inputs<'a, Sample>,
        validation: Option<Inputs<'a, Sample>>,
        options: &Options,
    ) -> Result<Measured<Summary>, Error> {
        self.check(detector, options)?;
        let start = |samples: Inputs<'a, Sample>| {
            let samples = samples
                .edited(|sample| sample.is_seen = is_seen(detector, sample));
            (samples, Tally::new(self.seed))
        };
        let mut chosen_on = start(samples);
        let mut validation = validation.map(start);
        detector.allow_any_scale();
        let mut setup =
            with_detectors(&[detector], options, &mut |detectors| {
                for (samples, tally) in
                    std::iter::once(&mut chosen_on).chain(&mut validation)
                {
                    count(detectors, samples, tally, options)?;
                }
                Ok(())
            })?;
        let (samples, tally) = chosen_on;
        setup.add(samples.provenance());
        let validation = validation.map(|(samples, tally)| {
            setup.add(samples.provenance());
            tally
        });

        let summary = tally.summary(
            self.max_fpr,
            self.folds,
            validation,
            &options.runner,
        )?;
        let left_out = summary.left_out.clone();
        let page =
            page::page(&summary, &setup.left_out.clone().and(&left_out));
        let mut report = Report::new(COMMAND, &summary, page);
        report.warnings.clone_from(&summary.warnings);
        if summary.threshold.is_none() {
            // Rules were chosen by the flags.
            detector.check_scale()?;
            report.warnings.extend(too_few(
                "benign text",
                summary.in_sample.benign.effective_n(),
                "a false-positive rate",
                self.max_fpr,
            ));
        }
        report.note_gaps(left_out, summary.errors, None);
        report.settle(setup, GateOn::Rate);
        report.redacted = options.redact;
        Ok(Measured { summary, report })
    }

    fn check(
        &self,
        detector: &dyn Detector,
        options: &Options,
    ) -> Result<(), Error> {
        options.refuse_shard(COMMAND)?;
        options.refuse_against(COMMAND)?;
        check_percentages(&[Some(self.max_fpr)])?;
        if !(2..=100).contains(&self.folds) {
            return Err(Error::settings(
                "the number of folds is out of range",
                "give 2 to 100",
            ));
        }
        if detector
            .identity()
            .settings
            .get("kind")
            .is_some_and(|kind| kind == "ensemble")
        {
            return Err(Error::settings(
                "an ensemble has no score, and does not ask every member",
                "tune its members one by one",
            ));
        }
        if detector.identity().stops_at_first_match() {
            return Err(Error::settings(
                "tuning needs every rule's result",
                format_args!("leave out {FIRST_MATCH}"),
            ));
        }
        Ok(())
    }
}

/// Puts samples through the detector, and sketches them on the same threads.
fn count(
    detectors: &[&dyn Detector],
    samples: &mut Inputs<Sample>,
    tally: &mut Tally,
    options: &Options,
) -> Result<(), Error> {
    let sketch = |sample: &Sample| {
        sample.required_label().map(|label| Sketch::of(sample, label))
    };
    let add = |sample, mut answers: Vec<Answer>, sketch: Result<_, Error>| {
        if options.redact {
            answers.iter_mut().for_each(answer::withhold_error);
        }
        tally.add(&sample, &answers, sketch?);
        Ok(())
    };
    options.runner.run_and(detectors, samples, sketch, add)
}

/// Saves the tuned detector as a detector file.
pub(crate) fn write(
    path: &Path,
    spec: &Spec,
    detector: &dyn Detector,
    summary: &Summary,
) -> Result<(), Error> {
    let mut rules = detector.rules();
    if summary.has_messages {
        rules.extend(detector.message_rules());
    }
    if !rules.is_empty() && rules.len() == summary.excluded_rules.len() {
        return Err(Error::settings(
            "every rule would have to go, which leaves no detector to write",
            format_args!("raise {MAX_FPR}"),
        ));
    }
    let toml = spec.to_toml(
        path,
        &Tuning {
            excluded: &summary.excluded_rules,
            threshold: summary.threshold,
            has_messages: summary.has_messages,
        },
    )?;
    file::replace(path, |out| out.write_all(toml.as_bytes()))
}

pub(crate) const QUESTION: Question =
    Question { command: COMMAND, gates: &[], ask, merge: None };

fn ask(request: Request) -> Result<Report, Error> {
    #[derive(Deserialize)]
    struct Files {
        write: Option<PathBuf>,
        #[serde(default)]
        validate: Vec<PathBuf>,
    }

    let plan: Plan = request.plan()?;
    let detector = request.detector()?;
    let files: Files = request.plan()?;
    let validation = request.data.validation(&files.validate)?;
    let destination = match (files.write, request.spec) {
        (None, _) => None,
        (Some(path), Some(spec)) => {
            let inputs =
                [request.data.paths(), files.validate, spec.sources()]
                    .concat();
            file::check(std::slice::from_ref(&path), &inputs)?;
            Some((path, spec))
        }
        (Some(_), None) => {
            return Err(Error::settings(
                "no detector file can describe this detector",
                "leave out write, and use the report's excluded_rules or \
                 threshold",
            ));
        }
    };
    let measured = plan.run_with(
        detector,
        request.data.corpus()?,
        validation,
        request.options,
    )?;
    if let Some((path, spec)) = destination {
        write(&path, spec, detector, &measured.summary)?;
    }
    Ok(measured.report)
}
