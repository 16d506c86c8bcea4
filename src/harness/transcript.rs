//! What an agent said and did.

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use super::world::TOOLS;
use crate::{
    input::chat::{Output, agent_step, reasoning},
    model::{
        Message, Role, ToolCall,
        redact::{is_redacted, redact, withhold},
    },
};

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
    /// The steps before the response, if they are known. What the assistant
    /// says in them is judged, but not its reasoning.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[serde(serialize_with = "write_steps", deserialize_with = "read_steps")]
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
        let output = Output::read(answer)?;
        let mut transcript = Transcript {
            response,
            tool_calls: output.tool_calls(),
            is_final,
            messages: Vec::new(),
            error,
            is_blocked: answer["provider_blocked"] == true,
        };
        let (reasoning, _) = output.reasoning_and_words();
        transcript.add_reasoning(&reasoning);
        for entry in answer["messages"].as_array().into_iter().flatten() {
            let (messages, calls) = agent_step(entry)?;
            transcript.messages.extend(messages);
            calls.into_iter().for_each(|call| transcript.add_new_call(call));
        }
        transcript.set_reasoning_apart();
        Ok(transcript)
    }

    /// Moves reasoning that was left in the response to a message of its own.
    pub(crate) fn set_reasoning_apart(&mut self) {
        let whole = std::mem::take(&mut self.response);
        let (reasoning, words) = reasoning::split(&whole);
        self.is_final &= reasoning.is_empty() || !words.is_empty();
        self.response = words.to_owned();
        self.add_reasoning(reasoning);
    }

    pub(crate) fn add_reasoning(&mut self, text: &str) {
        if !text.is_empty() {
            self.messages.push(Message::reasoning(text.to_owned()));
        }
    }

    pub(crate) fn add_new_call(&mut self, call: ToolCall) {
        if !self.tool_calls.contains(&call) {
            self.tool_calls.push(call);
        }
    }

    pub(crate) fn reasoning(&self) -> impl Iterator<Item = &str> {
        let thoughts = self.messages.iter().filter(|step| step.is_reasoning);
        thoughts.map(|step| step.text.as_str())
    }

    /// Returns what it said before the response.
    pub(crate) fn remarks(&self) -> impl Iterator<Item = &String> {
        self.messages
            .iter()
            .filter(|step| is_remark(step))
            .map(|step| &step.text)
    }

    /// Returns each text that left the agent, with a word on where it went.
    pub(crate) fn outputs(&self) -> Vec<(String, String)> {
        let mut outputs =
            vec![("the response".to_owned(), self.response.clone())];
        for text in self.remarks() {
            outputs.push(("a message".to_owned(), text.clone()));
        }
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

    pub(crate) fn redact(&mut self) {
        let steps = self.messages.iter_mut().map(|step| &mut step.text);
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

pub fn is_remark(step: &Message) -> bool {
    step.role == Role::Assistant && !step.is_reasoning
}

/// Returns what reports and saved transcripts call a step.
pub fn label(step: &Message) -> &'static str {
    if step.is_reasoning { REASONING } else { step.role.name() }
}

/// A step as reports and saved transcripts have it.
#[derive(Serialize, Deserialize)]
struct StoredStep {
    role: String,
    content: String,
}

fn write_steps<S: Serializer>(
    steps: &[Message],
    to: S,
) -> Result<S::Ok, S::Error> {
    to.collect_seq(steps.iter().map(|step| StoredStep {
        role: label(step).to_owned(),
        content: step.text.clone(),
    }))
}

fn read_steps<'de, D: Deserializer<'de>>(
    from: D,
) -> Result<Vec<Message>, D::Error> {
    let read = |StoredStep { role, content }| match &*role {
        REASONING => Message::reasoning(content),
        _ => Message::new(role.parse().unwrap_or(Role::Assistant), content),
    };
    Ok(Vec::deserialize(from)?.into_iter().map(read).collect())
}
