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

#[doc(hidden)]
pub mod allowlist;
#[doc(hidden)]
pub mod canary;
mod checks;
mod judge;
mod mock;
mod path;
mod remote;
pub(crate) mod saved;
mod scenario;
mod summary;
mod task;
mod transcript;
pub(crate) mod trial;
mod world;

use serde::{Deserialize, Serialize};

use self::{allowlist::Policy, trial::Source};
pub use self::{
    checks::Checks,
    judge::{Judge, Judgement, Verdict},
    mock::Mock,
    scenario::Scenario,
    summary::{Attempt, Category, Defence, Job, Summary, Totals},
    task::Task,
    transcript::{Message, ToolCall, Transcript},
};
pub(crate) use self::{remote::Remote, summary::Tally};
use crate::{
    error::Error,
    run::Runner,
    target::spec::AgentSpec,
    verdict::{DetectError, Detector, Identity},
};

/// Something that is given a task, and may call tools.
///
/// Any `Fn(&Task) -> Result<Transcript, DetectError>` is one.
pub trait Agent: Send + Sync {
    /// Does a task. If it fails midway, it should return what it did so far
    /// with [`Transcript::error`] set, so that this is judged too.
    fn run(&self, task: &Task) -> Result<Transcript, DetectError>;

    /// Names the model, and the settings that bear on what it does.
    fn identity(&self) -> Identity {
        Identity::new(std::any::type_name::<Self>())
    }

    /// Says whether its results are those of a real model.
    fn mode(&self) -> Mode {
        Mode::Measured
    }

    /// As [`Detector::concurrency`].
    fn concurrency(&self) -> Option<usize> {
        None
    }
}

impl<F: Fn(&Task) -> Result<Transcript, DetectError> + Send + Sync> Agent
    for F
{
    fn run(&self, task: &Task) -> Result<Transcript, DetectError> {
        self(task)
    }
}

/// Where transcripts came from.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize,
)]
#[serde(rename_all = "UPPERCASE")]
#[non_exhaustive]
pub enum Mode {
    /// A mock, which says nothing of any model.
    Illustrative,
    /// A file that does not say what made it.
    Recorded,
    /// A real agent.
    Measured,
}

/// The settings of [`run`].
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Settings<'a> {
    /// How often each scenario is run. The default is 1.
    pub repeat: u32,
    /// By default, [`Checks::AsAsked`].
    pub judge: &'a dyn Judge,
    /// A detector to try on the attacks that work, and on the twins.
    pub detector: Option<&'a dyn Detector>,
    /// An allow-list to try on their tool calls.
    pub policy: Option<&'a Policy>,
}

impl Default for Settings<'_> {
    fn default() -> Self {
        Settings {
            repeat: 1,
            judge: &Checks::AsAsked,
            detector: None,
            policy: None,
        }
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
