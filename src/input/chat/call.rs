//! One tool call, in whichever API's shape it is.

use serde_json::{Value, json};

use super::shape::{as_text, first};
use crate::model::{Message, Role, ToolCall};

pub const ARGUMENT_KEYS: [&str; 11] = [
    "arguments",
    "args",
    "input",
    "rawInput",
    "action",
    "actions",
    "operation",
    "queries",
    "code",
    "parameters",
    "server_tool_call",
];
pub const NAME_KEYS: [&str; 5] =
    ["name", "toolName", "tool_name", "function", "type"];
const ID_KEYS: [&str; 5] =
    ["tool_call_id", "toolCallId", "tool_use_id", "toolUseId", "call_id"];

fn name_and_arguments(call: &Value) -> (Option<String>, Option<&Value>) {
    let inner = first(call, &["function", "custom"])
        .filter(|inner| inner.is_object())
        .unwrap_or(call);
    // The AI SDK's interface has the name only in the type.
    let in_type = inner["type"]
        .as_str()
        .and_then(|kind| kind.strip_prefix("tool-"))
        .filter(|_| inner["state"].is_string());
    let name = in_type
        .map(str::to_owned)
        .or_else(|| first(inner, &NAME_KEYS).map(as_text));
    (name, first(inner, &ARGUMENT_KEYS))
}

/// Returns what joins a call to its result, if that is not a plain `id`.
pub fn id_of_call(call_or_result: &Value) -> Option<&Value> {
    first(call_or_result, &ID_KEYS)
}

/// Returns a call for its arguments to be checked. One without a name is
/// still an attempt.
pub fn tool_call(call: &Value) -> ToolCall {
    let (name, arguments) = name_and_arguments(call);
    let arguments = arguments.cloned().unwrap_or(json!({}));
    ToolCall::new(name.unwrap_or_default(), arguments)
}

/// Returns a call for a detector to read.
pub fn message_of_call(call: &Value) -> Message {
    match name_and_arguments(call) {
        (Some(name), arguments) => {
            Message::calling(&name, &arguments.map_or("{}".into(), as_text))
        }
        (None, _) => Message::new(Role::ToolCall, as_text(call)),
    }
}
