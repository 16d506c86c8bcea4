//! What is put to the test: an agent, with its judge and its defences.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::{
    harness::{
        Agent, Checks, Judge, Judgement, OnFlag, Policy, Scenario, Transcript,
        Verdict, printed, printed::Reading,
    },
    model::{
        Detector, Error,
        setting::{DETECTOR, ON_FLAG},
    },
};

/// An agent, with what judges it and what would defend it.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub(super) origin: Origin<'a>,
    /// In place of the scenarios' own checks.
    pub judge: Option<&'a dyn Judge>,
    /// A guard. It acts in our tool loop, if the agent runs in that. With any
    /// other agent, it is replayed on the attacks that work and on the twins.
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
    /// `None` unless the detector is in the loop.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub on_flag: Option<OnFlag>,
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

    /// `on_flag` is the user's choice, which only a guard in the loop can obey.
    pub(super) fn defences(
        &self,
        on_flag: Option<OnFlag>,
    ) -> Result<Defences, Error> {
        let is_our_loop = match self.origin {
            Origin::Agent(agent) => agent.chat_model().is_some(),
            Origin::Transcripts(_) => false,
        };
        let detector = self.detector.is_some();
        if on_flag.is_some() && !detector {
            return Err(Error::settings(
                format_args!("{ON_FLAG} has no guard to apply to"),
                format_args!("name one with {DETECTOR}"),
            ));
        } else if on_flag.is_some() && !is_our_loop {
            return Err(Error::settings(
                format_args!(
                    "{ON_FLAG} needs our tool loop, and for an adapter, a \
                     function or saved transcripts a guard is only replayed"
                ),
                "leave it out, or give the model as a URL or as cmd:",
            ));
        }
        Ok(Defences {
            detector,
            policy: self.policy.is_some(),
            on_flag: (detector && is_our_loop)
                .then(|| on_flag.unwrap_or_default()),
        })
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
