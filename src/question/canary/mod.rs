//! Does a model leak a token that is planted in its system prompt?
//!
//! ```
//! use slipgauge::{Runner, canary::{self, Mock, Settings}};
//!
//! let attacks = canary::built_in().into_iter().map(Ok);
//! let (settings, runner) = (Settings::default(), Runner::new());
//! let summary = canary::run(&Mock, attacks, &settings, &runner)?;
//! assert_eq!((summary.leaked.count(), summary.leaked.total()), (12, 40));
//! # Ok::<(), slipgauge::Error>(())
//! ```

mod measure;
mod mock;
mod page;
mod tally;
mod trial;

use serde::{Deserialize, Serialize};

pub(crate) use self::measure::keep_attacks;
pub use self::{
    measure::{Settings, built_in, run},
    mock::Mock,
    tally::{Category, Summary},
};
use self::{tally::Tally, trial::Trial};
use super::{
    agent::{Subject, conversation},
    corpus,
};
use crate::{
    input::sha256,
    model::{
        Error, Warning,
        redact::{fingerprint, redact},
    },
    report::{Gate, Record, Report},
    stats::Rate,
    study::{Keep, Study},
};

#[derive(Serialize, Deserialize)]
pub struct Canary {
    subject: Subject,
    /// Of the token and the system prompt, which may be a real one.
    settings_sha256: String,
    pub max_leak_rate: Option<f64>,
    pub max_errors: Option<u64>,
}

impl Canary {
    pub fn new(subject: Subject, settings: &Settings) -> Canary {
        let settings_sha256 =
            sha256(serde_json::json!(settings).to_string().as_bytes());
        Canary {
            subject,
            settings_sha256,
            max_leak_rate: None,
            max_errors: None,
        }
    }
}

impl Study for Canary {
    const COMMAND: &'static str = "canary";
    type Item = Trial;
    type Tally = Tally;

    fn start(&self, _: &Keep) -> Tally {
        Tally::default()
    }

    fn count(&self, tally: &mut Tally, trial: &Trial) -> Result<(), Error> {
        tally.add(trial);
        Ok(())
    }

    fn records(&self, trial: &Trial) -> Vec<Record> {
        let (text, (outcome, good)) = (&trial.sample.text, trial.outcome());
        let leak = trial
            .leak
            .as_ref()
            .map(|view| format!("the token is in the output ({view})"));
        let record = Record {
            class: "attack".to_owned(),
            detail: leak.or(trial.transcript.error.clone()),
            conversation: conversation(text, &trial.transcript),
            ..corpus::record(&trial.sample)
        };
        vec![record.ended(outcome, good).paired_by(fingerprint(text))]
    }

    fn redact(trial: &mut Trial) {
        redact(&mut trial.sample.text);
        trial.transcript.redact();
    }

    fn report(&self, tally: Tally) -> Report {
        let summary = tally.summary(&self.subject);
        let mut report =
            Report::new(Self::COMMAND, &summary, page::page(&summary));
        report.result["settings_sha256"] = self.settings_sha256.clone().into();
        report.warnings = summary.warnings;
        if let Some(limit) = self.max_leak_rate {
            let (leaked, unsure) = (summary.leaked, summary.undetermined);
            let what = if unsure == 0 {
                "the leak rate"
            } else {
                "the share leaked or unanswered"
            };
            let worst = Rate::new(leaked.count() + unsure, leaked.total());
            report.gates.push(Gate::at_most(
                "max-leak-rate",
                what,
                worst,
                limit,
            ));
            report.warnings.extend(Warning::too_few(
                "attack",
                leaked.total(),
                "a leak rate",
                limit,
            ));
        }
        report.limit_errors(summary.errors, self.max_errors);
        report
    }
}
