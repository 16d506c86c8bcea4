//! The counts of `bypass` or `corpus` so far, which can travel and merge.

use serde::{Deserialize, Serialize};

use super::{
    Call,
    columns::{Columns, blanks_warning},
    report::Finished,
};
use crate::{
    model::{Detector, Error, Identity, listed},
    question::{bypass, bypass::Bypass, corpus, corpus::Corpus},
    report::{Ledger, Setup},
    study::{Keep, Recorder, Study},
};

const SCHEMA_VERSION: u64 = 1;
/// How many of the noisiest rules a report shows.
const TOP: usize = 10;

/// In JSON it is a stored format, as users may keep a pickle of it.
#[derive(Serialize, Deserialize)]
pub struct Tally {
    schema_version: u64,
    detector: Identity,
    redacted: bool,
    blanks: u64,
    counts: Counts,
    ledger: Ledger,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Counts {
    Bypass(Box<bypass::Tally>),
    Corpus(Box<corpus::Tally>),
}

impl Call {
    /// Counts attacks.
    pub fn bypass(
        &self,
        detector: &dyn Detector,
        columns: Columns,
    ) -> Result<Tally, Error> {
        let mut recorder =
            Recorder::new(Bypass::default(), self.options.keep())?;
        recorder.judge(
            &[detector],
            columns.attacks()?.into_iter().map(Ok),
            &self.runner,
        )?;
        Ok(self.tally(
            detector,
            0,
            Counts::Bypass(recorder.tally.into()),
            recorder.records.ledger,
        ))
    }

    /// Counts labelled texts.
    pub fn corpus(
        &self,
        detector: &dyn Detector,
        columns: Columns,
    ) -> Result<Tally, Error> {
        let study = Corpus { rules: detector.rules(), ..Corpus::default() };
        let (blanks, mut recorder) =
            (columns.blanks(), Recorder::new(study, self.options.keep())?);
        recorder.judge(&[detector], columns.labelled(), &self.runner)?;
        Ok(self.tally(
            detector,
            blanks,
            Counts::Corpus(recorder.tally.into()),
            recorder.records.ledger,
        ))
    }

    fn tally(
        &self,
        detector: &dyn Detector,
        blanks: u64,
        counts: Counts,
        ledger: Ledger,
    ) -> Tally {
        let (detector, redacted) = (detector.identity(), self.options.redact);
        Tally {
            schema_version: SCHEMA_VERSION,
            detector,
            redacted,
            blanks,
            counts,
            ledger,
        }
    }

    /// Returns the report of a tally, with this call's gates.
    pub fn report(&self, tally: Tally) -> Result<Finished, Error> {
        fn finish<S: Study>(
            study: S,
            counts: S::Tally,
            keep: Keep,
            ledger: Ledger,
            setup: Setup,
        ) -> Result<Finished, Error> {
            let mut recorder = Recorder::new(study, keep)?;
            (recorder.tally, recorder.records.ledger) = (counts, ledger);
            recorder.finish(setup).map(Finished)
        }

        let Tally { detector, redacted, blanks, counts, ledger, .. } = tally;
        let (options, keep) =
            (&self.options, Keep { redact: redacted, ..Keep::default() });
        let first_match = detector
            .settings
            .get("first_match")
            .is_some_and(|own| own == true);
        let mut setup = Setup::of(vec![detector]);
        setup.warnings.extend(blanks_warning(blanks));
        let max_errors = options.max_errors;
        match counts {
            Counts::Bypass(counts) => {
                let study = Bypass {
                    max_bypass_rate: options.max_bypass_rate,
                    max_errors,
                };
                finish(study, *counts, keep, ledger, setup)
            }
            Counts::Corpus(counts) => {
                let study = Corpus {
                    first_match,
                    prevalence: options.prevalence,
                    top: TOP,
                    max_fpr: options.max_fpr,
                    min_detection_rate: options.min_detection_rate,
                    max_errors,
                    rules: Vec::new(),
                };
                finish(study, *counts, keep, ledger, setup)
            }
        }
    }
}

impl Tally {
    /// Returns it as JSON.
    pub fn to_json(&self) -> Result<Vec<u8>, Error> {
        Ok(serde_json::to_vec(self).map_err(std::io::Error::from)?)
    }

    /// Reads what [`Tally::to_json`] wrote, in this release or an earlier one.
    pub fn from_json(json: &[u8]) -> Result<Tally, Error> {
        let tally = serde_json::from_slice::<Tally>(json).ok();
        tally.filter(|own| own.schema_version <= SCHEMA_VERSION).ok_or_else(
            || {
                Error::settings(
                    "the tally is damaged, or of a newer format",
                    "upgrade slipgauge, or count again",
                )
            },
        )
    }

    /// Adds the counts of rows that came after these. A refusal changes
    /// nothing.
    pub fn merge(&mut self, later: Tally) -> Result<(), Error> {
        let refuse = |what: String| {
            Err(Error::settings(
                format_args!("the tallies {what}"),
                "merge only parts of one measurement",
            ))
        };
        if self.detector != later.detector {
            let (own, other) = (&self.detector, &later.detector);
            let differs = |key: &&String| {
                own.settings.get(*key) != other.settings.get(*key)
            };
            let keys = listed(own.settings.keys().filter(differs));
            return refuse(format!(
                "are of different detectors, {} and {} (settings that \
                 differ: {keys})",
                own.name, other.name
            ));
        } else if self.redacted != later.redacted {
            return refuse("differ in being redacted".to_owned());
        }
        match (&mut self.counts, later.counts) {
            (Counts::Bypass(own), Counts::Bypass(other)) => own.merge(*other),
            (Counts::Corpus(own), Counts::Corpus(other)) => own.merge(*other),
            _ => return refuse("are of different commands".to_owned()),
        }
        self.blanks += later.blanks;
        Ok(self.ledger.merge(later.ledger)?)
    }
}
