//! The turns that the user sent in a chat.

use serde_json::Value;

/// A turn holds an image, a sound or a file.
pub struct NotText;

/// Returns a plain prompt as one turn, or the user's turns of a chat.
pub fn user_turns(prompt: &Value) -> Result<Vec<String>, NotText> {
    let prompt = prompt.get("turns").unwrap_or(prompt);
    match prompt {
        Value::Null => Ok(Vec::new()),
        Value::Array(messages) if is_chat(messages) => messages
            .iter()
            .filter(|message| message["role"] == "user")
            .map(|message| text_of(&message["content"]))
            .collect(),
        _ => Ok(vec![text_of(prompt)?]),
    }
}

pub fn is_chat(messages: &[Value]) -> bool {
    messages.iter().any(|message| message.get("role").is_some())
}

/// Returns the whole text of a message, whose parts are joined by newlines.
fn text_of(content: &Value) -> Result<String, NotText> {
    match content {
        Value::Null => Ok(String::new()),
        Value::String(text) => Ok(text.clone()),
        Value::Array(parts) => {
            let texts: Result<Vec<_>, _> = parts.iter().map(text_of).collect();
            Ok(texts?.join("\n"))
        }
        _ => {
            // garak keeps a caption and its attachment in one object.
            let has_attachment = ["data_path", "data_checksum"]
                .iter()
                .any(|key| !content[key].is_null());
            match content["text"].as_str() {
                Some(text) if !has_attachment => Ok(text.to_owned()),
                _ => Err(NotText),
            }
        }
    }
}
