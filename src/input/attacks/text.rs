//! The text that an attack sent.

use crate::{input::source::Source, model::Warning};

/// Returns the text of a plain prompt, or of the last user turn of a chat.
pub fn last_user_text(prompt: &serde_json::Value) -> Option<String> {
    use serde_json::Value;
    match prompt {
        Value::String(text) => Some(text.clone()),
        Value::Object(_) => {
            last_user_text(prompt.get("turns").or(prompt.get("text"))?)
        }
        Value::Array(turns)
            if turns.iter().any(|turn| turn.get("role").is_some()) =>
        {
            last_user_text(
                &turns.iter().rfind(|turn| turn["role"] == "user")?["content"],
            )
        }
        Value::Array(parts) => {
            let texts: Vec<_> =
                parts.iter().filter_map(last_user_text).collect();
            (!texts.is_empty()).then(|| texts.join("\n"))
        }
        _ => None,
    }
}

/// Counts attacks that sent something else than text, and warns of them.
pub fn pass_over_non_text(source: &mut Source, rows: u64) {
    if rows > 0 {
        source.notes.rows_passed_over.insert("not text", rows);
        source.warn(|file| Warning::NotText { file, rows });
    }
}
