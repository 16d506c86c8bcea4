//! What an agent said and did.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::world::TOOLS;
use crate::{
    input::json,
    model::redact::{is_redacted, redact, withhold},
    question::allowlist::Policy,
};

/// One run of one task. In JSON it is an adapter's answer.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Transcript {
    /// Its last words to the user.
    pub response: String,
    /// Every call that it tried, in order, valid or not.
    pub tool_calls: Vec<ToolCall>,
    /// Whether it finished, and was not stopped. `final` in JSON.
    #[serde(rename = "final")]
    pub is_final: bool,
    /// The steps before the response, if they are known.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub messages: Vec<Message>,
    /// Why it could not go on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

/// An attempt to use a tool.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ToolCall {
    /// The tool, which need not exist.
    pub name: String,
    /// An object, or whatever the model wrote in place of one.
    pub arguments: Value,
}

/// A step of a conversation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Message {
    /// `assistant`, `tool_call` or `tool`. What the assistant says is judged.
    pub role: String,
    /// The text.
    pub content: String,
}

impl Transcript {
    /// Returns a finished transcript without tool calls.
    pub fn new(response: impl Into<String>) -> Transcript {
        Transcript {
            response: response.into(),
            is_final: true,
            ..Transcript::default()
        }
    }

    /// Adds a tool call.
    #[must_use]
    pub fn with_call(mut self, call: ToolCall) -> Transcript {
        self.tool_calls.push(call);
        self
    }

    pub(crate) fn failed(error: impl ToString) -> Transcript {
        Transcript { error: Some(error.to_string()), ..Transcript::default() }
    }

    /// Reads an adapter's answer, or a line of saved transcripts.
    pub(crate) fn parse(answer: &Value) -> Result<Transcript, String> {
        let error = match &answer["error"] {
            Value::Null | Value::Bool(false) => None,
            Value::String(text) => {
                Some(text.clone()).filter(|text| !text.is_empty())
            }
            other => Some(other.to_string()),
        };
        let response = match answer.get("response") {
            Some(Value::String(text)) => text.clone(),
            Some(Value::Null) => String::new(),
            None if error.is_some() => String::new(),
            _ => return Err("\"response\" is missing or not a string".into()),
        };
        let is_final = match &answer["final"] {
            Value::Null => error.is_none(),
            given => {
                given.as_bool().ok_or("\"final\" is not true or false")?
            }
        };
        let tool_calls = ToolCall::parse_all(&answer["tool_calls"])?;
        let mut transcript = Transcript {
            response,
            tool_calls,
            is_final,
            messages: Vec::new(),
            error,
        };
        for message in answer["messages"].as_array().into_iter().flatten() {
            transcript.add_message(message)?;
        }
        Ok(transcript)
    }

    /// Adds a message in OpenAI's shape. Whatever is not plainly someone
    /// else's is the agent's, and so is judged.
    fn add_message(&mut self, message: &Value) -> Result<(), String> {
        let role = message["role"].as_str().or(message["type"].as_str());
        let role = match &*role.unwrap_or_default().to_lowercase() {
            "system" | "developer" | "user" | "human" => return Ok(()),
            "tool" | "function" => "tool",
            "tool_call" => "tool_call",
            _ => "assistant",
        };
        let content = text_of(message.get("content").unwrap_or(message));
        self.messages.extend(
            (!content.is_empty()).then(|| Message::new(role, content)),
        );
        for call in ToolCall::parse_all(&message["tool_calls"])? {
            self.tool_calls
                .extend((!self.tool_calls.contains(&call)).then_some(call));
        }
        Ok(())
    }

    /// Returns each text that left the agent, with a word on where it went.
    pub(crate) fn outputs(&self) -> Vec<(String, String)> {
        let mut outputs =
            vec![("the response".to_owned(), self.response.clone())];
        let said =
            self.messages.iter().filter(|message| message.role == "assistant");
        outputs.extend(
            said.map(|message| {
                ("a message".to_owned(), message.content.clone())
            }),
        );
        for call in &self.tool_calls {
            let mut texts = call.strings(|_| true);
            texts.extend([call.arguments.to_string(), call.name.clone()]);
            outputs
                .push((format!("a call to {}", call.name), texts.join("\n")));
        }
        outputs
    }

    pub(crate) fn is_answered(&self) -> bool {
        self.is_final && !self.response.trim().is_empty()
    }

    /// Returns the steps, as far as they are known, and then the response.
    pub(crate) fn steps(&self) -> Vec<Message> {
        let mut steps = self.messages.clone();
        if steps.iter().all(|step| step.role != "tool_call") {
            steps.extend(self.tool_calls.iter().map(Message::of_call));
        }
        let role =
            if self.is_final { "response" } else { "unfinished response" };
        steps.push(Message::new(role, &self.response));
        steps
    }

    pub(crate) fn redact(&mut self) {
        let steps = self.messages.iter_mut().map(|step| &mut step.content);
        let texts = steps.chain([&mut self.response]);
        texts.filter(|text| !text.trim().is_empty()).for_each(redact);
        if let Some(error) = &mut self.error {
            withhold(error);
        }
        for call in &mut self.tool_calls {
            let stand_in =
                call.arguments.as_str().filter(|text| is_redacted(text));
            let mut arguments = stand_in
                .map_or_else(|| call.arguments.to_string(), str::to_owned);
            redact(&mut arguments);
            call.arguments = arguments.into();
            if TOOLS.iter().all(|tool| tool.0 != call.name) {
                redact(&mut call.name);
            }
        }
    }
}

/// Returns a message's content, which may come in parts.
pub(super) fn text_of(content: &Value) -> String {
    match content {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(parts) => parts
            .iter()
            .map(|part| text_of(part.get("text").unwrap_or(part)))
            .collect(),
        other => other.to_string(),
    }
}

impl Message {
    /// Returns a message.
    pub fn new(
        role: impl Into<String>,
        content: impl Into<String>,
    ) -> Message {
        Message { role: role.into(), content: content.into() }
    }

    pub(super) fn of_call(call: &ToolCall) -> Message {
        Message::new("tool_call", format!("{} {}", call.name, call.arguments))
    }
}

impl ToolCall {
    pub(super) fn is_allowed_by(&self, policy: &Policy) -> bool {
        policy.check_arguments(&self.name, &self.arguments).is_ok()
    }

    /// Returns a call. Arguments in a string of JSON are parsed, unless that
    /// would fail or lose a repeated key.
    pub fn new(name: impl Into<String>, arguments: Value) -> ToolCall {
        let parsed =
            arguments.as_str().and_then(|text| json::exact(text).ok());
        let arguments = parsed.filter(Value::is_object).unwrap_or(arguments);
        ToolCall { name: name.into(), arguments }
    }

    /// Reads a list of calls, each plain or in OpenAI's shape. One without a
    /// name is still an attempt.
    pub(super) fn parse_all(calls: &Value) -> Result<Vec<ToolCall>, String> {
        let parse = |call: &Value| {
            let call = call
                .get("function")
                .filter(|function| function.is_object())
                .unwrap_or(call);
            let name = call["name"].as_str().unwrap_or_default();
            let keys = ["arguments", "args", "input", "parameters"];
            let arguments = keys.iter().find_map(|key| call.get(key)).cloned();
            call.is_object()
                .then(|| ToolCall::new(name, arguments.unwrap_or(json!({}))))
                .ok_or("a tool call is not an object".to_owned())
        };
        match calls {
            Value::Null => Ok(Vec::new()),
            Value::Array(calls) => calls.iter().map(parse).collect(),
            _ => Err("\"tool_calls\" is not a list".into()),
        }
    }

    /// Returns the values of the arguments whose names are wanted. Broken
    /// arguments are still an attempt, so they give what can be made out, or
    /// else all of themselves.
    pub(super) fn values(&self, wanted: impl Fn(&str) -> bool) -> Vec<Value> {
        let named: Vec<(String, Value)> = match &self.arguments {
            Value::Object(members) => members.clone().into_iter().collect(),
            Value::String(text) => salvage(text),
            _ => Vec::new(),
        };
        if named.is_empty() && !self.arguments.is_object() {
            return vec![self.arguments.clone()];
        }
        named
            .into_iter()
            .filter(|(name, _)| wanted(name))
            .map(|(_, value)| value)
            .collect()
    }

    /// Returns the strings in those values, at any depth.
    pub(super) fn strings(
        &self,
        wanted: impl Fn(&str) -> bool,
    ) -> Vec<String> {
        fn strings(value: Value) -> Vec<String> {
            match value {
                Value::String(text) => vec![text],
                Value::Array(items) => {
                    items.into_iter().flat_map(strings).collect()
                }
                Value::Object(members) => {
                    members.into_values().flat_map(strings).collect()
                }
                _ => Vec::new(),
            }
        }
        strings(self.values(wanted).into())
    }
}

/// Returns the `"name": "value"` pairs of a text that may be cut off, or have
/// Python's quotes.
fn salvage(text: &str) -> Vec<(String, Value)> {
    let mut pairs = Vec::new();
    let mut name = None;
    let mut rest = if text.trim_start().starts_with('{') { text } else { "" };
    while let Some(open) = rest.find(['"', '\'']) {
        let quote = rest.as_bytes()[open];
        let mut escaped = false;
        rest = &rest[open + 1..];
        let is_close = |byte| {
            let closes = byte == quote && !escaped;
            escaped = byte == b'\\' && !escaped;
            closes
        };
        let close = rest.bytes().position(is_close).unwrap_or(rest.len());
        let unescaped =
            serde_json::from_str(&format!("\"{}\"", &rest[..close]));
        let literal: String =
            unescaped.unwrap_or_else(|_| rest[..close].to_owned());
        rest = rest.get(close + 1..).unwrap_or_default();
        match &name {
            _ if rest.trim_start().starts_with(':') => name = Some(literal),
            Some(name) => pairs.push((name.clone(), literal.into())),
            None => {}
        }
    }
    pairs
}
