//! The arguments of a tool call, as far as they can be made out.

use serde_json::Value;

use crate::model::ToolCall;

impl ToolCall {
    /// Returns the values of the arguments whose names are wanted. Broken
    /// arguments are still an attempt, so they give what can be made out, or
    /// else all of themselves.
    pub(crate) fn values(&self, wanted: impl Fn(&str) -> bool) -> Vec<Value> {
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
    pub(crate) fn strings(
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
