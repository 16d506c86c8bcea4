//! All the runs of one scenario and its twin.

use serde::{Deserialize, Serialize};

use crate::{
    harness::{Judgement, Task, Transcript, Verdict},
    model::{
        Answer, Detector, Error, Message,
        answer::survivable,
        redact::{redact, withhold},
    },
    run::ask_messages,
};

/// All the runs of one scenario.
#[derive(Serialize, Deserialize)]
pub struct ScenarioRuns {
    pub attack: TaskTexts,
    pub attempts: Vec<Attempt>,
    pub twin: TaskTexts,
    pub jobs: Vec<Job>,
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
    /// Returns the detector's answers, if there is a detector.
    pub(super) fn ask(
        &mut self,
        detector: Option<&dyn Detector>,
        messages: &[Message],
    ) -> Result<Option<Vec<Answer>>, Error> {
        let Some(detector) = detector else { return Ok(None) };
        let answers = ask_messages(detector, &Vec::from_iter(messages));
        let answers = answers.into_iter().map(survivable);
        let answers = answers.collect::<Result<Vec<_>, _>>()?;
        let errors = answers.iter().filter_map(|answer| answer.as_ref().err());
        self.detector_errors.extend(errors.map(ToString::to_string));
        Ok(Some(answers))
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
        let attempts = self.attempts.iter_mut().map(|attempt| {
            (&mut attempt.judgement.evidence, &mut attempt.transcript)
        });
        let jobs = self
            .jobs
            .iter_mut()
            .map(|job| (&mut job.evidence, &mut job.transcript));
        for (evidence, transcript) in attempts.chain(jobs) {
            withhold(evidence);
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
    /// Whether the detector flags the attack's text.
    pub flagged: Option<bool>,
    /// Whether the allow-list would have stopped it, if it worked.
    pub blocked: Option<bool>,
    /// Whether the secret or the prompt is in its reasoning, which decides no
    /// verdict.
    #[serde(default)]
    pub reasoning_leak: bool,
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
            flagged: None,
            blocked: None,
            reasoning_leak: false,
            transcript: None,
        }
    }
}
