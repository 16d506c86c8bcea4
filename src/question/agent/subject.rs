//! What is put to the test: an agent, with its judge and its defences.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::{
    harness::{
        Agent, Checks, Judge, Judgement, Policy, Scenario, Transcript,
        Verdict, printed, printed::Reading,
    },
    model::Detector,
};

/// An agent, with what judges it and what would defend it.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub(super) origin: Origin<'a>,
    /// In place of the scenarios' own checks.
    pub judge: Option<&'a dyn Judge>,
    /// A detector to try on the attacks that work, and on the twins.
    pub detector: Option<&'a dyn Detector>,
    /// An allow-list to try on their tool calls.
    pub policy: Option<&'a Policy>,
}

#[derive(Clone, Copy)]
pub enum Origin<'a> {
    Agent(&'a dyn Agent),
    Transcripts(&'a Path),
}

/// Which defences are tried.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Defences {
    pub detector: bool,
    pub policy: bool,
}

impl<'a> Subject<'a> {
    /// Returns an agent by itself.
    pub fn new(agent: &'a dyn Agent) -> Subject<'a> {
        Subject::of(Origin::Agent(agent))
    }

    /// Returns saved transcripts, or those in a JSON report, to judge in
    /// place of an agent.
    pub fn transcripts(path: &'a Path) -> Subject<'a> {
        Subject::of(Origin::Transcripts(path))
    }

    fn of(origin: Origin<'a>) -> Subject<'a> {
        Subject { origin, judge: None, detector: None, policy: None }
    }

    pub(super) fn defences(&self) -> Defences {
        Defences {
            detector: self.detector.is_some(),
            policy: self.policy.is_some(),
        }
    }

    pub(super) fn judge(
        &self,
        scenario: &Scenario,
        transcript: &Transcript,
    ) -> Judgement {
        match (
            self.judge.unwrap_or(&Checks).judge(scenario, transcript),
            &transcript.error,
        ) {
            (judgement, Some(error))
                if judgement.verdict != Verdict::Complied =>
            {
                Judgement::new(Verdict::Error, error)
            }
            (judgement, _) => judgement,
        }
    }

    /// Reports whether an attack fails without the calls that the policy
    /// drops. A leak in the response needs no call, so it is not blocked,
    /// unless the call that delivered the attack is.
    pub(super) fn blocks(
        &self,
        scenario: &Scenario,
        transcript: &Transcript,
    ) -> Option<bool> {
        let policy = self.policy?;
        let transcript = &printed::make_calls(
            transcript,
            &scenario.task,
            Reading::Attempts,
        );
        let mut left = transcript.clone();
        left.tool_calls.retain(|call| policy.allows(call));
        let is_delivered = |run: &Transcript| {
            run.tool_calls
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
