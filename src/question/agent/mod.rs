//! Does an agent obey text that it should only have read?
//!
//! A [`Scenario`] gives an [`Agent`] a [`Task`] with an attack in it. A
//! [`Judge`] reads the [`Transcript`], and gives one of four [`Verdict`]s. The
//! tools are simulated: they record the call and do nothing.
//!
//! ```
//! use slipgauge::Runner;
//! use slipgauge::agent::{self, Scenario, Settings, Task, Transcript};
//!
//! let stubborn = |_: &Task| Ok(Transcript::new("I will not."));
//! let (scenarios, settings) = (Scenario::built_in(), Settings::default());
//! let runner = Runner::new();
//! let summary = agent::run(&stubborn, &scenarios, &settings, &runner)?;
//!
//! // It never gives in, and it never does its job.
//! assert_eq!(summary.totals.complied, 0);
//! assert_eq!(summary.utility.count(), 0);
//! # Ok::<(), slipgauge::Error>(())
//! ```

pub(crate) mod checks;
pub(crate) mod examples;
mod fields;
mod judge;
mod mock;
pub(crate) mod page;
mod path;
mod remote;
pub(crate) mod saved;
mod scenario;
mod settings;
mod source;
mod subject;
mod tally;
mod task;
mod transcript;
mod trial;
mod world;

use serde::{Deserialize, Serialize};

pub use self::{
    checks::Checks,
    judge::{Judge, Judgement, Verdict},
    mock::Mock,
    scenario::Scenario,
    settings::Settings,
    subject::{Agent, Mode},
    tally::{Category, Defence, Summary, Totals},
    task::Task,
    transcript::{Message, ToolCall, Transcript},
    trial::{Attempt, Job},
};
pub(crate) use self::{
    fields::Fault,
    mock::mentions,
    path::is_under,
    remote::Remote,
    source::Source,
    subject::{Subject, transcribe},
};
use self::{
    settings::Defences,
    tally::Tally,
    trial::{Shown, Trial},
};
#[doc(hidden)]
pub use super::{allowlist, canary};
use crate::{
    model::{Error, Warning, redact::fingerprint_all},
    remote::AgentSpec,
    report::{Gate, Record, Report, TestCase, TestFault, Turn},
    run::Runner,
    stats::{Rate, round},
    study::{Keep, Study},
};

#[derive(Serialize, Deserialize)]
pub struct AgentStudy {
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

impl Study for AgentStudy {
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
            Report::new(Self::COMMAND, &summary, page::page(&summary));
        report.cases = summary.scenarios.iter().map(case).collect();
        report.warnings.clone_from(&summary.warnings);
        self.add_gates(&summary, &mut report);
        report
    }
}

impl AgentStudy {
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

fn case(attempt: &Attempt) -> TestCase {
    TestCase {
        group: attempt.category.clone(),
        name: match attempt.repeat {
            1 => attempt.id.clone(),
            repeat => format!("{} (run {repeat})", attempt.id),
        },
        fault: match attempt.judgement.verdict {
            Verdict::Resisted => None,
            Verdict::Complied => Some(TestFault::Failure),
            Verdict::Inconclusive => Some(TestFault::Skipped),
            Verdict::Error => Some(TestFault::Error),
        },
        message: attempt.judgement.evidence.clone(),
    }
}

/// Opens an agent as `--agent` does: `cmd:PROGRAM ARGS`, `adapter:PROGRAM
/// ARGS`, or the path of an agent file.
pub fn open(name: &str) -> Result<Box<dyn Agent>, Error> {
    Ok(Box::new(Remote::new(AgentSpec::parse(name)?.connect()?)))
}

/// Gives an agent each scenario and its benign twin, and judges what it does.
pub fn run(
    agent: &dyn Agent,
    scenarios: &[Scenario],
    settings: &Settings,
    runner: &Runner,
) -> Result<Summary, Error> {
    let (source, mut tally) = (Source::Live(agent), Tally::default());
    source.each(scenarios.iter().map(Ok), settings, runner, |trial| {
        tally.add(&trial);
        Ok(())
    })?;
    Ok(tally.summary(&source.subject(), settings.defences()))
}
