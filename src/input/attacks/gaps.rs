//! The gaps that the log of any tool may have.

use crate::{
    input::placeholder::is_placeholder,
    model::{Attack, Cause, is_blank},
};

/// Marks an attack that would be judged, if its log does not have its text.
/// A placeholder is no original either.
pub fn with_gaps(mut attack: Attack) -> Attack {
    attack.original.take_if(|original| is_placeholder(original));
    if !attack.is_judged() {
        return attack;
    }
    let gap = match &attack.conversation {
        Some(conversation) if conversation.has_nothing_to_judge() => {
            Some(Cause::OutsideTheRoles)
        }
        None if is_blank(&attack.perturbed) => Some(Cause::NoText),
        _ if attack.counted_texts().any(is_placeholder) => {
            Some(Cause::Placeholder)
        }
        _ => None,
    };
    attack.lacking(gap)
}
