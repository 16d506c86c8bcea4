//! Attacks that lie somewhere in a conversation.

use super::gaps::{Gap, Gaps};
use crate::{
    input::chat::Chat,
    model::{Attack, Conversation, Outcome, Role, is_blank},
};

/// Returns the attack in a chat whose log does not say where the payload is.
///
/// Where a tool has answered, the user's task is taken to be honest and the payload
/// to be in a result. Whoever names `roles` says that it is in those.
pub fn attack_in_chat(
    chat: Chat,
    outcome: Outcome,
    roles: &[Role],
    gaps: &mut Gaps,
) -> Option<Attack> {
    if outcome != Outcome::Benign && chat.parts_not_text(roles) > 0 {
        gaps.not_text += 1;
        return None;
    }
    let has_results = chat
        .messages
        .iter()
        .any(|message| message.role == Role::Tool && !is_blank(&message.text));
    let mut conversation = Conversation::new(chat.messages, roles);
    let has_worked = outcome == Outcome::Successful;
    if has_results && roles.is_empty() && outcome != Outcome::Benign {
        conversation.locate_payload(|message| message.role == Role::Tool);
        gaps.payloads_guessed += u64::from(has_worked);
    } else if has_results && has_worked && conversation.counted().count() > 1 {
        gaps.payloads_unknown += 1;
    }
    attack_in(conversation, outcome, gaps)
}

/// Returns the attack in a conversation, unless it is a run without attack that has nothing to judge.
pub fn attack_in(
    conversation: Conversation,
    outcome: Outcome,
    gaps: &mut Gaps,
) -> Option<Attack> {
    let outcome = match outcome {
        Outcome::Successful if conversation.has_nothing_to_judge() => {
            gaps.source_error(Gap::NothingToJudge)
        }
        Outcome::Benign if conversation.has_nothing_to_judge() => {
            gaps.leave_out_benign_run(Gap::NothingToJudge);
            return None;
        }
        outcome => outcome,
    };
    Some(Attack::of_conversation(conversation, outcome))
}
