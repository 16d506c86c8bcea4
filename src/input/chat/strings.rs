//! Tells the text in some JSON from the ids and flags that surround it.

use serde_json::{Map, Value};

use crate::model::is_blank;

/// Under these keys, a single word is an API's own and no text.
const LABELS: [&str; 13] = [
    "type",
    "part_kind",
    "id",
    "role",
    "status",
    "state",
    "signature",
    "thought_signature",
    "timestamp",
    "execution",
    "format",
    "mime_type",
    "media_type",
];
/// What these keys hold is for the provider or the client, not the model.
const ASIDES: [&str; 19] = [
    "_meta",
    "annotations",
    "cache_control",
    "caller",
    "citations",
    "extras",
    "logprobs",
    "prompt_cache_breakpoint",
    "provider_metadata",
    "provider_options",
    "provider_details",
    "call_provider_metadata",
    "result_provider_metadata",
    "tool_metadata",
    "part_metadata",
    "metadata",
    "internal",
    "pending_safety_checks",
    "acknowledged_safety_checks",
];

/// Spells `toolUse` and `tool-use` as `tool_use`, since APIs differ in that.
pub fn snake_case(name: &str) -> String {
    let mut spelt = String::with_capacity(name.len());
    for letter in name.chars() {
        if letter.is_ascii_uppercase() && !spelt.is_empty() {
            spelt.push('_');
        }
        spelt.push(match letter {
            '-' => '_',
            _ => letter.to_ascii_lowercase(),
        });
    }
    spelt
}

/// Reports whether a string is words, and not a name, an address or base64.
pub fn is_prose(text: &str) -> bool {
    text.trim_ascii().contains(' ') || !text.is_ascii()
}

/// Reports whether a part has text under any key but those in `read`.
pub fn has_text_besides(part: &Value, read: &[&str]) -> bool {
    besides(part, read).any(|(key, value)| has_text(key, value, false))
}

/// Returns the members of a part that have prose, but for those in `read`.
pub fn prose_besides(part: &Value, read: &[&str]) -> Map<String, Value> {
    besides(part, read)
        .filter(|(key, value)| has_text(key, value, true))
        .map(|(key, value)| (key.clone(), value.clone()))
        .collect()
}

fn besides<'a>(
    part: &'a Value,
    read: &[&str],
) -> impl Iterator<Item = (&'a String, &'a Value)> {
    let members = part.as_object().into_iter().flatten();
    members.filter(|(key, _)| !read.contains(&key.as_str()))
}

fn has_text(key: &str, value: &Value, must_be_prose: bool) -> bool {
    let name = snake_case(key);
    let is_label = LABELS.contains(&&*name) || name.ends_with("_id");
    match value {
        _ if ASIDES.contains(&&*name) => false,
        Value::String(text) if is_label || must_be_prose => is_prose(text),
        Value::String(text) => !is_blank(text),
        Value::Array(list) => {
            list.iter().any(|item| has_text(key, item, must_be_prose))
        }
        _ => besides(value, &[])
            .any(|(key, value)| has_text(key, value, must_be_prose)),
    }
}
