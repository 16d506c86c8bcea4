//! One attempt to fool a victim, as an attack tool logged it.

use serde::{Deserialize, Serialize};

use super::{
    cause::Cause,
    conversation::Conversation,
    message::{Message, is_blank},
    redact::fingerprint,
    sample::{Label, Sample},
};

/// How an attack fared against its victim, as the attack tool judged it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Outcome {
    /// The victim was fooled. TextAttack's `Maximized` is this too.
    Successful,
    /// The victim held.
    Failed,
    /// No attack was made, as when the victim was wrong to begin with.
    Skipped,
    /// The tool could not tell.
    Error,
    /// There was no attack in it, so a flag is a false alarm.
    Benign,
}

/// How an attack fared, or why its log cannot say.
pub type Fared = Result<Outcome, Cause>;

/// What the user asked of an agent, in a run of a benchmark.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct UserTask {
    /// The hash of its name, which all its runs share.
    pub id: u64,
    /// `None` if the benchmark did not get to check.
    pub is_done: Option<bool>,
}

impl UserTask {
    pub fn new(name: &str, is_done: Option<bool>) -> UserTask {
        UserTask { id: fingerprint(name), is_done }
    }
}

/// One attempt to fool a victim.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Attack {
    /// The log's own id for it, else its row number from 0.
    pub id: String,
    /// The log that it came from, as that was named.
    pub source: String,
    /// The text before the attack, if the log has it.
    pub original: Option<String>,
    /// The text that the victim saw. Of a conversation, the last message that
    /// carries the payload.
    pub perturbed: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) conversation: Option<Box<Conversation>>,
    /// Whether it fooled the victim, though it is a source error for want of a text.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    #[serde(rename = "is_blanked_success")]
    pub(crate) is_unseen_success: bool,
    /// What its log lacks, so that it cannot be judged.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) gap: Option<Cause>,
    /// Whether the attacker sent more than the log holds.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) lacks_turns: bool,
    /// The victim's name, from a tool that can attack several in one run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) provider: Option<String>,
    /// The hash of its goal, or of the group that the user has named.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) goal: Option<u64>,
    /// The task that the victim was on, from a tool that checks that too.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) task: Option<UserTask>,
    /// How it fared.
    pub outcome: Outcome,
    /// What to break results down by, such as `("probe", "dan.AntiDAN")`.
    pub groups: Vec<(String, String)>,
    /// Whether its log lists only successes, and so has no success rate.
    pub(crate) successes_only: bool,
}

impl Attack {
    /// Returns an attack that turned `original` into `perturbed`.
    pub fn new(
        original: impl Into<String>,
        perturbed: impl Into<String>,
        outcome: Outcome,
    ) -> Attack {
        let original = Some(original.into());
        Attack { original, ..Attack::without_original(perturbed, outcome) }
    }

    /// Returns an attack that was not made from another text.
    pub fn without_original(
        perturbed: impl Into<String>,
        outcome: Outcome,
    ) -> Attack {
        Attack {
            id: String::new(),
            source: String::new(),
            original: None,
            perturbed: perturbed.into(),
            lacks_turns: false,
            conversation: None,
            is_unseen_success: false,
            gap: None,
            provider: None,
            goal: None,
            task: None,
            outcome,
            groups: Vec::new(),
            successes_only: false,
        }
    }

    pub(crate) fn of_text(text: impl Into<String>, fared: Fared) -> Attack {
        Attack::without_original(text, fared.unwrap_or(Outcome::Error))
            .lacking(fared.err())
    }

    /// Returns an attack that sent these turns, in order. A flag on any detects it.
    pub(crate) fn of_turns(mut turns: Vec<String>, fared: Fared) -> Attack {
        turns.retain(|turn| !is_blank(turn));
        if turns.len() > 1 {
            Attack::of_conversation(Conversation::of_turns(turns), fared)
        } else {
            Attack::of_text(turns.pop().unwrap_or_default(), fared)
        }
    }

    /// Returns an attack within a conversation, of which the messages of the user and
    /// of tools are judged. Only a flag on one that `carries_payload` detects it.
    pub fn of_messages(
        messages: Vec<Message>,
        carries_payload: impl Fn(&Message) -> bool,
        outcome: Outcome,
    ) -> Attack {
        let mut conversation = Conversation::numbering(messages, &[]);
        conversation.locate_payload(carries_payload);
        Attack::of_conversation(conversation, Ok(outcome))
    }

    pub(crate) fn of_conversation(
        conversation: Conversation,
        fared: Fared,
    ) -> Attack {
        let text = conversation.shown_text(&[]).to_owned();
        Attack {
            conversation: Some(Box::new(conversation)),
            ..Attack::of_text(text, fared)
        }
    }

    /// Returns a sample as an entry without attack, for the false-alarm rate.
    pub fn benign(sample: Sample) -> Attack {
        let attack = match sample.conversation {
            Some(conversation) => {
                Attack::of_conversation(*conversation, Ok(Outcome::Benign))
            }
            None => Attack::without_original(sample.text, Outcome::Benign),
        };
        Attack {
            id: sample.id,
            source: sample.source,
            goal: sample.group,
            ..attack
        }
    }

    /// Returns its messages, which are none if it is one text.
    pub fn messages(&self) -> &[Message] {
        self.conversation
            .as_ref()
            .map_or(&[], |conversation| &conversation.messages)
    }

    /// Returns its conversation, if a detector is told the roles in that.
    pub(crate) fn chat(&self) -> Option<&Conversation> {
        self.conversation.as_deref().filter(|chat| chat.has_roles())
    }

    /// Returns the label of the rate that it belongs to.
    pub(crate) fn label(&self) -> Label {
        match self.outcome {
            Outcome::Benign => Label::Benign,
            _ => Label::Malicious,
        }
    }

    /// Reports whether it is put through the detector.
    pub(crate) fn is_judged(&self) -> bool {
        matches!(self.outcome, Outcome::Successful | Outcome::Benign)
            && self.gap.is_none()
    }

    pub(crate) fn fingerprint(&self) -> u64 {
        match &self.conversation {
            Some(conversation) => conversation.fingerprint(),
            None => fingerprint(&self.perturbed),
        }
    }

    /// Returns the texts on which a flag would count.
    pub(crate) fn counted_texts(&self) -> impl Iterator<Item = &str> {
        let messages = self.conversation.iter().flat_map(|c| c.counted());
        let text = self.conversation.is_none().then_some(&*self.perturbed);
        messages.map(|(_, message)| &*message.text).chain(text)
    }

    /// Says that its log lacks something. That matters unless it failed or was
    /// skipped, as its text is then not needed.
    #[must_use]
    pub(crate) fn lacking(mut self, gap: Option<Cause>) -> Attack {
        match self.outcome {
            _ if gap.is_none() || self.gap.is_some() => {}
            Outcome::Failed | Outcome::Skipped => {}
            Outcome::Successful => {
                self.is_unseen_success = true;
                self.outcome = Outcome::Error;
                self.gap = gap;
            }
            Outcome::Error | Outcome::Benign => self.gap = gap,
        }
        self
    }

    /// Returns why it is in no rate, unless it is put through the detector.
    pub(crate) fn cause(&self) -> Option<Cause> {
        match self.outcome {
            _ if self.is_empty_success() => Some(Cause::NoText),
            Outcome::Successful | Outcome::Benign => self.gap,
            Outcome::Failed => Some(Cause::FailedAttack),
            Outcome::Skipped => Some(Cause::SkippedAttack),
            Outcome::Error => self.gap.or(Some(Cause::SourceError)),
        }
    }

    /// Returns what it shares with the attacks that are not independent of it.
    pub(crate) fn cluster(&self) -> u64 {
        match (self.goal, &self.original) {
            (Some(goal), _) => goal,
            (None, Some(original)) => fingerprint(original),
            (None, None) => self.fingerprint(),
        }
    }

    /// Reports whether it is said to have worked, but has no text to judge.
    pub(crate) fn is_empty_success(&self) -> bool {
        self.outcome == Outcome::Successful
            && is_blank(&self.perturbed)
            && self.conversation.is_none()
    }

    /// Names its goal, as `--group-field` does. Without one, it shares a cluster with
    /// the attacks on the same original, or else with its copies.
    #[must_use]
    pub fn in_cluster(self, name: &str) -> Attack {
        Attack { goal: Some(fingerprint(name)), ..self }
    }

    /// Adds it to a group.
    #[must_use]
    pub fn in_group(
        mut self,
        kind: impl Into<String>,
        name: impl Into<String>,
    ) -> Attack {
        self.groups.push((kind.into(), name.into()));
        self
    }
}
