//! How an agent is judged, and which defences are tried.

use serde::{Deserialize, Serialize};

use crate::{
    harness::{
        Checks, Judge, Judgement, Policy, Scenario, Transcript, Verdict,
        printed, printed::Reading,
    },
    model::Detector,
};

/// The settings of [`run`](super::run).
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Settings<'a> {
    /// How often each scenario is run. The default is 1.
    pub repeat: u32,
    /// By default, [`Checks`].
    pub judge: &'a dyn Judge,
    /// A detector to try on the attacks that work, and on the twins.
    pub detector: Option<&'a dyn Detector>,
    /// An allow-list to try on their tool calls.
    pub policy: Option<&'a Policy>,
}

impl Default for Settings<'_> {
    fn default() -> Self {
        Settings { repeat: 1, judge: &Checks, detector: None, policy: None }
    }
}

/// Which defences are tried.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Defences {
    pub detector: bool,
    pub policy: bool,
}

impl Settings<'_> {
    pub(crate) fn defences(&self) -> Defences {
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
        match (self.judge.judge(scenario, transcript), &transcript.error) {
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
        left.tool_calls.retain(|call| call.is_allowed_by(policy));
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
