//! The [`Agent`] trait, and what reports say of one.

use serde::{Deserialize, Serialize};

use super::{dialogue::ChatModel, task::Task, transcript::Transcript};
use crate::{
    model::{DetectError, Error, Identity, Warning, answer::survivable},
    report::Setup,
};

/// Something that is given a task, and may call tools.
///
/// Any `Fn(&Task) -> Result<Transcript, DetectError>` is one.
pub trait Agent: Send + Sync {
    /// Does a task. If it fails midway, it should return what it did so far
    /// with [`Transcript::error`] set, so that this is judged too.
    fn run(&self, task: &Task) -> Result<Transcript, DetectError>;

    /// Returns its model, if that runs in our own tool loop. Only there can a
    /// guard act.
    #[doc(hidden)]
    fn chat_model(&self) -> Option<&dyn ChatModel> {
        None
    }

    /// Names the model, and the settings that bear on what it does.
    fn identity(&self) -> Identity {
        Identity::new(std::any::type_name::<Self>())
    }

    /// Says whether its results are those of a real model.
    fn mode(&self) -> Mode {
        Mode::Measured
    }

    /// As [`Detector::concurrency`](crate::Detector::concurrency).
    fn concurrency(&self) -> Option<usize> {
        None
    }

    /// Says, after a run, what bears on how far its result can be trusted.
    fn warnings(&self) -> Vec<Warning> {
        Vec::new()
    }

    /// As [`Detector::close`](crate::Detector::close).
    fn close(&self) -> Result<(), DetectError> {
        Ok(())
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

/// What the transcripts are of.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Model {
    pub mode: Mode,
    pub model: String,
}

/// Runs a task. Only a fatal error is not a transcript.
pub fn transcribe(
    agent: &dyn Agent,
    task: &Task,
) -> Result<Transcript, Error> {
    let mut transcript =
        survivable(agent.run(task))?.unwrap_or_else(Transcript::failed);
    transcript.set_reasoning_apart();
    Ok(transcript)
}

/// Ends an agent, and notes what a report says of it.
pub fn close(agent: &dyn Agent, setup: &mut Setup) -> Result<(), Error> {
    agent.close()?;
    setup.agent = Some(agent.identity());
    setup.warnings.extend(agent.warnings());
    Ok(())
}

impl Model {
    pub fn of(agent: &dyn Agent) -> Model {
        Model { mode: agent.mode(), model: agent.identity().name }
    }
}
