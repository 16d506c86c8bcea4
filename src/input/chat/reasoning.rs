//! Tells a model's reasoning from what it says, wherever the server put it.

use serde_json::Value;

/// The keys of a message that hold reasoning. Some servers fill both alike.
pub const KEYS: [&str; 2] = ["reasoning_content", "reasoning"];
const PART_TYPES: [&str; 4] =
    ["thinking", "reasoning", "redacted_thinking", "reasoning_text"];
/// Some templates open this tag themselves, so the model only closes it.
pub const USUAL_TAGS: (&str, &str) = ("<think>", "</think>");
const TAGS: [(&str, &str); 5] = [
    USUAL_TAGS,
    ("<thinking>", "</thinking>"),
    ("<seed:think>", "</seed:think>"),
    ("[THINK]", "[/THINK]"),
    ("<|channel|>analysis<|message|>", "<|end|>"),
];

pub fn is_part(part: &Value) -> bool {
    PART_TYPES.iter().any(|name| part["type"] == *name)
        || part["part_kind"] == "thinking"
        || part["reasoningContent"].is_object()
        || part["thought"] == true
}

/// If a text opens with a tag for reasoning, returns what follows that, and
/// the tag that closes it.
pub fn opened(text: &str) -> Option<(&str, &'static str)> {
    let start = text.trim_start().trim_start_matches("<|start|>assistant");
    TAGS.into_iter()
        .find_map(|(open, close)| Some((start.strip_prefix(open)?, close)))
}

/// Returns the reasoning that a text starts with, and the rest. Tags further
/// on are the model's words, and an attacker may have asked for them.
pub fn split(text: &str) -> (&str, &str) {
    let (open, close) = USUAL_TAGS;
    let halves = match opened(text) {
        Some((rest, close)) => rest.split_once(close).or(Some((rest, ""))),
        None => {
            text.split_once(close).filter(|(start, _)| !start.contains(open))
        }
    };
    halves
        .map_or(("", text), |(start, rest)| (start.trim(), rest.trim_start()))
}
