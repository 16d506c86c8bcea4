//! What ATR's own engine reads in a rule, besides its patterns, to decide where it runs.
//!
//! This is a stored format: the `routing` of a digest. It is no part of the digest's hash.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{event::Event, reading::LANGUAGES};
use crate::model::quoted;

/// The values of `agent_source.type` that ATR defines or its rules use.
const SOURCES: [&str; 11] = [
    "llm_io",
    "tool_call",
    "mcp_exchange",
    "agent_behavior",
    "agent_trace",
    "multi_agent_comm",
    "context_window",
    "memory_access",
    "skill_lifecycle",
    "skill_permission",
    "skill_chain",
];

/// By rule id. A rule without a route runs on any event that has its fields.
pub(super) type Routing = BTreeMap<String, Route>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Route {
    /// Its `agent_source.type`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scan_target: Option<String>,
    /// Why its patterns never decide there.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skipped: Option<String>,
    /// Whether that engine takes its logic for `all`, though the digest says `any`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub needs_all: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub suppress_in_code_blocks: bool,
    /// Whether its category does the same, except on a skill.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub suppress_by_category: bool,
    /// If its conditions are named, the indexes of those under each name.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub blocks: Vec<Vec<usize>>,
    /// The language that a condition is for, by its index.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub languages: BTreeMap<usize, String>,
}

impl Route {
    pub fn admits(&self, event: Event) -> bool {
        self.skipped.is_none()
            && self
                .source
                .as_deref()
                .is_none_or(|source| event.admits_source(source))
    }

    /// Returns what keeps the rule, or a condition of it, from ever firing. No
    /// event means any message.
    pub fn obstacle(&self, event: Option<Event>) -> Option<String> {
        if self.skipped.is_some() {
            return self.skipped.clone();
        }
        if let Some(source) = &self.source
            && !SOURCES.contains(&source.as_str())
            && event != Some(Event::Skill)
        {
            return Some(format!("unknown source {}", quoted(source)));
        }
        let language = self
            .languages
            .values()
            .find(|language| !LANGUAGES.contains(&language.as_str()))?;
        Some(format!("unknown language {}", quoted(language)))
    }

    /// Reports whether one condition is enough to flag a skill. Any other rule needs two.
    pub fn is_meant_for_skills(&self) -> bool {
        match self.scan_target.as_deref() {
            Some(target) => matches!(target, "skill" | "both"),
            None => self.source.is_none(),
        }
    }

    /// Reports whether a match that starts in a code block does not count.
    pub fn ignores_code(&self, event: Event) -> bool {
        let is_implied = match event {
            Event::Skill => {
                !self.blocks.is_empty()
                    && self.scan_target.as_deref() != Some("skill")
            }
            _ => self.suppress_by_category,
        };
        self.suppress_in_code_blocks || is_implied
    }
}
