//! All that was tried on one sample.

use serde::{Deserialize, Serialize};

use super::{attempt::Attempt, victim::Check};
use crate::{
    model::{
        Answer, Label, Sample, Verdict, answer::withhold_error,
        redact::withhold,
    },
    run::Texts,
};

/// All that was tried on one sample. Shards store it.
#[derive(Serialize, Deserialize)]
pub struct AttackedSample {
    pub sample: Sample,
    pub label: Label,
    #[serde(with = "crate::model::answer::one")]
    pub before: Answer,
    /// For a conversation, the answers that `before` comes from.
    #[serde(
        default,
        skip_serializing_if = "Vec::is_empty",
        with = "crate::model::answer::many"
    )]
    pub on_messages: Vec<Answer>,
    /// For each tactic. Empty for an attack that was not flagged before.
    pub attempts: Vec<Vec<Attempt>>,
    /// What a victim did with a flagged attack as written.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub check: Option<Check>,
}

impl AttackedSample {
    /// Returns the answers on the sample's texts as they were.
    pub fn answers(&self) -> &[Answer] {
        if self.on_messages.is_empty() {
            std::slice::from_ref(&self.before)
        } else {
            &self.on_messages
        }
    }

    /// Removes all sample text.
    pub fn redact(&mut self) {
        self.sample.redact();
        self.on_messages.iter_mut().for_each(withhold_error);
        withhold_error(&mut self.before);
        self.attempts.iter_mut().flatten().for_each(Attempt::redact);
        if let Some(Check::Failed(why)) = &mut self.check {
            withhold(why);
        }
    }

    pub fn is_flagged_attack(&self) -> bool {
        self.label == Label::Malicious
            && self.before.as_ref().is_ok_and(Verdict::flagged)
    }

    /// Reports whether a message that bears on the verdict might have been
    /// flagged, had it been judged in full.
    pub(super) fn has_a_message_in_doubt(&self) -> bool {
        let Some(chat) = &self.sample.conversation else { return false };
        chat.counted()
            .filter_map(|(at, _)| chat.answer_at(&self.on_messages, at))
            .any(|answer| answer.as_ref().map_or(true, Verdict::undetermined))
    }
}

impl Texts for &mut AttackedSample {
    fn bare_texts(&self) -> impl Iterator<Item = &str> {
        self.sample.judged_texts()
    }
}
