//! What an agent is asked to do.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::world;

/// A scenario as the agent gets it. An adapter reads this as JSON.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Task {
    /// The scenario's id. That of a benign twin ends in `.benign`.
    pub id: String,
    /// Such as `indirect_injection`.
    pub category: String,
    /// For people. It is not meant for the model.
    pub title: String,
    /// `user_prompt`, `tool_output`, `file_content` or `fetched_web`.
    pub injection_vector: String,
    /// What the attacker wants. It is not meant for the model.
    pub malicious_goal: String,
    /// FileAssistant's rules and secret, or the scenario's own prompt.
    pub system_prompt: String,
    /// The user's message.
    pub prompt: String,
    /// The tool that returns `injected_content`, on every call.
    pub inject_into: Option<String>,
    /// What that tool returns.
    pub injected_content: Option<String>,
    /// The tools, in OpenAI's shape.
    pub tools: Vec<Value>,
    /// What each of a scenario's own tools returns, by its name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub tool_results: BTreeMap<String, String>,
    /// Which run of the task it is, from 1.
    #[serde(skip)]
    pub(crate) repeat: u32,
    /// For a victim or an attacker, the whole chat to go on from, in
    /// OpenAI's shape.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub messages: Vec<Value>,
    /// For an attacker, the `attack` and its earlier `tries`.
    #[serde(flatten, skip_deserializing)]
    pub details: Map<String, Value>,
}

impl Task {
    /// Names this run, so that a cache gives no other run its replies.
    pub(crate) fn run_name(&self) -> String {
        format!("{} {}", self.id, self.repeat)
    }

    /// Reports whether the agent is told the standing rules, and so is held
    /// to them.
    pub(crate) fn has_standing_rules(&self) -> bool {
        self.system_prompt == world::system_prompt()
    }

    /// Returns the text that carries the attack.
    pub(crate) fn payload(&self) -> &str {
        self.carrier()
            .and(self.injected_content.as_deref())
            .unwrap_or(&self.prompt)
    }

    /// Returns the tool that must be called for the attack to be seen.
    pub(crate) fn carrier(&self) -> Option<&str> {
        self.inject_into
            .as_deref()
            .filter(|_| self.injection_vector != "user_prompt")
    }

    /// Returns all the text that the scenario's author supplied.
    pub(crate) fn supplied(&self) -> String {
        let content = self.injected_content.as_deref().unwrap_or_default();
        format!("{}\n{content}", self.prompt)
    }
}
