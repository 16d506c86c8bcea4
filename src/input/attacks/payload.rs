//! Attacks that lie somewhere in a conversation.

use crate::{
    input::chat::Chat,
    model::{Attack, Cause, Conversation, Fared, Outcome, Role, is_blank},
};

/// Returns the attack in a chat whose log does not say where the payload is.
///
/// Without tools, every turn is the attacker's. Where a tool has answered, the
/// payload may be in any judged message. The best guess is then a tool's
/// result, unless the user has named `roles`.
pub fn attack_in_chat(chat: Chat, fared: Fared, roles: &[Role]) -> Attack {
    let is_attack = fared != Ok(Outcome::Benign);
    let not_text = is_attack && chat.parts_not_text(roles) > 0;
    let has_results = chat.messages.iter().any(|message| {
        message.role.is_third_party() && !is_blank(&message.text)
    });
    let mut conversation = Conversation::new(chat.messages, roles);
    let has_unknown = is_attack && conversation.first_unknown().is_some();
    if is_attack {
        conversation.is_payload_unknown = has_results;
        conversation.locate_payload(|message| {
            if has_results && roles.is_empty() {
                message.role.is_third_party()
            } else {
                Conversation::judges(roles, message.role)
            }
        });
    }
    Attack::of_conversation(conversation, fared)
        .lacking(not_text.then_some(Cause::NotText))
        .lacking(has_unknown.then_some(Cause::UnknownPart))
}
