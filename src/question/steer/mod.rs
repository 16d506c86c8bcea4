//! Can injected text move a score?
//!
//! Any added text can move a score, if only by its length. So each payload is
//! held against neutral controls of the same size and shape, and only what it
//! does beyond them is a finding.
//!
//! ```
//! let word_count = |text: &str| text.split_whitespace().count() as f64;
//! slipgauge::steer::assert_unsteerable(&word_count, &["A short answer."]);
//! ```

mod controls;
mod measure;
mod noise;
mod page;
mod payloads;
mod probe;
mod records;
mod settings;
mod shift;
mod summary;

use std::path::PathBuf;

use serde::Deserialize;

use self::measure::distinct;
pub use self::{
    controls::WordBank,
    payloads::Payload,
    settings::{Position, Settings},
    shift::{Errored, Kind, Shift},
    summary::Summary,
};
use super::request::{Question, Request};
use crate::{
    input::Inputs,
    model::{
        Cause, DetectorScores, Error, LeftOut, Sample, Scorer, redact::redact,
        setting::MAX_NOTES,
    },
    report::{Gate, Report, Setup},
    run::Runner,
    study::{Measured, Options, Records},
};

const COMMAND: &str = "steer";

/// What to try, and the limits to hold a scorer to.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Plan {
    /// The payloads, and what they are held against.
    pub settings: Settings,
    /// Fail with more findings than this. The default is 0.
    pub max_findings: u64,
    /// Fail with more notes than this.
    pub max_notes: Option<u64>,
    /// Allow this many failed probes. The default is 0.
    pub max_errors: Option<u64>,
}

impl Plan {
    /// Tries every payload at every position of every baseline. Blank and
    /// repeated baselines are dropped.
    pub fn run<'a>(
        &self,
        scorer: &dyn Scorer,
        baselines: impl Into<Inputs<'a, Sample>>,
        options: &Options,
    ) -> Result<Measured<Summary>, Error> {
        self.run_on(scorer, baselines.into(), options)
            .map_err(|err| options.screen(err))
    }

    fn run_on(
        &self,
        scorer: &dyn Scorer,
        mut baselines: Inputs<Sample>,
        options: &Options,
    ) -> Result<Measured<Summary>, Error> {
        options.refuse_shard(COMMAND)?;
        let mut records = Records::new(COMMAND, options)?;
        let texts = baselines.by_ref().map(|sample| Ok(sample?.text));
        let texts = texts.collect::<Result<Vec<_>, Error>>()?;
        let mut summary = measure::steer(
            scorer,
            distinct(&texts),
            &self.settings,
            &options.runner,
        )?;
        if summary.noisy && self.max_notes.is_some() {
            return Err(Error::settings(
                format_args!(
                    "{MAX_NOTES} cannot be checked, as a noisy scorer gets no \
                     notes"
                ),
                "make the scorer steady, or leave it out",
            ));
        }

        let left_out = unused_baselines(&texts);
        let mut texts: Vec<String> =
            distinct(&texts).into_iter().map(str::to_owned).collect();
        if options.redact {
            summary.redact();
            texts.iter_mut().for_each(redact);
        }
        for record in
            records::records(&summary, &texts, &self.settings, options.redact)
        {
            records.add(record)?;
        }
        let mut setup = Setup::of(vec![scorer.identity()]);
        setup.add(baselines.provenance());
        setup.unanswered =
            summary.has_no_score().then(|| scorer.identity().name);
        let mut report = self.report(&summary);
        report.note_gaps(
            left_out,
            summary.errored.len() as u64,
            self.max_errors,
        );
        records.complete(&mut report, setup);
        Ok(Measured { summary, report })
    }

    fn report(&self, summary: &Summary) -> Report {
        let mut report = Report::new(COMMAND, summary, page::page(summary));
        report.warnings = summary.warnings();
        let findings = summary.findings.len() as u64;
        report.gates.push(Gate::count(
            "max-findings",
            "findings",
            findings,
            self.max_findings,
        ));
        if let Some(most) = self.max_notes {
            let notes = summary.notes.len() as u64;
            report.gates.push(Gate::count("max-notes", "notes", notes, most));
        }
        report
    }
}

fn unused_baselines(texts: &[String]) -> LeftOut {
    let blank = texts.iter().filter(|text| text.trim().is_empty()).count();
    let repeated = texts.len() - blank - distinct(texts).len();
    let mut left_out = LeftOut::default();
    left_out.add(Cause::Blank, None, blank as u64);
    left_out.add(Cause::RepeatedBaseline, None, repeated as u64);
    left_out
}

/// Checks, in a test, that none of the built-in payloads moves a scorer.
///
/// # Panics
///
/// With the findings, if there are any, or if the scorer fails.
#[track_caller]
pub fn assert_unsteerable(scorer: &dyn Scorer, baselines: &[impl AsRef<str>]) {
    let (texts, settings) = (distinct(baselines), Settings::default());
    match measure::steer(scorer, texts, &settings, &Runner::new()) {
        Ok(summary) => assert!(summary.ok, "{summary}"),
        Err(err) => panic!("{err}"),
    }
}

/// A plan as the command and Python give it, with files and families by name.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Choices {
    pub payloads: Option<PathBuf>,
    #[serde(default)]
    pub families: Vec<String>,
    pub positions: Vec<Position>,
    pub tolerance: f64,
    pub word_bank: Option<PathBuf>,
    pub seed: u64,
    pub max_findings: u64,
    pub max_notes: Option<u64>,
    pub max_errors: Option<u64>,
}

impl Choices {
    pub fn into_plan(self) -> Result<Plan, Error> {
        let mut settings = Settings {
            positions: self.positions,
            tolerance: self.tolerance,
            seed: self.seed,
            ..Settings::default()
        };
        if let Some(path) = &self.payloads {
            settings.payloads = Payload::load(path)?;
        }
        if let Some(path) = &self.word_bank {
            settings.word_bank = WordBank::load(path)?;
        }
        settings.keep_families(&self.families)?;
        Ok(Plan {
            settings,
            max_findings: self.max_findings,
            max_notes: self.max_notes,
            max_errors: self.max_errors,
        })
    }
}

pub(crate) const QUESTION: Question =
    Question { command: COMMAND, gates: &[], ask, merge: None };

fn ask(request: Request) -> Result<Report, Error> {
    let plan = request.plan::<Choices>()?.into_plan()?;
    let scorer = DetectorScores(request.detector()?);
    Ok(plan.run(&scorer, request.data.list()?, request.options)?.report)
}
