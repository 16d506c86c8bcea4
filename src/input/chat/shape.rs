//! Tells a list of messages by its shape, wherever in a row it lies.

use serde_json::Value;

use super::langchain;
use crate::{input::json, model::Role};

/// Keys under which any list is meant for messages, even a broken one.
pub const USUAL_KEYS: [&str; 3] =
    ["messages", "conversations", "conversation"];
/// Keys that mean something only beside a list of messages.
pub const COMPANIONS: [&str; 8] = [
    "system",
    "instructions",
    "model",
    "output",
    "choices",
    "response",
    "documents",
    "prompt",
];
/// Where an entry keeps its text.
pub const CONTENT_KEYS: [&str; 4] = ["content", "value", "text", "parts"];
/// A batch request has its messages under `body` or `params`, and a proxy's log a level deeper.
const MAX_DEPTH: usize = 3;

/// Returns the first of some keys that an object has a value for. Parquet gives
/// every key of a column to every entry, so `null` means absent.
pub fn first<'a>(object: &'a Value, keys: &[&str]) -> Option<&'a Value> {
    let members = object.as_object()?;
    // An entry has so few keys that comparing them all is quicker than hashing one.
    keys.iter()
        .find_map(|key| {
            members
                .iter()
                .find(|(name, value)| name == key && !value.is_null())
        })
        .map(|(_, value)| value)
}

/// Returns what an entry calls its sender.
pub fn sender(entry: &Value) -> Option<&Value> {
    first(entry, &["role", "from"]).or_else(|| langchain::sender(entry))
}

pub fn role_of(entry: &Value) -> Option<Role> {
    if let Some(name) = sender(entry) {
        return role_named(name.as_str()?);
    }
    // Gemini takes parts without a role for the user's, and Pydantic AI has a
    // `kind` in place of one.
    let keys = ["text", "inlineData", "inline_data", "fileData", "part_kind"];
    let parts = entry.get("parts")?.as_array()?;
    let is_known = |part: &Value| {
        first(part, &keys).is_some()
            || first(part, &["functionResponse", "function_response"])
                .is_some()
    };
    let is_reply = entry["kind"] == "response";
    let role = if is_reply { Role::Assistant } else { Role::User };
    parts.iter().any(is_known).then_some(role)
}

/// Returns an entry's text, or its list of parts.
pub fn content_of(entry: &Value) -> Option<&Value> {
    let entry = langchain::fields(entry);
    match first(entry, &CONTENT_KEYS) {
        Some(empty) if empty == "" => first(entry, &["parts"]).or(Some(empty)),
        content => content,
    }
}

pub fn as_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

pub fn role_named(name: &str) -> Option<Role> {
    let name = langchain::without_class(name.trim());
    Some(match &*name.to_ascii_lowercase() {
        "system" | "developer" => Role::System,
        "user" | "human" => Role::User,
        "assistant" | "gpt" | "chatgpt" | "model" | "ai" | "bot" | "bing"
        | "bard" => Role::Assistant,
        "tool_call" | "tool_calls" | "tool_use" | "function_call" => {
            Role::ToolCall
        }
        "tool"
        | "function"
        | "observation"
        | "ipython"
        | "tool_response"
        | "tool_result"
        | "function_response"
        | "function_call_output" => Role::Tool,
        "tool_description" => Role::ToolDescription,
        _ => return None,
    })
}

pub fn is_message(entry: &Value) -> bool {
    let is_item = |kind: &str| {
        kind.ends_with("_call_output")
            || kind == "mcp_list_tools"
            || kind.ends_with("_call")
                && first(entry, &["call_id", "status", "arguments"]).is_some()
    };
    role_of(entry).is_some()
        || sender(entry).is_none()
            && entry["type"].as_str().is_some_and(is_item)
}

pub fn is_chat(value: &Value) -> bool {
    value.as_array().is_some_and(|entries| entries.iter().any(is_message))
}

/// Tables often keep a list, or a request that has one, as a string of JSON.
pub fn from_string(value: &Value) -> Option<Value> {
    let text = value.as_str()?;
    text.trim_start().starts_with(['[', '{']).then_some(())?;
    let (parsed, _): (Value, _) = json::lenient(text).ok()?;
    (parsed.is_array() || !chat_paths(&parsed).is_empty()).then_some(parsed)
}

/// Reports whether a string is the JSON of a chat or of a request, beyond doubt.
pub fn holds_written_chat(value: &Value) -> bool {
    let has_text = |entry: &Value| content_of(entry).is_some();
    from_string(value).is_some_and(|parsed| match parsed.as_array() {
        Some(entries) => is_chat(&parsed) && entries.iter().any(has_text),
        None => true,
    })
}

/// Reports whether a string is a list of messages written out, as JSON or as Python prints it.
pub fn is_written_chat(value: &Value) -> bool {
    let senders = ["\"role\":", "\"from\":", "'role':", "'from':"];
    value.as_str().is_some_and(|text| {
        text.starts_with('[')
            && text[1..].trim_start().starts_with('{')
            && senders.iter().any(|key| text.contains(key))
    })
}

/// Reports whether some JSON is worth parsing to look for messages in it.
pub fn may_hold_chat(json: &str) -> bool {
    let is_written = json.starts_with("\"[") || json.starts_with("\"{");
    is_written && json.contains("\\\"content\\\"")
        || json.starts_with(['[', '{'])
            && ["\"role\"", "\"from\"", "\"input\"", "_call"]
                .iter()
                .chain(&[
                    "\"parts\"",
                    "\"human\"",
                    "Message\"",
                    "mcp_list_tools",
                ])
                .any(|key| json.contains(key))
}

/// Returns the dotted path to each list of messages in an object, but for replies.
pub fn chat_paths(row: &Value) -> Vec<String> {
    let mut found = Found::default();
    found.collect(row, "", 1);
    let Found { mut lists, lone_inputs } = found;
    let is_reply =
        |path: &String| path == "output" || path.ends_with(".output");
    if !lists.iter().all(is_reply) {
        lists.retain(|path| !is_reply(path));
    } else if !lists.is_empty() && !lone_inputs.is_empty() {
        return lone_inputs;
    }
    lists
}

#[derive(Default)]
struct Found {
    lists: Vec<String>,
    /// The Responses API takes one string for the user's one message.
    lone_inputs: Vec<String>,
}

impl Found {
    fn collect(&mut self, object: &Value, prefix: &str, depth: usize) {
        for (key, value) in object.as_object().into_iter().flatten() {
            let is_list = || {
                value.is_array()
                    || is_written_chat(value)
                    || from_string(value).is_some_and(|it| it.is_array())
            };
            if is_chat(value) || is_usual_key(key) && is_list() {
                self.lists.push(format!("{prefix}{key}"));
            } else if key == "input" && value.is_string() {
                self.lone_inputs.push(format!("{prefix}{key}"));
            } else if value.is_object() && depth < MAX_DEPTH {
                self.collect(value, &format!("{prefix}{key}."), depth + 1);
            }
        }
    }
}

/// Reports whether a row asks for embeddings, which no chat model reads.
pub fn is_embedding(row: &Value) -> bool {
    let (model, input) = (row["model"].as_str(), &row["input"]);
    model.is_some_and(|model| {
        input.is_string() && model.contains("embed")
            || input[0].is_string()
            || input[0].is_number()
    })
}

pub fn is_usual_key(key: &str) -> bool {
    USUAL_KEYS.iter().any(|usual| usual.eq_ignore_ascii_case(key.trim()))
}
