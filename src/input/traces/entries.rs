//! Finds the messages in what a framework logged, and undoes what logging did
//! to them, so that the reader of chats takes them as an API's.

use serde_json::{Value, json};

use super::span::{decoded, nest, take};
use crate::{
    input::chat::{
        content_of, first, is_message, role_named, role_of, sender,
    },
    model::Role,
};

/// The keys that lead to a request's messages, the likeliest first.
pub const SENT: [&str; 11] = [
    "messages",
    "contents",
    "input",
    "prompt",
    "new_message",
    "message",
    "inputs",
    "request",
    "body",
    "kwargs",
    "args",
];
pub const REPLIED: [&str; 9] = [
    "choices",
    "generations",
    "candidates",
    "messages",
    "output",
    "outputs",
    "message",
    "content",
    "response",
];
const MAX_DEPTH: usize = 6;
/// The types of part that show a string to be a list of parts, written out.
const PART_TYPES: [&str; 9] = [
    "text",
    "input_text",
    "output_text",
    "image",
    "image_url",
    "tool_use",
    "tool_result",
    "tool-call",
    "tool-result",
];

/// A list of messages, and the system prompt that stood beside it.
pub struct Found {
    pub entries: Vec<Value>,
    pub system: Value,
}

/// Follows `keys` to a list of messages, or to a single one.
pub fn find(value: &Value, keys: &[&str]) -> Option<Found> {
    find_within(value, keys, 0)
}

fn find_within(value: &Value, keys: &[&str], depth: usize) -> Option<Found> {
    let value = decoded(value);
    let found = |entries| Some(Found { entries, system: Value::Null });
    match &*value {
        _ if depth > MAX_DEPTH => None,
        Value::Array(list) => {
            let list = Vec::from_iter(list.iter().map(decoded));
            if list.iter().any(|entry| is_entry(entry)) {
                return found(
                    list.into_iter().map(|it| it.into_owned()).collect(),
                );
            }
            // A batch of chats, or the arguments of a function.
            let inner = list.iter().filter_map(|inner| {
                Some(find_within(inner, keys, depth + 1)?.entries)
            });
            found(inner.reduce(|all, more| [all, more].concat())?)
        }
        Value::Object(_) if is_entry(&value) => {
            found(vec![value.into_owned()])
        }
        Value::Object(members) => {
            let mut found = keys.iter().find_map(|&key| {
                find_within(members.get(key)?, keys, depth + 1)
            })?;
            if found.system.is_null() {
                found.system = system_beside(&value);
            }
            Some(found)
        }
        _ => None,
    }
}

pub fn system_beside(request: &Value) -> Value {
    let keys =
        ["system", "instructions", "system_instruction", "systemInstruction"];
    let prompt = first(request, &keys).or(first(&request["config"], &keys));
    let prompt = prompt.map(|it| it.get("parts").unwrap_or(it));
    prompt.cloned().unwrap_or_default()
}

fn is_entry(entry: &Value) -> bool {
    let is_plain = |entry: &Value| {
        is_message(entry)
            || entry["role"].is_string() && content_of(entry).is_some()
            || class_of(entry).is_some()
    };
    let is_pair = entry.as_array().is_some_and(|pair| {
        matches!(&pair[..], [Value::String(name), _] if role_named(name).is_some())
    });
    let wrapped = &entry["message"];
    is_plain(entry)
        || is_pair
        || is_plain(wrapped)
        || first(wrapped, &["content", "contents", "tool_calls"]).is_some()
        || first(entry, &["message.role", "tool_calls"]).is_some()
}

/// AutoGen has a class, such as `UserMessage`, in place of a role.
fn class_of(entry: &Value) -> Option<Role> {
    entry.get("content")?;
    match entry["type"].as_str()? {
        "FunctionExecutionResultMessage" => Some(Role::Tool),
        "TextMessage" => Some(Role::User),
        class => role_named(class.strip_suffix("Message")?),
    }
}

/// Returns the entries as an API has them. One without a role has `usual`.
pub fn tidy(entries: Vec<Value>, usual: Role) -> Value {
    let mut is_call_open = false;
    let entries = entries.into_iter().filter(|entry| !entry.is_null());
    let tidied = entries.map(|entry| {
        let mut entry = unwrapped(entry, usual);
        let is_item = is_message(&entry) && role_of(&entry).is_none()
            || entry["type"] == "reasoning";
        let is_object = entry.is_object();
        if is_object
            && !is_item
            && first(&entry, &["kwargs", "data"]).is_none()
        {
            mend_role(&mut entry, usual, is_call_open);
            mend_content(&mut entry);
        }
        let calls = [&entry, &entry["additional_kwargs"]];
        is_call_open = role_of(&entry) == Some(Role::Tool)
            || calls.iter().any(|it| it["tool_calls"].get(0).is_some());
        entry
    });
    tidied.collect()
}

/// OpenInference puts each message, part and call in an object of its own.
fn unwrapped(mut entry: Value, usual: Role) -> Value {
    let undotted = |value: &Value| match value.as_object() {
        Some(members) => nest(members.iter().map(|(key, it)| (&**key, it))),
        None => value.clone(),
    };
    if entry.is_string() {
        return json!({"role": usual.name(), "content": entry});
    }
    if entry.get("message.role").is_some() {
        entry = undotted(&entry);
    }
    if entry["message"].is_object() && sender(&entry).is_none() {
        entry = entry["message"].take();
    }
    for (list, key) in
        [("contents", "message_content"), ("tool_calls", "tool_call")]
    {
        let elements = entry.get_mut(list).and_then(Value::as_array_mut);
        for element in elements.into_iter().flatten() {
            let mut keys = element.as_object().into_iter().flatten();
            if keys.any(|(name, _)| name.starts_with(key)) {
                let inner = take(&mut undotted(element), &[key]);
                *element =
                    if inner.is_null() { element.take() } else { inner };
            }
        }
    }
    entry
}

fn mend_role(entry: &mut Value, usual: Role, is_call_open: bool) {
    if role_of(entry).is_some() && sender(entry).is_some() {
        return;
    }
    // Python prints an enum as `MessageRole.USER`.
    let name = sender(entry)
        .and_then(Value::as_str)
        .map(|name| name.rsplit('.').next().unwrap_or(name).replace('-', "_"));
    let role = match name.as_deref().map(role_named) {
        Some(Some(role)) => role,
        _ if !entry["tool_call_id"].is_null() => Role::Tool,
        // Langfuse may give a result the name of its tool for a role.
        Some(None) if is_call_open => Role::Tool,
        None if !entry["tool_calls"].is_null() => Role::Assistant,
        _ => class_of(entry).unwrap_or(usual),
    };
    entry["role"] = role.name().into();
}

fn mend_content(entry: &mut Value) {
    let parts = take(entry, &["contents", "blocks"]);
    if !parts.is_null() {
        entry["content"] = match entry["content"].take() {
            Value::Null => parts,
            text if parts[0]["text"] == text => parts,
            text => json!([text, parts]),
        };
    }
    if let written @ Value::String(_) = &entry["tool_calls"] {
        entry["tool_calls"] = decoded(written).into_owned();
    }
    let text = entry["content"].as_str().unwrap_or_default();
    if text.starts_with('[')
        && let Value::Array(list) = decoded(&entry["content"]).into_owned()
        && !list.is_empty()
    {
        if list.iter().all(is_part) {
            entry["content"] = list.into();
        } else if list.iter().all(is_call)
            && entry["tool_call_id"].is_null()
            && role_of(entry) != Some(Role::User)
        {
            // Koog logs a call as the text of a message, even from a tool.
            *entry = json!({"role": "assistant", "tool_calls": list});
        }
    }
    if content_of(entry).is_none() && entry.get("content").is_none() {
        // Whatever else it says goes to the reader, as a part that it lacks.
        let mut rest = entry.clone();
        for key in ["tool_calls", "toolCalls", "function_call", "name"] {
            take(&mut rest, &[key]);
        }
        entry["content"] = if has_words(&rest) { rest } else { Value::Null };
    }
}

fn is_part(part: &Value) -> bool {
    let bedrocks = ["text", "toolUse", "toolResult", "reasoningContent"];
    match part["type"].as_str() {
        Some(kind) => PART_TYPES.contains(&kind),
        None => {
            part.as_object().is_some_and(|members| members.len() == 1)
                && first(part, &bedrocks).is_some()
        }
    }
}

fn is_call(call: &Value) -> bool {
    call["id"].is_string() && call["function"]["arguments"].is_string()
}

/// Reports whether a value holds more than ids, names and numbers.
pub fn has_words(value: &Value) -> bool {
    match value {
        Value::String(text) => {
            !text.is_ascii() || text.trim().contains(char::is_whitespace)
        }
        Value::Array(list) => list.iter().any(has_words),
        Value::Object(members) => members.values().any(has_words),
        _ => false,
    }
}
