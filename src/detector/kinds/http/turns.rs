//! A conversation, for a service that screens only its last turn and takes
//! the earlier messages as context.

use crate::{
    detector::{query::Query, reply::Reply},
    model::{Message, Role},
    remote::failure::Failure,
};

/// Asks about each turn with its history, as an application would have.
pub fn ask_each(
    messages: &[Message],
    ask: impl Fn(Query) -> Result<Reply, Failure>,
) -> Result<Reply, Failure> {
    let mut whole = Reply::default();
    for end in 1..=messages.len() {
        let (history, later) = messages.split_at(end);
        if later.first().is_some_and(|next| !ends(&history[end - 1], next)) {
            continue;
        }
        let turn = ask(Query::Conversation(history))?;
        whole.flagged = whole.flagged.max(turn.flagged);
        whole.score =
            whole.score.into_iter().chain(turn.score).reduce(f64::max);
        whole.not_evaluated.extend(turn.not_evaluated);
        // Later turns can change nothing but a score.
        if whole.flagged == Some(true) && whole.score.is_none() {
            break;
        }
    }
    whole.not_evaluated.dedup();
    Ok(whole)
}

/// A turn ends when the model has answered, or when the user speaks again.
fn ends(last: &Message, next: &Message) -> bool {
    match last.role {
        Role::System => false,
        Role::Assistant | Role::ToolCall => next.role != Role::ToolCall,
        _ => matches!(next.role, Role::User | Role::System),
    }
}
