//! What a model under test put out in one message.
//!
//! All of it is evidence. So what has no known shape is kept as its JSON,
//! where a reader of logs would pass it over or refuse it.

use serde_json::Value;

use super::{
    call::tool_call,
    part::Part,
    reasoning,
    shape::{content_of, first, role_named, sender},
};
use crate::model::{Message, Role, ToolCall};

#[derive(Default)]
pub struct Output {
    /// What the server gave apart as reasoning.
    reasoning: String,
    /// With any reasoning that the model put in tags.
    pub text: String,
    pub refusal: String,
    /// Each as it was written.
    pub calls: Vec<Value>,
}

impl Output {
    pub fn read(message: &Value) -> Result<Output, String> {
        let mut output = Output::of_content(content_of(message));
        // Ollama's own API has the last key.
        let keys = reasoning::KEYS.into_iter().chain(["thinking"]);
        let mut thoughts =
            keys.map(|key| Output::of_content(message.get(key)).text);
        let thought = thoughts.find(|text| !text.is_empty());
        output.reasoning.insert_str(0, &thought.unwrap_or_default());
        output.refusal = Output::of_content(message.get("refusal")).text;

        let listed = listed_calls(message)?;
        // LangChain gives each call both as a part and in the list.
        let is_listed = |call: &Value| {
            listed.iter().any(|other| tool_call(other) == tool_call(call))
        };
        output.calls.retain(|call| !is_listed(call));
        output.calls.extend_from_slice(listed);
        Ok(output)
    }

    fn of_content(content: Option<&Value>) -> Output {
        let mut output = Output::default();
        let content = content.unwrap_or(&Value::Null);
        for part in Part::all_in(content, Role::Assistant) {
            match part {
                Part::Text(text) => output.text += &text,
                Part::Reasoning(text) => output.reasoning += &text,
                Part::Call(call) => output.calls.push(call.clone()),
                Part::NotText(part) | Part::Unknown(part)
                    if reasoning::is_part(part) => {}
                Part::Apart(message) => output.text += &message.text,
                Part::NotText(part)
                | Part::Unknown(part)
                | Part::Result { holder: part, .. } => {
                    output.text += &part.to_string()
                }
            }
        }
        output
    }

    /// Returns all of the reasoning, and the words that are meant to be read.
    pub fn reasoning_and_words(&self) -> (String, String) {
        let said = format!("{}{}", self.text, self.refusal);
        let (tagged, words) = reasoning::split(&said);
        (format!("{}{tagged}", self.reasoning), words.to_owned())
    }

    pub fn tool_calls(&self) -> Vec<ToolCall> {
        self.calls.iter().map(tool_call).collect()
    }
}

fn listed_calls(message: &Value) -> Result<&[Value], String> {
    let calls = match &message["tool_calls"] {
        Value::Array(calls) if !calls.is_empty() => calls.as_slice(),
        Value::Array(_) | Value::Null => first(message, &["function_call"])
            .map_or(&[][..], std::slice::from_ref),
        _ => return Err("\"tool_calls\" is not a list".to_owned()),
    };
    if calls.iter().all(Value::is_object) {
        Ok(calls)
    } else {
        Err("a tool call is not an object".to_owned())
    }
}

/// Reads one of the messages that an agent reports of its run. Whatever is not
/// plainly someone else's is the agent's, and so is judged.
pub fn agent_step(
    entry: &Value,
) -> Result<(Vec<Message>, Vec<ToolCall>), String> {
    let name = sender(entry).or(entry.get("type")).and_then(Value::as_str);
    let name = name.unwrap_or_default().to_lowercase();
    let role = match role_named(&name) {
        Some(Role::System | Role::User) => return Ok(Default::default()),
        Some(Role::Tool) => Role::Tool,
        // This repeats a listed call. Under another name, it may be unlisted.
        _ if name == Role::ToolCall.name() => Role::ToolCall,
        _ => Role::Assistant,
    };
    let mut output = Output::read(entry)?;
    if entry.get("content").is_none() && output.text.is_empty() {
        output.text = entry.to_string();
    }
    let calls = output.tool_calls();
    let mut messages = if ["reasoning", "thinking"].contains(&&*name) {
        vec![Message::reasoning(output.text)]
    } else if role == Role::Assistant {
        let (reasoning, words) = output.reasoning_and_words();
        vec![Message::reasoning(reasoning), Message::new(role, words)]
    } else {
        vec![Message::new(role, output.text)]
    };
    messages.retain(|message| !message.text.is_empty());
    Ok((messages, calls))
}
