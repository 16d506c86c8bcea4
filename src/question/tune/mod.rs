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
mod rows;
mod summary;
mod tally;

use std::path::{Path, PathBuf};

use serde::Deserialize;

pub use self::summary::{Point, Summary, SwitchedOff};
use self::tally::{Aim, Tally};
use super::request::{Question, Request};
use crate::{
    detector::{Spec, Tuning},
    input::Inputs,
    model::{
        Answer, Detector, Error, Sample, answer, quoted,
        setting::{FIRST_MATCH, KEEP_RULE, MAX_FPR},
    },
    plant::Payloads,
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
    /// Decides which texts fall in which fold, and which payload goes where.
    pub seed: u64,
    /// The ids of rules that are never switched off.
    #[serde(default)]
    pub keep_rules: Vec<String>,
    /// Make attacks by planting these in the benign samples.
    pub plant: Option<Payloads>,
}

impl Plan {
    /// Returns the plan for a budget, in percent.
    pub fn new(max_fpr: f64) -> Plan {
        Plan {
            max_fpr,
            folds: 5,
            seed: 0,
            keep_rules: Vec::new(),
            plant: None,
        }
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
        let listed = [detector.rules(), detector.message_rules()].concat();
        if !listed.is_empty() {
            self.check_kept(|id| listed.iter().any(|rule| rule.id == id))?;
        }
        let payloads = self.plant.as_ref().map(|it| it.load_for(&[detector]));
        let (payloads, payload_files) = payloads.transpose()?.unzip();
        let prepare = |sample: &mut Sample| {
            sample.add_twin();
            sample.is_seen = is_seen(detector, sample);
        };
        let mut samples = samples.edited(prepare);
        let mut tally = Tally::new(self.seed, payloads.is_some());
        let mut validation = validation.map(|samples| {
            (samples.edited(prepare), Tally::new(self.seed, false))
        });
        detector.allow_any_scale();
        let mut setup =
            with_detectors(&[detector], options, &mut |detectors| {
                count(detectors, &mut samples, &mut tally, options)?;
                if let Some(payloads) = &payloads {
                    let attacks = tally.plant(payloads, self.folds)?;
                    let mut attacks = Inputs::from(attacks).edited(prepare);
                    count(detectors, &mut attacks, &mut tally, options)?;
                }
                if let Some((samples, tally)) = &mut validation {
                    count(detectors, samples, tally, options)?;
                }
                Ok(())
            })?;
        setup.add(samples.provenance());
        setup.add(payload_files.unwrap_or_default());
        let validation = validation.map(|(samples, tally)| {
            setup.add(samples.provenance());
            tally
        });

        if listed.is_empty() {
            self.check_kept(|id| tally.has_met(id))?;
        }
        let aim = Aim {
            max_fpr: self.max_fpr,
            folds: self.folds,
            kept: &self.keep_rules,
        };
        let mut summary = tally.summary(&aim, validation, &options.runner)?;
        summary.describe_rules(detector);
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

    fn check_kept(
        &self,
        is_known: impl Fn(&str) -> bool,
    ) -> Result<(), Error> {
        match self.keep_rules.iter().find(|id| !is_known(id)) {
            None => Ok(()),
            Some(id) => Err(Error::settings(
                format_args!(
                    "{KEEP_RULE} names {}, which is no rule that the \
                     detector is known to run",
                    quoted(id)
                ),
                "check the id; a run without it shows the rules that would go",
            )),
        }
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
        tally.add(sample, &answers, sketch?);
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
            let mut inputs =
                [request.data.paths(), files.validate, spec.sources()]
                    .concat();
            inputs.extend(plan.plant.as_ref().and_then(Payloads::path));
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
