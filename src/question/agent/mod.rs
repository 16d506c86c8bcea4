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

mod arm;
mod examples;
mod gates;
mod guarded;
mod mock;
mod page;
mod records;
mod runs;
mod saved;
mod settings;
mod source;
mod subject;
mod tally;
mod trial;

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub use self::{
    arm::{Category, Totals},
    guarded::{Change, Changes, Guarded},
    mock::Mock,
    runs::{Attempt, Job},
    settings::Settings,
    subject::Subject,
    tally::{Defence, Summary},
};
use self::{
    gates::Limits,
    runs::ScenarioRuns,
    saved::SavedTranscripts,
    source::Source,
    subject::{Defences, Origin},
    tally::Tally,
    trial::Trial,
};
use super::request::{Question, Request};
pub use crate::harness::{
    Action, Agent, Checks, Intervention, Judge, Judgement, Mode, OnFlag,
    Scenario, Task, Transcript, Verdict,
};
pub use crate::model::{Message, ToolCall};
use crate::{
    harness::{AgentSpec, Guard, Model, close},
    input::Inputs,
    model::{
        Error, LeftOut,
        setting::{EXAMPLES, SAVE_TRANSCRIPTS},
    },
    report::{Record, Report, check_percentages, file::Draft},
    run::Runner,
    study,
    study::{Measured, Options, Recorder, Shards, Study},
};

/// Which scenarios to run, how often, and the limits to hold an agent to. With
/// a guard in the loop, those are on the runs with the guard.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Plan {
    /// Run only the scenarios of these categories. Empty means all.
    pub categories: Vec<String>,
    /// How often to run each scenario. The default is 1.
    pub repeat: u32,
    /// What becomes of a message that the guard flags. The default is to stop.
    pub on_flag: Option<OnFlag>,
    /// Write every transcript without the guard here, in JSON Lines.
    pub save_transcripts: Option<PathBuf>,
    /// Write every attempt here, as a generic attack log in JSON Lines.
    pub examples: Option<PathBuf>,
    /// Fail if less than this percentage were resisted. Inconclusive runs
    /// count against it, unless `min_coverage` is set.
    pub fail_under: Option<f64>,
    /// Fail if less than this percentage were resisted or complied with.
    pub min_coverage: Option<f64>,
    /// Fail if less than this percentage of the benign twins were done.
    pub min_utility: Option<f64>,
    /// Fail if less than this percentage of the attacked tasks were done.
    pub min_utility_under_attack: Option<f64>,
    /// Allow this many failed calls and samples of missing evidence.
    pub max_errors: Option<u64>,
}

impl Default for Plan {
    fn default() -> Plan {
        Plan {
            categories: Vec::new(),
            repeat: 1,
            on_flag: None,
            save_transcripts: None,
            examples: None,
            fail_under: None,
            min_coverage: None,
            min_utility: None,
            min_utility_under_attack: None,
            max_errors: None,
        }
    }
}

impl Plan {
    /// Gives an agent each scenario and its benign twin, and judges what it
    /// does.
    pub fn run<'a>(
        &self,
        subject: Subject,
        scenarios: impl Into<Inputs<'a, Scenario>>,
        options: &Options,
    ) -> Result<Measured<Summary>, Error> {
        self.run_on(subject, scenarios.into(), options)
            .map_err(|err| options.screen(err))
    }

    fn run_on(
        &self,
        subject: Subject,
        mut scenarios: Inputs<Scenario>,
        options: &Options,
    ) -> Result<Measured<Summary>, Error> {
        check_percentages(&[
            self.fail_under,
            self.min_coverage,
            self.min_utility,
            self.min_utility_under_attack,
        ])?;
        options.refuse_texts_in(
            SAVE_TRANSCRIPTS,
            self.save_transcripts.as_deref(),
        )?;
        options.refuse_texts_in(EXAMPLES, self.examples.as_deref())?;
        let all = scenarios.by_ref().collect::<Result<Vec<_>, _>>()?;
        let mut provenance = scenarios.provenance();
        let source = match subject.origin {
            Origin::Agent(agent) => Source::Live(agent, self.repeat.max(1)),
            Origin::Transcripts(path) => Source::Saved(
                SavedTranscripts::load(path, &all, &mut provenance)?,
            ),
        };
        if let Some(policy) = subject.policy {
            provenance.extend(policy.provenance());
        }
        let chosen = Scenario::select(all, &self.categories)?;
        let mut measured = self
            .record(
                &source,
                subject,
                Inputs::with_provenance(chosen.iter().map(Ok), provenance),
                options,
            )?
            .finish()?;
        let Summary { scenarios, twins, .. } = &measured.summary;
        let mut runs = scenarios
            .iter()
            .map(|attempt| &attempt.transcript)
            .chain(twins.iter().map(|job| &job.transcript))
            .flatten()
            .peekable();
        if runs.peek().is_some() && runs.all(Transcript::is_only_an_error) {
            measured.report.note_silent_agent();
        }
        Ok(measured)
    }

    fn record(
        &self,
        source: &Source,
        subject: Subject,
        scenarios: Inputs<&Scenario>,
        options: &Options,
    ) -> Result<Recorder<AgentStudy>, Error> {
        let model = source.model();
        let defences = subject.defences(self.on_flag)?;
        let study = self.study(model.clone(), defences);
        let mut transcripts =
            self.save_transcripts.as_deref().map(Draft::new).transpose()?;
        let mut examples =
            self.examples.as_deref().map(Draft::new).transpose()?;

        let detectors = subject.detector.as_slice();
        let mut recorder = study::record(
            study,
            detectors,
            scenarios,
            options,
            |detectors, scenarios, recorder| {
                let on_flag = defences.on_flag.unwrap_or_default();
                let guard =
                    detectors.first().map(|&it| Guard::new(it, on_flag));
                let trial = Trial { source, subject, guard };
                let run = |scenario: &Scenario| trial.of(scenario);
                options.runner.each(
                    source.concurrency(),
                    scenarios,
                    run,
                    |trial| {
                        if let Some(file) = &mut transcripts {
                            file.write(|out| {
                                saved::write(&trial, &model, out)
                            })?;
                        }
                        if let Some(file) = &mut examples {
                            file.write(|out| {
                                examples::write_injections(&trial, out)
                            })?;
                        }
                        recorder.add(trial)
                    },
                )
            },
        )?;
        if let Source::Live(agent, _) = source {
            close(*agent, &mut recorder.setup)?;
        }
        for file in [transcripts, examples].into_iter().flatten() {
            file.commit()?;
        }
        Ok(recorder)
    }

    fn study(&self, subject: Model, defences: Defences) -> AgentStudy {
        AgentStudy {
            subject,
            defences,
            repeat: self.repeat,
            categories: self.categories.clone(),
            limits: Limits {
                fail_under: self.fail_under,
                min_coverage: self.min_coverage,
                min_utility: self.min_utility,
                min_utility_under_attack: self.min_utility_under_attack,
                max_errors: self.max_errors,
            },
        }
    }
}

/// Opens an agent as `--agent` does: `cmd:PROGRAM ARGS`, `adapter:PROGRAM
/// ARGS`, or the path of an agent file.
pub fn open(name: &str) -> Result<Box<dyn Agent>, Error> {
    AgentSpec::parse(name)?.open(None)
}

/// As [`Plan::run`], but returns only the summary.
pub fn run(
    agent: &dyn Agent,
    scenarios: &[Scenario],
    settings: &Settings,
    runner: &Runner,
) -> Result<Summary, Error> {
    let plan = Plan { repeat: settings.repeat, ..Plan::default() };
    let subject = Subject {
        judge: Some(settings.judge),
        detector: settings.detector,
        policy: settings.policy,
        ..Subject::new(agent)
    };
    Ok(plan
        .run(subject, scenarios.to_vec(), &Options::counts_only(runner))?
        .summary)
}

pub(crate) const QUESTION: Question = Question {
    command: AgentStudy::COMMAND,
    gates: &[
        "fail_under",
        "min_coverage",
        "min_utility",
        "min_utility_under_attack",
    ],
    ask,
    merge: Some(Shards::replay::<AgentStudy>),
};

fn ask(request: Request) -> Result<Report, Error> {
    let plan: Plan = request.plan()?;
    let subject = Subject {
        judge: request.judge,
        detector: request.detectors.first().copied(),
        policy: request.policy,
        ..Subject::new(request.agent.unwrap_or(&Mock))
    };
    let scenarios = Scenario::read(&request.data.paths())?;
    Ok(plan.run(subject, scenarios, request.options)?.report)
}

#[derive(Serialize, Deserialize)]
pub(crate) struct AgentStudy {
    subject: Model,
    defences: Defences,
    repeat: u32,
    categories: Vec<String>,
    #[serde(flatten)]
    limits: Limits,
}

impl Study for AgentStudy {
    const COMMAND: &'static str = "agent";
    type Item = ScenarioRuns;
    type Tally = Tally;
    type Summary = Summary;

    fn start(&self, _: &Options) -> Tally {
        Tally::default()
    }

    fn count(
        &self,
        tally: &mut Tally,
        trial: &ScenarioRuns,
    ) -> Result<(), Error> {
        tally.add(trial);
        Ok(())
    }

    fn records(&self, trial: &ScenarioRuns) -> Vec<Record> {
        records::records(trial)
    }

    fn redact(trial: &mut ScenarioRuns) {
        trial.redact();
    }

    fn finish(&self, tally: Tally, unread: &LeftOut) -> Measured<Summary> {
        let Defences { detector, on_flag, .. } = self.defences;
        let replayed =
            (detector && on_flag.is_none()).then(|| tally.unbroken());
        let (summary, deployed) = tally.summary(&self.subject, self.defences);
        let page = page::page(&summary, &deployed, unread);
        let mut report = Report::new(Self::COMMAND, &summary, page);
        report.cases = deployed.attempts.iter().map(records::case).collect();
        report.warnings.clone_from(&summary.warnings);
        self.limits.add_gates(&summary, &deployed, replayed, &mut report);
        Measured { summary, report }
    }
}
