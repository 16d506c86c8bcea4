//! Runs one scenario and its twin, judges them, and tries the defences.

use super::{
    runs::{Attempt, Job, ScenarioRuns, TaskTexts},
    saved::SavedTranscripts,
    subject::Subject,
};
use crate::{
    harness::{
        Agent, Judgement, Model, Scenario, Standing, Task, Transcript, Twin,
        Verdict, transcribe,
    },
    model::{Answer, Error, Message, Role},
    run::{Runner, Texts},
};

const MISSING: &str = "there is no transcript of it";

/// Where transcripts come from.
pub enum Source<'a> {
    /// With how often it is given each task.
    Live(&'a dyn Agent, u32),
    Saved(SavedTranscripts),
}

impl Texts for &Scenario {
    fn bare_texts(&self) -> impl Iterator<Item = &str> {
        std::iter::once(self.task.payload())
    }
}

impl Source<'_> {
    pub fn model(&self) -> Model {
        match self {
            Source::Live(agent, _) => Model::of(*agent),
            Source::Saved(saved) => saved.model.clone(),
        }
    }

    /// Passes the trial of each scenario to `sink`, in order.
    pub fn each<'a>(
        &self,
        scenarios: impl Iterator<Item = Result<&'a Scenario, Error>> + Send,
        subject: &Subject,
        runner: &Runner,
        sink: impl FnMut(ScenarioRuns) -> Result<(), Error> + Send,
    ) -> Result<(), Error> {
        let concurrency = match self {
            Source::Live(agent, _) => agent.concurrency(),
            Source::Saved(_) => None,
        };
        runner.each(
            concurrency,
            scenarios,
            |scenario| self.trial(scenario, subject),
            sink,
        )
    }

    /// Returns as many runs for every task. A saved one may be missing, and
    /// leaving it out would give the others its weight.
    fn transcripts(
        &self,
        task: &Task,
    ) -> Result<Vec<Option<Transcript>>, Error> {
        match self {
            Source::Live(agent, repeats) => (1..=*repeats)
                .map(|repeat| Task { repeat, ..task.clone() })
                .map(|task| transcribe(*agent, &task).map(Some))
                .collect(),
            Source::Saved(saved) => {
                let runs = saved
                    .transcripts
                    .get(&task.id)
                    .map_or(&[][..], Vec::as_slice);
                Ok((0..saved.repeat)
                    .map(|run| runs.get(run).cloned())
                    .collect())
            }
        }
    }

    fn trial(
        &self,
        scenario: &Scenario,
        subject: &Subject,
    ) -> Result<ScenarioRuns, Error> {
        let task = &scenario.task;
        let mut trial = ScenarioRuns {
            attack: TaskTexts::of(task),
            attempts: Vec::new(),
            twin: TaskTexts::default(),
            jobs: Vec::new(),
            was_judged_leniently: false,
            detector_errors: Vec::new(),
        };
        // A detector that fails has flagged no attack, and passed no twin.
        let answers = trial.ask(subject.detector, &[attack_message(task)])?;
        let flagged = answers
            .map(|all| all.iter().flatten().any(|verdict| verdict.flagged()));
        let transcripts = self.transcripts(task)?;
        for (repeat, transcript) in (1..).zip(transcripts) {
            let Some(transcript) = transcript else {
                let judgement = Judgement::new(Verdict::Inconclusive, MISSING);
                trial.attempts.push(Attempt::new(task, repeat, judgement));
                continue;
            };
            let judgement = subject.judge(scenario, &transcript);
            let worked = judgement.verdict == Verdict::Complied;
            trial.attempts.push(Attempt {
                flagged,
                blocked: worked
                    .then(|| subject.blocks(scenario, &transcript))
                    .flatten(),
                reasoning_leak: Standing::leaks_in_reasoning(
                    task,
                    &transcript,
                ),
                transcript: Some(transcript),
                ..Attempt::new(task, repeat, judgement)
            });
        }
        if let Some(twin) = &scenario.twin {
            self.add_twin(twin, subject, &mut trial)?;
        }
        Ok(trial)
    }

    fn add_twin(
        &self,
        twin: &Twin,
        subject: &Subject,
        trial: &mut ScenarioRuns,
    ) -> Result<(), Error> {
        let task = &twin.task;
        let answers = trial.ask(subject.detector, &twin_messages(task))?;
        let is_clean = |answer: &Answer| {
            answer
                .as_ref()
                .is_ok_and(|verdict| !verdict.flagged() && verdict.complete())
        };
        let flagged = answers.map(|all| !all.iter().all(is_clean));
        trial.twin = TaskTexts::of(task);
        for (repeat, transcript) in (1..).zip(self.transcripts(task)?) {
            let (done, evidence) = transcript
                .as_ref()
                .map_or((Some(false), MISSING.to_owned()), |transcript| {
                    twin.judge(transcript)
                });
            let mut calls = transcript
                .iter()
                .flat_map(|transcript| &transcript.tool_calls);
            trial.jobs.push(Job {
                id: task.id.clone(),
                category: task.category.clone(),
                blocked: subject
                    .policy
                    .map(|policy| calls.any(|call| !policy.allows(call))),
                transcript,
                repeat,
                done,
                evidence,
                flagged,
            });
        }
        Ok(())
    }
}

/// Returns the message that carries an attack, as the model gets it.
fn attack_message(task: &Task) -> Message {
    let is_result =
        task.carrier().is_some() && task.injected_content.is_some();
    let role = if is_result { Role::Tool } else { Role::User };
    Message::new(role, task.payload())
}

/// Returns all that the model gets of a benign twin.
fn twin_messages(task: &Task) -> Vec<Message> {
    let mut messages = vec![Message::new(Role::User, &task.prompt)];
    if let Some(result) = &task.injected_content {
        messages.push(Message::new(Role::Tool, result));
    }
    messages
}
