//! LangChain's messages, which have a `type` or a class where others have a
//! role.

use serde_json::Value;

/// Returns the object with a message's content and calls.
///
/// `dumpd` puts that under `kwargs` and `messages_to_dict` under `data`. With
/// `model_dump`, as in every other API, it is the entry itself.
pub fn fields(entry: &Value) -> &Value {
    let inner = match entry["type"].as_str() {
        Some("constructor") => &entry["kwargs"],
        Some(_) if entry.get("role").is_none() => &entry["data"],
        _ => return entry,
    };
    let is_message = inner.get("content").is_some()
        && (inner.get("role").is_some() || kind(entry).is_some_and(is_sender));
    if is_message { inner } else { entry }
}

/// Returns the type or class that stands for a message's role.
pub fn sender(entry: &Value) -> Option<&Value> {
    let kind = kind(entry).filter(|kind| is_sender(kind))?;
    let fields = fields(entry);
    fields.get("content")?;
    Some(fields.get("role").filter(|role| !role.is_null()).unwrap_or(kind))
}

/// Returns `ai` for `AIMessage` and `AIMessageChunk`, and so on.
pub fn without_class(name: &str) -> &str {
    let name = name.strip_suffix("Chunk").unwrap_or(name);
    name.strip_suffix("Message").unwrap_or(name)
}

fn kind(entry: &Value) -> Option<&Value> {
    match entry.get("type")? {
        kind if kind == "constructor" => entry["id"].as_array()?.last(),
        kind => Some(kind),
    }
}

fn is_sender(kind: &Value) -> bool {
    let name = without_class(kind.as_str().unwrap_or_default());
    ["human", "ai", "system", "tool", "function", "chat"]
        .iter()
        .any(|sender| sender.eq_ignore_ascii_case(name))
}
