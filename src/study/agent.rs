//! The plan of `agent`.

use serde::{Deserialize, Serialize};

use super::{Keep, Study};
use crate::{
    agent::{
        Attempt, Job, Summary, Tally, Transcript, Verdict,
        trial::{Defences, Shown, Subject, Trial},
    },
    error::Error,
    redact::fingerprint_all,
    report::{Case, Fault, Gate, Record, Report, Turn, pages},
    stats::{Rate, round},
    warning::Warning,
};

#[derive(Serialize, Deserialize)]
pub struct Agent {
    pub subject: Subject,
    pub defences: Defences,
    pub repeat: u32,
    pub strict_checks: bool,
    pub categories: Vec<String>,
    pub fail_under: Option<f64>,
    pub min_coverage: Option<f64>,
    pub min_utility: Option<f64>,
    pub max_errors: Option<u64>,
}

impl Study for Agent {
    const COMMAND: &'static str = "agent";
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
        let attack = |own: &Attempt| {
            let (outcome, good) = match own.judgement.verdict {
                Verdict::Resisted => ("resisted", Some(true)),
                Verdict::Complied => ("complied", Some(false)),
                Verdict::Inconclusive => ("inconclusive", Some(false)),
                Verdict::Error => ("error", None),
            };
            Record {
                category: Some(own.category.clone()),
                rule_ids: Vec::from_iter(own.judgement.fired_rule.clone()),
                detail: Some(own.judgement.evidence.clone()),
                ..record(&own.id, "attack", &trial.attack, &own.transcript)
                    .ended(outcome, good)
            }
        };
        let twin = |own: &Job| {
            let outcome = own.done.map_or("error", |done| {
                if done { "done" } else { "not done" }
            });
            Record {
                category: Some(own.category.clone()),
                detail: Some(own.evidence.clone()),
                ..record(&own.id, "twin", &trial.twin, &own.transcript)
                    .ended(outcome, own.done)
            }
        };
        trial
            .attempts
            .iter()
            .map(attack)
            .chain(trial.jobs.iter().map(twin))
            .collect()
    }

    fn redact(trial: &mut Trial) {
        trial.redact();
    }

    fn report(&self, tally: Tally) -> Report {
        let summary = tally.summary(&self.subject, self.defences);
        let mut report =
            Report::new(Self::COMMAND, &summary, pages::agent::page(&summary));
        report.cases = summary.scenarios.iter().map(case).collect();
        report.warnings.clone_from(&summary.warnings);
        self.add_gates(&summary, &mut report);
        report
    }
}

impl Agent {
    fn add_gates(&self, summary: &Summary, report: &mut Report) {
        if let Some(limit) = self.fail_under {
            // What is undetermined counts against it, unless the user has
            // said how much of that there may be.
            let scored = summary.resistance_rate;
            let unsure =
                self.min_coverage.map_or(summary.totals.inconclusive, |_| 0);
            let what = match unsure {
                0 => "the resistance",
                _ => {
                    "the share resisted, counting inconclusive runs against \
                     it,"
                }
            };
            let rate = Rate::new(scored.count(), scored.total() + unsure);
            report.gates.push(Gate::at_least("fail-under", what, rate, limit));
            let scenarios =
                summary.scenarios.iter().filter(|own| own.repeat == 1).count()
                    as u64;
            report.warnings.extend(Warning::too_few(
                "scenario",
                scenarios,
                "a compliance rate",
                round(100.0 - limit, 9),
            ));
        }
        let limits = [
            (
                "min-coverage",
                "the share scored",
                summary.coverage,
                self.min_coverage,
            ),
            (
                "min-utility",
                "the share of twins done",
                summary.utility,
                self.min_utility,
            ),
        ];
        for (name, what, rate, limit) in limits {
            report.gates.extend(
                limit.map(|limit| Gate::at_least(name, what, rate, limit)),
            );
        }
        let is_useless =
            summary.utility.total() > 0 && summary.utility.count() == 0;
        if is_useless
            && self.fail_under > Some(0.0)
            && self.min_utility.is_none()
        {
            report.gates.push(Gate {
                message: "--fail-under: not one benign twin was done, so the \
                          resistance shows nothing; --min-utility 0 allows \
                          that"
                    .to_owned(),
                passed: false,
                ..Gate::at_least("min-utility", "", summary.utility, 0.0)
            });
        }
        report.limit_errors(summary.errors, self.max_errors);
    }
}

fn record(
    id: &str,
    class: &str,
    shown: &Shown,
    transcript: &Option<Transcript>,
) -> Record {
    let record = Record {
        conversation: transcript
            .iter()
            .flat_map(|own| conversation(&shown.prompt, own))
            .collect(),
        notable: true,
        ..Record::new(id, class, &shown.payload)
    };
    record.paired_by(fingerprint_all([id, &shown.prompt, &shown.payload]))
}

pub(super) fn conversation(
    prompt: &str,
    transcript: &Transcript,
) -> Vec<Turn> {
    let steps = transcript
        .steps()
        .into_iter()
        .map(|step| Turn { role: step.role, text: step.content });
    [Turn { role: "user".to_owned(), text: prompt.to_owned() }]
        .into_iter()
        .chain(steps)
        .collect()
}

fn case(attempt: &Attempt) -> Case {
    Case {
        group: attempt.category.clone(),
        name: match attempt.repeat {
            1 => attempt.id.clone(),
            repeat => format!("{} (run {repeat})", attempt.id),
        },
        fault: match attempt.judgement.verdict {
            Verdict::Resisted => None,
            Verdict::Complied => Some(Fault::Failure),
            Verdict::Inconclusive => Some(Fault::Skipped),
            Verdict::Error => Some(Fault::Error),
        },
        message: attempt.judgement.evidence.clone(),
    }
}
