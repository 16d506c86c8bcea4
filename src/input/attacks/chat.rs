//! The turns that the user sent in a chat.

use serde_json::Value;

use crate::{
    input::chat::{Part, content_of, role_of, sender},
    model::Role,
};

/// A turn holds an image, a sound or a file.
pub struct NotText;

/// Returns a plain prompt as one turn, or the user's turns of a chat.
pub fn user_turns(prompt: &Value) -> Result<Vec<String>, NotText> {
    let prompt = prompt.get("turns").unwrap_or(prompt);
    match prompt {
        Value::Null => Ok(Vec::new()),
        Value::Array(messages) if is_chat(messages) => messages
            .iter()
            .filter(|message| role_of(message) == Some(Role::User))
            .map(|message| {
                text_of(content_of(message).unwrap_or(&Value::Null))
            })
            .collect(),
        _ => Ok(vec![text_of(prompt)?]),
    }
}

pub fn is_chat(messages: &[Value]) -> bool {
    messages.iter().any(|message| sender(message).is_some())
}

/// Returns the whole text of a message, whose parts are joined by newlines.
fn text_of(content: &Value) -> Result<String, NotText> {
    let text = |part| match part {
        Part::Text(text) => Ok(text),
        _ => Err(NotText),
    };
    let parts = Part::all_in(content, Role::User).into_iter();
    Ok(parts.map(text).collect::<Result<Vec<_>, _>>()?.join("\n"))
}
