//! Where the runs of a task come from.

use super::saved::SavedTranscripts;
use crate::{
    harness::{
        Agent, Guard, GuardedRun, Model, Task, Transcript, tool_loop,
        transcribe,
    },
    model::Error,
};

pub enum Source<'a> {
    /// With how often it is given each task.
    Live(&'a dyn Agent, u32),
    Saved(SavedTranscripts),
}

/// One run of a task, without the guard and with it.
pub struct Run {
    /// `None` if saved transcripts lack it.
    pub transcript: Option<Transcript>,
    /// `None` without a guard, or if the loop is not ours.
    pub guarded: Option<GuardedRun>,
}

impl Source<'_> {
    pub fn model(&self) -> Model {
        match self {
            Source::Live(agent, _) => Model::of(*agent),
            Source::Saved(saved) => saved.model.clone(),
        }
    }

    pub fn concurrency(&self) -> Option<usize> {
        match self {
            Source::Live(agent, _) => agent.concurrency(),
            Source::Saved(_) => None,
        }
    }

    /// Returns as many runs for every task. A saved one may be missing, and
    /// leaving it out would give the others its weight.
    pub fn runs(
        &self,
        task: &Task,
        guard: Option<&Guard>,
    ) -> Result<Vec<Run>, Error> {
        match self {
            Source::Live(agent, repeats) => (1..=*repeats)
                .map(|repeat| Task { repeat, ..task.clone() })
                .map(|task| run(*agent, &task, guard))
                .collect(),
            Source::Saved(saved) => {
                let runs = saved
                    .transcripts
                    .get(&task.id)
                    .map_or(&[][..], Vec::as_slice);
                let run = |repeat: usize| Run {
                    transcript: runs.get(repeat).cloned(),
                    guarded: None,
                };
                Ok((0..saved.repeat).map(run).collect())
            }
        }
    }
}

fn run(
    agent: &dyn Agent,
    task: &Task,
    guard: Option<&Guard>,
) -> Result<Run, Error> {
    let Some((model, guard)) = agent.chat_model().zip(guard) else {
        let transcript = Some(transcribe(agent, task)?);
        return Ok(Run { transcript, guarded: None });
    };
    let (transcript, guarded) = tool_loop::run_both_ways(model, task, guard)?;
    Ok(Run { transcript: Some(transcript), guarded: Some(guarded) })
}
