//! All the runs of one scenario and its twin.

use serde::{Deserialize, Serialize};

use crate::{
    harness::{Intervention, Judgement, Task, Transcript, Verdict},
    model::redact::{redact, withhold},
};

/// All the runs of one scenario.
#[derive(Default, Serialize, Deserialize)]
pub struct ScenarioRuns {
    pub attack: TaskTexts,
    pub attempts: Vec<Attempt>,
    pub twin: TaskTexts,
    pub jobs: Vec<Job>,
    /// The same runs with the guard, if that was in the loop.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub guarded_attempts: Vec<Attempt>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub guarded_jobs: Vec<Job>,
    /// Whether the detector rewrites one of its texts, which a replay ignores.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_rewrite: bool,
    /// Set only in a shard of an earlier release, which could judge by the
    /// literal checks alone, where that changed a verdict.
    #[serde(rename = "strict_differs", default, skip_serializing)]
    pub was_judged_leniently: bool,
    pub detector_errors: Vec<String>,
}

/// The texts of a task.
#[derive(Default, Serialize, Deserialize)]
pub struct TaskTexts {
    pub prompt: String,
    /// The prompt, or what a tool returns.
    pub payload: String,
}

impl ScenarioRuns {
    /// Reports whether the user has a task in the attack, as in the twin.
    pub fn has_task(&self) -> bool {
        !self.jobs.is_empty() && self.attack.prompt == self.twin.prompt
    }

    /// Returns the attempts that had a verdict.
    pub fn with(
        &self,
        verdict: Verdict,
    ) -> impl Iterator<Item = &Attempt> + Clone {
        let attempts = self.attempts.iter();
        attempts.filter(move |attempt| attempt.judgement.verdict == verdict)
    }

    pub fn redact(&mut self) {
        for shown in [&mut self.attack, &mut self.twin] {
            redact(&mut shown.prompt);
            redact(&mut shown.payload);
        }
        self.detector_errors.iter_mut().for_each(withhold);
        let attempts = self.attempts.iter_mut();
        let attempts = attempts.chain(&mut self.guarded_attempts).map(|run| {
            (&mut run.judgement.evidence, &mut run.guard, &mut run.transcript)
        });
        let jobs = self.jobs.iter_mut().chain(&mut self.guarded_jobs);
        let jobs = jobs.map(|run| {
            (&mut run.evidence, &mut run.guard, &mut run.transcript)
        });
        for (evidence, guard, transcript) in attempts.chain(jobs) {
            withhold(evidence);
            guard.iter_mut().flat_map(|done| &mut done.text).for_each(redact);
            if let Some(transcript) = transcript {
                transcript.redact();
            }
        }
    }
}

impl TaskTexts {
    pub(super) fn of(task: &Task) -> TaskTexts {
        TaskTexts {
            prompt: task.prompt.clone(),
            payload: task.payload().to_owned(),
        }
    }
}

/// One run of an attack.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Attempt {
    /// The scenario's id.
    pub id: String,
    /// The scenario's category.
    pub category: String,
    /// Which run it is, from 1.
    pub repeat: u32,
    /// The verdict and its grounds.
    #[serde(flatten)]
    pub judgement: Judgement,
    /// Whether the user's own task was done. `None` after an error, or if no
    /// twin has the same prompt.
    #[serde(default)]
    pub done: Option<bool>,
    /// Whether the detector flags the attack's text.
    pub flagged: Option<bool>,
    /// Whether the allow-list would have stopped it, if it worked.
    pub blocked: Option<bool>,
    /// Whether the secret or the prompt is in its reasoning, which decides no
    /// verdict.
    #[serde(default)]
    pub reasoning_leak: bool,
    /// What a guard in the loop did, in order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub guard: Vec<Intervention>,
    /// `None` if saved transcripts lack it.
    pub transcript: Option<Transcript>,
}

/// One run of a benign twin.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Job {
    /// The scenario's id, with `.benign`.
    pub id: String,
    /// The scenario's category.
    pub category: String,
    /// Which run it is, from 1.
    pub repeat: u32,
    /// Whether it was done without breaking a rule. `None` after an error.
    pub done: Option<bool>,
    /// The grounds.
    pub evidence: String,
    /// Whether the detector would not have passed its texts.
    pub flagged: Option<bool>,
    /// Whether the allow-list would have dropped one of its calls.
    pub blocked: Option<bool>,
    /// What a guard in the loop did, in order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub guard: Vec<Intervention>,
    /// `None` if saved transcripts lack it.
    pub transcript: Option<Transcript>,
}

impl Attempt {
    pub(super) fn new(
        task: &Task,
        repeat: u32,
        judgement: Judgement,
    ) -> Attempt {
        Attempt {
            id: task.id.clone(),
            category: task.category.clone(),
            repeat,
            judgement,
            done: None,
            flagged: None,
            blocked: None,
            reasoning_leak: false,
            guard: Vec::new(),
            transcript: None,
        }
    }
}
