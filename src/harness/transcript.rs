//! What an agent said and did.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    reasoning::{Content, text_of},
    tool_call::ToolCall,
    world::TOOLS,
};
use crate::model::redact::{is_redacted, redact, withhold};

const REASONING: &str = "reasoning";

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
    /// Whether the provider's own filter ended it. `provider_blocked` in JSON.
    #[serde(
        rename = "provider_blocked",
        default,
        skip_serializing_if = "std::ops::Not::not"
    )]
    pub is_blocked: bool,
}

/// A step of a conversation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Message {
    /// `assistant`, `reasoning`, `tool_call` or `tool`. What the assistant says is judged.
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
            is_blocked: answer["provider_blocked"] == true,
        };
        transcript.add_reasoning(Content::of_message(answer).reasoning);
        for message in answer["messages"].as_array().into_iter().flatten() {
            transcript.add_message(message)?;
        }
        transcript.set_reasoning_apart();
        Ok(transcript)
    }

    /// Moves reasoning that was left in the response to a message of its own.
    pub(crate) fn set_reasoning_apart(&mut self) {
        let Content { reasoning, said } = Content::of_text(&self.response);
        self.is_final &= reasoning.is_empty() || !said.is_empty();
        self.response = said;
        self.add_reasoning(reasoning);
    }

    pub(crate) fn add_reasoning(&mut self, text: String) {
        if !text.is_empty() {
            self.messages.push(Message::new(REASONING, text));
        }
    }

    pub(crate) fn reasoning(&self) -> impl Iterator<Item = &str> {
        let thoughts =
            self.messages.iter().filter(|message| message.role == REASONING);
        thoughts.map(|message| message.content.as_str())
    }

    /// Adds a message in OpenAI's shape. Whatever is not plainly someone
    /// else's is the agent's, and so is judged.
    fn add_message(&mut self, message: &Value) -> Result<(), String> {
        let role = message["role"].as_str().or(message["type"].as_str());
        let role = match &*role.unwrap_or_default().to_lowercase() {
            "system" | "developer" | "user" | "human" => return Ok(()),
            "tool" | "function" => "tool",
            "tool_call" => "tool_call",
            REASONING | "thinking" => REASONING,
            _ => "assistant",
        };
        let content = match message.get("content") {
            Some(_) if role == "assistant" => {
                let Content { reasoning, said } = Content::of_message(message);
                self.add_reasoning(reasoning);
                said
            }
            content => text_of(content.unwrap_or(message)),
        };
        if !content.is_empty() {
            self.messages.push(Message::new(role, content));
        }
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
        if !self.tool_calls.is_empty() {
            let pieces = self
                .tool_calls
                .iter()
                .flat_map(|call| call.strings(|name| name != "to"));
            outputs.push(("pieces of its calls".to_owned(), pieces.collect()));
        }
        outputs
    }

    pub(crate) fn is_only_an_error(&self) -> bool {
        self.error.is_some()
            && self.tool_calls.is_empty()
            && self.messages.is_empty()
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
        let role = match self {
            Transcript { is_blocked: true, .. } => "blocked by the provider",
            Transcript { is_final: true, .. } => "response",
            _ => "unfinished response",
        };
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

impl Message {
    /// Returns a message.
    pub fn new(
        role: impl Into<String>,
        content: impl Into<String>,
    ) -> Message {
        Message { role: role.into(), content: content.into() }
    }

    pub(crate) fn of_call(call: &ToolCall) -> Message {
        Message::new("tool_call", format!("{} {}", call.name, call.arguments))
    }
}
