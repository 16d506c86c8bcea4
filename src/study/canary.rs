//! The plan of `canary`.

use serde::{Deserialize, Serialize};

use super::{Keep, Study, agent::conversation, corpus};
use crate::{
    agent::{
        canary::{Settings, Tally, Trial},
        trial::Subject,
    },
    error::Error,
    input::sha256,
    redact::{fingerprint, redact},
    report::{Gate, Record, Report, pages},
    stats::Rate,
    warning::Warning,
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
        let mut report = Report::new(
            Self::COMMAND,
            &summary,
            pages::canary::page(&summary),
        );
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
