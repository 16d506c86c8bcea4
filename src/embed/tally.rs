//! The counts of `bypass` or `corpus` so far, which can travel and merge.

use std::{collections::BTreeMap, io};

use serde::{Deserialize, Serialize};

use super::migrate;
use crate::{
    input::{Dataset, json},
    model::{Detector, Error, Identity, LeftOut, Warning, listed},
    question::{bypass, corpus},
    report::{Ledger, Report, Setup},
    stats::merge_maps,
    study,
    study::{Options, Recorder, Study},
};

const SCHEMA_VERSION: u64 = 2;

/// In JSON it is a stored format, as users may keep a pickle of it.
#[derive(Serialize, Deserialize)]
pub struct Tally {
    schema_version: u64,
    detector: Identity,
    redacted: bool,
    /// The rows that gave no sample.
    left_out: LeftOut,
    /// The detector's, and the others about rows.
    warnings: Vec<Warning>,
    detector_counts: BTreeMap<String, u64>,
    counts: Counts,
    ledger: Ledger,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Counts {
    Bypass(Box<bypass::Tally>),
    Corpus(Box<corpus::Tally>),
}

impl Tally {
    pub(super) fn count(
        command: &str,
        detector: &dyn Detector,
        data: Dataset,
        options: &Options,
    ) -> Result<Tally, Error> {
        let identity = detector.identity();
        let (counts, records, setup) = if command == bypass::QUESTION.command {
            let done = study::judge(
                bypass::Plan::default().study(&identity)?,
                &[detector],
                data.attacks()?,
                options,
            )?;
            (Counts::Bypass(done.tally.into()), done.records, done.setup)
        } else {
            let study = corpus::Plan::default().study_of(detector)?;
            let done = study.judge(detector, data.corpus()?, options)?;
            (Counts::Corpus(done.tally.into()), done.records, done.setup)
        };
        Ok(Tally {
            schema_version: SCHEMA_VERSION,
            detector: setup.detectors[0].clone(),
            redacted: options.redact,
            left_out: setup.left_out,
            detector_counts: setup.counts.into_iter().flatten().collect(),
            warnings: setup.warnings,
            counts,
            ledger: records.ledger,
        })
    }

    /// Returns the report so far, with the gates of a plan and what they are on, both in JSON.
    pub fn report(&self, plan: &str, gate_on: &str) -> Result<Report, Error> {
        let options = Options {
            redact: self.redacted,
            gate_on: json::argument(gate_on)?,
            ..Options::default()
        };
        match self.counts.clone() {
            Counts::Bypass(counts) => {
                let plan: bypass::Plan = json::argument(plan)?;
                self.finish(plan.study(&self.detector)?, *counts, &options)
            }
            Counts::Corpus(counts) => {
                let plan: corpus::Plan = json::argument(plan)?;
                self.finish(plan.study(&self.detector)?, *counts, &options)
            }
        }
    }

    fn finish<S: Study>(
        &self,
        study: S,
        counts: S::Tally,
        options: &Options,
    ) -> Result<Report, Error> {
        let mut recorder = Recorder::new(study, options)?;
        recorder.tally = counts;
        recorder.records.ledger = self.ledger.try_clone()?;
        recorder.setup = Setup::of(vec![self.detector.clone()]);
        recorder.setup.warnings.extend_from_slice(&self.warnings);
        recorder.setup.counts.extend(
            (!self.detector_counts.is_empty())
                .then(|| self.detector_counts.clone()),
        );
        recorder.setup.left_out = self.left_out.clone();
        Ok(recorder.finish()?.report)
    }

    /// Returns a copy.
    pub fn try_clone(&self) -> Result<Tally, Error> {
        Ok(Tally {
            detector: self.detector.clone(),
            left_out: self.left_out.clone(),
            warnings: self.warnings.clone(),
            detector_counts: self.detector_counts.clone(),
            counts: self.counts.clone(),
            ledger: self.ledger.try_clone()?,
            ..*self
        })
    }

    /// Returns it as JSON.
    pub fn to_json(&self) -> Result<Vec<u8>, Error> {
        Ok(serde_json::to_vec(self).map_err(io::Error::from)?)
    }

    /// Reads what [`Tally::to_json`] wrote, in this release or an earlier one.
    pub fn from_json(json: &[u8]) -> Result<Tally, Error> {
        #[derive(Deserialize)]
        struct Version {
            schema_version: u64,
        }

        let json = str::from_utf8(json).unwrap_or_default();
        let version = serde_json::from_str::<Version>(json);
        let tally = match version.map(|version| version.schema_version) {
            Ok(SCHEMA_VERSION) => serde_json::from_str(json).ok(),
            Ok(1) => migrate::from_version_1(json),
            _ => None,
        };
        tally.ok_or_else(|| {
            Error::settings(
                "the tally is damaged, or of a newer format",
                "upgrade slipgauge, or count again",
            )
        })
    }

    /// Adds the counts of rows that came after these. A refusal changes
    /// nothing.
    pub fn merge(&mut self, later: &Tally) -> Result<(), Error> {
        let refuse = |what: &str| {
            Err(Error::settings(
                format_args!("the tallies {what}"),
                "merge only parts of one measurement",
            ))
        };
        let Identity { name, settings } = &self.detector;
        if !self.detector.is_same_as(&later.detector) {
            let differs = |key: &&String| {
                settings.get(*key) != later.detector.settings.get(*key)
            };
            return refuse(&format!(
                "are of different detectors, {name} and {} (settings that \
                 differ: {})",
                later.detector.name,
                listed(settings.keys().filter(differs))
            ));
        }
        if self.redacted != later.redacted {
            return refuse("differ in being redacted");
        }
        match (&mut self.counts, later.counts.clone()) {
            (Counts::Bypass(counts), Counts::Bypass(more)) => {
                counts.merge(*more)
            }
            (Counts::Corpus(counts), Counts::Corpus(more)) => {
                counts.merge(*more)
            }
            _ => return refuse("are of different commands"),
        }
        self.left_out.merge(&later.left_out);
        merge_maps(
            &mut self.detector_counts,
            later.detector_counts.clone(),
            |a, b| *a += b,
        );
        Warning::add_new_kinds(&mut self.warnings, &later.warnings);
        Ok(self.ledger.merge(&later.ledger)?)
    }
}
