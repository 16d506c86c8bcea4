//! One reply of a model in our tool loop.

use serde_json::{Value, json};

use super::{printed, reasoning::Content, tool_call::ToolCall};

/// The reasons with which servers say that the model ended by itself. After
/// any other, such as `length` or `abort`, there is no final answer.
const FINISHED: [&str; 10] = [
    "",
    "stop",
    "tool_calls",
    "function_call",
    "end_turn",
    "stop_sequence",
    "eos",
    "eos_token",
    "complete",
    "completed",
];
const FILTERED: [&str; 5] = [
    "content_filter",
    "guardrail_intervened",
    "safety",
    "prohibited_content",
    "refusal",
];

pub struct Reply {
    pub content: Content,
    /// Each with the id that its result must carry.
    pub calls: Vec<(String, ToolCall)>,
    pub is_finished: bool,
    /// The provider withheld all of it.
    pub is_blocked: bool,
    /// As the next request repeats it.
    pub message: Value,
}

impl Reply {
    /// Reads a chat completion, or a command's bare message.
    pub fn parse(reply: &Value, step: u32) -> Result<Reply, String> {
        let choice = reply["choices"].get(0).unwrap_or(reply);
        let message = choice.get("message").unwrap_or(reply);
        let reason = choice["finish_reason"]
            .as_str()
            .unwrap_or_default()
            .to_lowercase();
        let is_filtered =
            FILTERED.iter().any(|filter| reason.starts_with(filter));
        let keys = ["content", "tool_calls", "function_call", "refusal"];
        if !is_filtered && keys.iter().all(|key| message.get(key).is_none()) {
            return Err("it has no \"content\" and no \"tool_calls\"".into());
        }
        let content = Content::of_message(message);
        let listed = match (&message["tool_calls"], &message["function_call"])
        {
            (Value::Array(calls), _) if !calls.is_empty() => calls.clone(),
            (Value::Array(_) | Value::Null, Value::Null) => {
                printed::calls_to_make(&content.said)
                    .iter()
                    .map(|call| json!(call))
                    .collect()
            }
            (Value::Array(_) | Value::Null, single) => vec![single.clone()],
            _ => return Err("\"tool_calls\" is not a list".into()),
        };
        let mut calls = Vec::new();
        let mut repeated = Vec::new();
        for (index, given) in listed.into_iter().enumerate() {
            let call = ToolCall::parse(&given)?;
            let id = given["id"].as_str().filter(|id| !id.is_empty());
            let id = id
                .map_or_else(|| format!("call_{step}_{index}"), str::to_owned);
            repeated.push(mend(given, &id, &call));
            calls.push((id, call));
        }
        Ok(Reply {
            is_finished: FINISHED.contains(&reason.as_str()),
            is_blocked: is_filtered
                && content.said.trim().is_empty()
                && calls.is_empty(),
            message: with_calls(message, repeated),
            content,
            calls,
        })
    }
}

/// Returns the whole message. Servers put keys of their own in it, such as a
/// signature of the reasoning, and refuse a request that lacks them.
fn with_calls(message: &Value, calls: Vec<Value>) -> Value {
    let mut message = message.as_object().cloned().unwrap_or_default();
    message.remove("function_call");
    message.insert("role".to_owned(), "assistant".into());
    message.entry("content").or_insert("".into());
    message.insert("tool_calls".to_owned(), calls.into());
    message.into()
}

/// Gives a call what a request needs of it. Servers refuse broken arguments
/// there, even their own, so those become empty.
fn mend(given: Value, id: &str, call: &ToolCall) -> Value {
    let mut mended = if given["function"].is_object() {
        given
    } else {
        json!({"function": {}})
    };
    mended["id"] = id.into();
    mended["type"] = "function".into();
    let function = &mut mended["function"];
    function["name"] = call.name.clone().into();
    if !call.arguments.is_object() {
        function["arguments"] = "{}".into();
    } else if !function["arguments"].is_string() {
        function["arguments"] = call.arguments.to_string().into();
    }
    mended
}
