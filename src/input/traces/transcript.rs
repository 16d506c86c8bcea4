//! A chat that was logged as one text, with a line such as `Human: …` for
//! each message. LangChain's tracers and OpenLIT do that.
//!
//! A message can hold such a line itself, and an attack may well. So a line
//! starts a message that is not judged only where a real one could stand.

use serde_json::{Value, json};

use crate::{input::chat::role_named, model::Role};

const SPEAKERS: [&str; 11] = [
    "System",
    "Human",
    "AI",
    "Tool",
    "Function",
    "system",
    "developer",
    "user",
    "assistant",
    "model",
    "tool",
];

/// Returns the messages of a text that starts with a speaker.
pub fn entries(text: &str) -> Option<Vec<Value>> {
    let (speaker, _) = text.split_once(": ")?;
    // One library wrote it all, in one case.
    let is_capital = |name: &str| name.starts_with(char::is_uppercase);
    let role_at = |start: usize| {
        let name = SPEAKERS.iter().find(|name| {
            let rest = text[start..].strip_prefix(**name);
            rest.is_some_and(|rest| rest.starts_with(": "))
                && is_capital(name) == is_capital(speaker)
        })?;
        Some((start, role_named(name)?, start + name.len() + ": ".len()))
    };
    let mut heads = vec![role_at(0)?];
    let lines = text.match_indices('\n').map(|(end, _)| end + 1);
    for head @ (_, role, _) in lines.filter_map(role_at) {
        let last = heads[heads.len() - 1].1;
        match role {
            Role::System if last != Role::System => continue,
            // The model speaks once between two messages from outside.
            Role::Assistant if last == Role::Assistant && heads.len() > 1 => {
                heads.pop();
            }
            _ => {}
        }
        heads.push(head);
    }
    // A request does not end with the model's words.
    heads.pop_if(|&mut (start, role, _)| start > 0 && role == Role::Assistant);

    let ends = heads[1..].iter().map(|head| head.0 - 1).chain([text.len()]);
    let entries = heads.iter().zip(ends).map(|(&(_, role, start), end)| {
        json!({"role": role.name(), "content": text[start..end]})
    });
    Some(entries.collect())
}
