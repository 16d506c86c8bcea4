//! One tool call, in whichever API's shape it is.

use serde_json::{Value, json};

use super::shape::{as_text, first};
use crate::model::{Message, Role, ToolCall};

const ARGUMENT_KEYS: [&str; 7] =
    ["arguments", "args", "input", "action", "queries", "code", "parameters"];

fn name_and_arguments(call: &Value) -> (Option<String>, Option<&Value>) {
    let inner = first(call, &["function", "custom"])
        .filter(|inner| inner.is_object())
        .unwrap_or(call);
    let name = first(inner, &["name", "function", "type"]).map(as_text);
    (name, first(inner, &ARGUMENT_KEYS))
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
