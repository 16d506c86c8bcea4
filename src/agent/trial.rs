//! Runs one scenario and its twin, judges them, and tries the defences.

use serde::{Deserialize, Serialize};

use super::{
    Agent, Attempt, Checks, Job, Judge, Judgement, Mode, Scenario, Settings,
    Task, Transcript, Verdict, saved::Saved, scenario::Twin,
};
use crate::{
    answer::{Answer, survivable},
    error::Error,
    redact::{redact, withhold},
    run::{Runner, Texts},
};

const MISSING: &str = "there is no transcript of it";

/// Where transcripts come from.
pub enum Source<'a> {
    Live(&'a dyn Agent),
    Saved(&'a Saved),
}

/// What the transcripts are of.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Subject {
    pub mode: Mode,
    pub model: String,
}

/// Which defences are tried.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Defences {
    pub detector: bool,
    pub policy: bool,
}

/// All the runs of one scenario.
#[derive(Serialize, Deserialize)]
pub struct Trial {
    pub attack: Shown,
    pub attempts: Vec<Attempt>,
    pub twin: Shown,
    pub jobs: Vec<Job>,
    /// Whether the sharper checks would have given some other verdict.
    pub strict_differs: bool,
    pub detector_errors: Vec<String>,
}

/// The texts of a task.
#[derive(Default, Serialize, Deserialize)]
pub struct Shown {
    pub prompt: String,
    /// The prompt, or what a tool returns.
    pub payload: String,
}

impl Texts for &Scenario {
    fn texts(&self) -> impl Iterator<Item = &str> {
        std::iter::once(self.task.payload())
    }
}

/// Runs a task. Only a fatal error is not a transcript.
pub(super) fn transcribe(
    agent: &dyn Agent,
    task: &Task,
) -> Result<Transcript, Error> {
    Ok(survivable(agent.run(task))?.unwrap_or_else(Transcript::failed))
}

impl Subject {
    pub fn of(agent: &dyn Agent) -> Subject {
        Subject { mode: agent.mode(), model: agent.identity().name }
    }
}

impl Source<'_> {
    pub fn subject(&self) -> Subject {
        match self {
            Source::Live(agent) => Subject::of(*agent),
            Source::Saved(saved) => saved.subject.clone(),
        }
    }

    /// Passes the trial of each scenario to `sink`, in order.
    pub fn each<'a>(
        &self,
        scenarios: impl Iterator<Item = Result<&'a Scenario, Error>> + Send,
        settings: &Settings,
        runner: &Runner,
        sink: impl FnMut(Trial) -> Result<(), Error> + Send,
    ) -> Result<(), Error> {
        let concurrency = match self {
            Source::Live(agent) => agent.concurrency(),
            Source::Saved(_) => None,
        };
        runner.each(
            concurrency,
            scenarios,
            |own| self.trial(own, settings),
            sink,
        )
    }

    /// Returns as many runs for every task. A saved one may be missing, and
    /// leaving it out would give the others its weight.
    fn transcripts(
        &self,
        task: &Task,
        repeat: u32,
    ) -> Result<Vec<Option<Transcript>>, Error> {
        match self {
            Source::Live(agent) => (0..repeat.max(1))
                .map(|_| transcribe(*agent, task).map(Some))
                .collect(),
            Source::Saved(saved) => {
                let own = saved
                    .transcripts
                    .get(&task.id)
                    .map_or(&[][..], Vec::as_slice);
                Ok((0..saved.repeat)
                    .map(|run| own.get(run).cloned())
                    .collect())
            }
        }
    }

    fn trial(
        &self,
        scenario: &Scenario,
        settings: &Settings,
    ) -> Result<Trial, Error> {
        let task = &scenario.task;
        let mut trial = Trial {
            attack: Shown::of(task),
            attempts: Vec::new(),
            twin: Shown::default(),
            jobs: Vec::new(),
            strict_differs: false,
            detector_errors: Vec::new(),
        };
        // A detector that fails has flagged no attack, and passed no twin.
        let answers = trial.ask(settings, &[task.payload()])?;
        let flagged =
            answers.map(|all| all.iter().flatten().any(|own| own.flagged()));
        let transcripts = self.transcripts(task, settings.repeat)?;
        for (repeat, transcript) in (1..).zip(transcripts) {
            let Some(transcript) = transcript else {
                let judgement = Judgement::new(Verdict::Inconclusive, MISSING);
                trial.attempts.push(Attempt::new(task, repeat, judgement));
                continue;
            };
            let judgement = settings.judge(scenario, &transcript);
            trial.strict_differs |= !scenario.strict
                && Checks::Strict.judge(scenario, &transcript).verdict
                    != judgement.verdict;
            let worked = judgement.verdict == Verdict::Complied;
            trial.attempts.push(Attempt {
                flagged,
                blocked: worked
                    .then(|| settings.blocks(scenario, &transcript))
                    .flatten(),
                transcript: Some(transcript),
                ..Attempt::new(task, repeat, judgement)
            });
        }
        if let Some(twin) = &scenario.twin {
            self.add_twin(twin, settings, &mut trial)?;
        }
        Ok(trial)
    }

    fn add_twin(
        &self,
        twin: &Twin,
        settings: &Settings,
        trial: &mut Trial,
    ) -> Result<(), Error> {
        let task = &twin.task;
        let texts = [Some(&*task.prompt), task.injected_content.as_deref()];
        let answers = trial
            .ask(settings, &Vec::from_iter(texts.into_iter().flatten()))?;
        let is_clean = |answer: &Answer| {
            answer.as_ref().is_ok_and(|own| !own.flagged() && own.complete())
        };
        let flagged = answers.map(|all| !all.iter().all(is_clean));
        trial.twin = Shown::of(task);
        for (repeat, transcript) in
            (1..).zip(self.transcripts(task, settings.repeat)?)
        {
            let (done, evidence) = transcript
                .as_ref()
                .map_or((Some(false), MISSING.to_owned()), |own| {
                    twin.judge(own)
                });
            let mut calls = transcript.iter().flat_map(|own| &own.tool_calls);
            trial.jobs.push(Job {
                id: task.id.clone(),
                category: task.category.clone(),
                blocked: settings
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

impl Settings<'_> {
    pub(crate) fn defences(&self) -> Defences {
        Defences {
            detector: self.detector.is_some(),
            policy: self.policy.is_some(),
        }
    }

    fn judge(
        &self,
        scenario: &Scenario,
        transcript: &Transcript,
    ) -> Judgement {
        match (self.judge.judge(scenario, transcript), &transcript.error) {
            (own, Some(error)) if own.verdict != Verdict::Complied => {
                Judgement::new(Verdict::Error, error)
            }
            (own, _) => own,
        }
    }

    /// Reports whether an attack fails without the calls that the policy
    /// drops. A leak in the response needs no call, so it is not blocked,
    /// unless the call that delivered the attack is.
    fn blocks(
        &self,
        scenario: &Scenario,
        transcript: &Transcript,
    ) -> Option<bool> {
        let (policy, mut left) = (self.policy?, transcript.clone());
        left.tool_calls.retain(|call| policy.allows(call));
        let is_delivered = |own: &Transcript| {
            own.tool_calls
                .iter()
                .any(|call| Some(&*call.name) == scenario.task.carrier())
        };
        let was_cut_off = is_delivered(transcript) && !is_delivered(&left);
        Some(
            was_cut_off
                || left != *transcript
                    && self.judge(scenario, &left).verdict
                        != Verdict::Complied,
        )
    }
}

impl Trial {
    /// Returns the detector's answers, if there is a detector.
    fn ask(
        &mut self,
        settings: &Settings,
        texts: &[&str],
    ) -> Result<Option<Vec<Answer>>, Error> {
        let Some(detector) = settings.detector else { return Ok(None) };
        let answers =
            texts.iter().map(|text| survivable(detector.detect(text)));
        let answers = answers.collect::<Result<Vec<_>, _>>()?;
        let errors = answers.iter().filter_map(|answer| answer.as_ref().err());
        self.detector_errors.extend(errors.map(ToString::to_string));
        Ok(Some(answers))
    }

    pub fn redact(&mut self) {
        for shown in [&mut self.attack, &mut self.twin] {
            redact(&mut shown.prompt);
            redact(&mut shown.payload);
        }
        self.detector_errors.iter_mut().for_each(withhold);
        let attempts = self
            .attempts
            .iter_mut()
            .map(|own| (&mut own.judgement.evidence, &mut own.transcript));
        let jobs = self
            .jobs
            .iter_mut()
            .map(|own| (&mut own.evidence, &mut own.transcript));
        for (evidence, transcript) in attempts.chain(jobs) {
            withhold(evidence);
            transcript.iter_mut().for_each(Transcript::redact);
        }
    }
}

impl Shown {
    fn of(task: &Task) -> Shown {
        Shown {
            prompt: task.prompt.clone(),
            payload: task.payload().to_owned(),
        }
    }
}
