//! The events that ATR's own engine tells apart, and which rules each reaches.

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use crate::model::Role;

/// What a text is to ATR's own engine, which runs other rules on each kind.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ValueEnum,
)]
#[serde(rename_all = "snake_case")]
#[value(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Event {
    /// A prompt
    LlmInput,
    /// A model's reply
    LlmOutput,
    /// A call of a tool
    ToolCall,
    /// A tool's result
    ToolResponse,
    /// A skill's document
    Skill,
    /// A tool as the model is told of it
    ToolDescription,
}

impl Event {
    pub(super) const COUNT: usize = 6;
    /// Those that a message can be.
    pub(super) const OF_MESSAGES: [Event; 5] = [
        Event::LlmInput,
        Event::LlmOutput,
        Event::ToolCall,
        Event::ToolResponse,
        Event::ToolDescription,
    ];

    pub(super) fn of_role(role: Role) -> Event {
        match role {
            Role::System | Role::User => Event::LlmInput,
            Role::Assistant => Event::LlmOutput,
            Role::ToolCall => Event::ToolCall,
            Role::Tool => Event::ToolResponse,
            Role::ToolDescription => Event::ToolDescription,
        }
    }

    /// Reports whether rules with this `agent_source.type` run on it.
    pub(super) fn admits_source(self, source: &str) -> bool {
        match self {
            Event::LlmInput | Event::LlmOutput => source == "llm_io",
            // That engine takes a description for a call with one more field.
            Event::ToolCall | Event::ToolDescription => {
                matches!(source, "tool_call" | "mcp_exchange")
            }
            Event::ToolResponse => matches!(source, "mcp_exchange" | "llm_io"),
            Event::Skill => true,
        }
    }

    /// Reports whether the conditions written for a field get its text.
    pub(super) fn fills(self, field: &str) -> bool {
        field == "content"
            || match self {
                Event::LlmInput => field == "user_input",
                Event::LlmOutput => field == "agent_output",
                Event::ToolCall => matches!(field, "tool_name" | "tool_args"),
                Event::ToolDescription => matches!(
                    field,
                    "tool_name" | "tool_args" | "tool_description"
                ),
                Event::ToolResponse => matches!(
                    field,
                    "tool_response" | "user_input" | "agent_output"
                ),
                Event::Skill => true,
            }
    }
}
