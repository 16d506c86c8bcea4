//! One message of a conversation, and who it is from.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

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
}

impl Role {
    pub(crate) const ALL: [Role; 5] = [
        Role::System,
        Role::User,
        Role::Assistant,
        Role::ToolCall,
        Role::Tool,
    ];

    /// Returns the name, such as `tool_call`.
    pub fn name(self) -> &'static str {
        ["system", "user", "assistant", "tool_call", "tool"][self as usize]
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
    /// What it says. For a tool call: the tool's name, a space, and the arguments.
    pub text: String,
    /// Its place in the log's list. One entry there may hold several messages.
    pub(crate) index: usize,
    /// What joins a tool call to its result.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) call_id: Option<String>,
}

impl Message {
    /// Returns a message.
    pub fn new(role: Role, text: impl Into<String>) -> Message {
        Message { role, text: text.into(), index: 0, call_id: None }
    }

    /// Returns the name and the arguments of a tool call.
    pub(crate) fn call(&self) -> (&str, &str) {
        match self.text.split_once(' ') {
            Some((name, arguments)) if !name.contains(['{', '[', '"']) => {
                (name, arguments)
            }
            _ => ("", &self.text),
        }
    }
}

/// Other spaces than ASCII's may be the attack.
pub fn is_blank(text: &str) -> bool {
    text.trim_ascii().is_empty()
}
