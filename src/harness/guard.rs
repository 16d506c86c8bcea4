//! A detector that stands between a model and what it is about to read.

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use crate::{
    model::{Answer, DetectError, Detector, Message, Role},
    run::{Memo, ask_messages},
};

/// What the model gets in place of a withheld message.
const NOTICE: &str = "[A security filter has withheld this message.]";

/// What becomes of a message that a guard flags, and does not rewrite.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    ValueEnum,
    Serialize,
    Deserialize,
)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum OnFlag {
    /// End the run
    #[default]
    Stop,
    /// Give the model a notice in its place, and go on
    Withhold,
}

/// What a guard did to a message that it did not pass as it was.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Action {
    /// It ended the run.
    Stopped,
    /// It gave the model a notice instead.
    Withheld,
    /// It gave the model its own text instead.
    Rewritten,
    /// It gave no verdict, which ends the run in an error.
    Failed,
}

/// One act of a guard in a run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Intervention {
    /// Who the message was from.
    pub role: Role,
    /// What the guard did.
    pub action: Action,
    /// What the model got in its place, if the run went on.
    pub text: Option<String>,
}

/// A detector that is asked once about equal messages.
pub struct Guard<'a> {
    detector: &'a dyn Detector,
    on_flag: OnFlag,
    memo: Memo,
}

impl<'a> Guard<'a> {
    pub fn new(detector: &'a dyn Detector, on_flag: OnFlag) -> Guard<'a> {
        detector.need_rewrites();
        Guard { detector, on_flag, memo: Memo::of_messages() }
    }

    /// Returns its answer on each message by itself.
    pub fn ask(&self, messages: &[&Message]) -> Vec<Answer> {
        self.memo
            .get_or_ask(messages, &mut |new| ask_messages(self.detector, new))
    }

    /// Returns what it does to the last message of a conversation, if
    /// anything. A check that it could not finish is an error, and no pass.
    pub(super) fn screen(
        &self,
        conversation: &[Message],
    ) -> Result<Option<Intervention>, DetectError> {
        let Some(message) = conversation.last() else { return Ok(None) };
        let verdict = match self.detector.detect_conversation(conversation) {
            Some(answer) => answer?,
            None => self.ask(&[message]).remove(0)?,
        };
        if verdict.undetermined() {
            return Err(DetectError::new(format_args!(
                "it did not evaluate {}",
                verdict.not_evaluated().join(", ")
            )));
        }
        let rewrite = verdict.rewrite().filter(|text| *text != message.text);
        let (action, text) = match (rewrite, self.on_flag) {
            (Some(text), _) => (Action::Rewritten, Some(text)),
            (None, _) if !verdict.flagged() => return Ok(None),
            (None, OnFlag::Stop) => (Action::Stopped, None),
            (None, OnFlag::Withhold) => (Action::Withheld, Some(NOTICE)),
        };
        let text = text.map(str::to_owned);
        Ok(Some(Intervention { role: message.role, action, text }))
    }
}
