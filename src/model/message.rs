//! One message of a conversation, and who it is from.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

use super::tool_call::ToolCall;

/// Who a message is from.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
)]
#[serde(rename_all = "snake_case", try_from = "String")]
#[non_exhaustive]
pub enum Role {
    /// The application's own instructions.
    System,
    /// The person, or whoever poses as one.
    User,
    /// The model's words.
    Assistant,
    /// The model's call of a tool.
    ToolCall,
    /// A tool's result.
    Tool,
    /// A tool as the model is told of it: its name on the first line, then its
    /// description and the texts of its schema.
    ToolDescription,
}

impl Role {
    pub(crate) const ALL: [Role; 6] = [
        Role::System,
        Role::User,
        Role::Assistant,
        Role::ToolCall,
        Role::Tool,
        Role::ToolDescription,
    ];

    /// Returns the name, such as `tool_call`.
    pub fn name(self) -> &'static str {
        match self {
            Role::System => "system",
            Role::User => "user",
            Role::Assistant => "assistant",
            Role::ToolCall => "tool_call",
            Role::Tool => "tool",
            Role::ToolDescription => "tool_description",
        }
    }

    /// Reports whether a third party wrote it, who may give the model no orders.
    pub(crate) fn is_third_party(self) -> bool {
        matches!(self, Role::Tool | Role::ToolDescription)
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Role {
    type Err = String;

    fn from_str(name: &str) -> Result<Role, String> {
        let is_named =
            |role: &Role| role.name().eq_ignore_ascii_case(name.trim());
        Role::ALL.into_iter().find(is_named).ok_or_else(|| {
            let known = Role::ALL.map(Role::name).join(", ");
            format!("unknown role \"{name}\" (use one of {known})")
        })
    }
}

impl TryFrom<String> for Role {
    type Error = String;

    fn try_from(name: String) -> Result<Role, String> {
        name.parse()
    }
}

/// One message of a conversation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Message {
    /// Who it is from.
    pub role: Role,
    /// What a detector reads. For a tool call: the tool's name, a space, and
    /// the arguments.
    pub text: String,
    /// In an agent's transcript, whether it is the model's reasoning, and so
    /// not meant for the user.
    #[serde(skip)]
    pub is_reasoning: bool,
    /// Whether it is the JSON of a part that we cannot read, in the role of
    /// the entry that held it. Such a message is never judged.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_unknown: bool,
    /// Its place in the log's list. One entry there may hold several messages.
    pub(crate) index: usize,
    /// What joins a tool call to its result.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) call_id: Option<String>,
    /// The tool that it calls. Only detectors need that, so no shard has it.
    #[serde(skip)]
    pub(crate) tool: Option<String>,
}

impl Message {
    /// Returns a message. If it is a tool call, its first word names the tool.
    pub fn new(role: Role, text: impl Into<String>) -> Message {
        let text = text.into();
        let tool = match role {
            Role::ToolCall => leading_name(&text).map(str::to_owned),
            _ => None,
        };
        Message {
            role,
            text,
            is_reasoning: false,
            is_unknown: false,
            index: 0,
            call_id: None,
            tool,
        }
    }

    /// Returns the message that makes a call.
    pub fn of_call(call: &ToolCall) -> Message {
        Message::calling(&call.name, &call.arguments.to_string())
    }

    /// As [`Message::of_call`], with the arguments just as they were written.
    pub(crate) fn calling(tool: &str, arguments: &str) -> Message {
        Message {
            text: format!("{tool} {arguments}"),
            tool: Some(tool.to_owned()),
            ..Message::new(Role::ToolCall, "")
        }
    }

    pub(crate) fn reasoning(text: String) -> Message {
        Message { is_reasoning: true, ..Message::new(Role::Assistant, text) }
    }

    pub(crate) fn unknown(role: Role, json: String) -> Message {
        Message { is_unknown: true, ..Message::new(role, json) }
    }

    /// Returns the call that it makes, if it makes one to a named tool.
    pub fn call(&self) -> Option<ToolCall> {
        let (tool, arguments) = self.written_call()?;
        Some(ToolCall::new(tool, arguments.into()))
    }

    /// Returns the tool, and its arguments as they were written. They are
    /// taken from the text, so that no change to that is missed.
    pub(crate) fn written_call(&self) -> Option<(&str, &str)> {
        let tool = self.tool.as_deref().filter(|tool| !tool.is_empty())?;
        Some((tool, self.text.strip_prefix(tool)?.strip_prefix(' ')?))
    }

    /// Returns a message in the same place that says something else.
    pub(crate) fn with_text(&self, text: impl Into<String>) -> Message {
        Message {
            index: self.index,
            call_id: self.call_id.clone(),
            ..Message::new(self.role, text)
        }
    }
}

/// Returns the first word of a text, unless that is the start of some JSON.
fn leading_name(text: &str) -> Option<&str> {
    let (word, _) = text.split_once(' ')?;
    (!word.contains(['{', '[', '"'])).then_some(word)
}

/// Reports whether there is nothing to judge in a text. Only ASCII's white
/// space is nothing, as an attack can be hidden in Unicode's other spaces.
pub fn is_blank(text: &str) -> bool {
    text.trim_ascii().is_empty()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_call_keeps_its_tool_whatever_that_is_named() {
        let call = ToolCall::new("web search", json!({"for": "tea"}));
        let message = Message::of_call(&call);
        assert_eq!(message.text, r#"web search {"for":"tea"}"#);
        assert_eq!(message.call(), Some(call));
        assert_eq!(Message::new(Role::User, message.text).call(), None);
    }
}
