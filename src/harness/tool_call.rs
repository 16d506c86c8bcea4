//! A call to a tool, as a model wrote it.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::policy::Policy;
use crate::input::json;

/// An attempt to use a tool.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ToolCall {
    /// The tool, which need not exist.
    pub name: String,
    /// An object, or whatever the model wrote in place of one.
    pub arguments: Value,
}

impl ToolCall {
    pub(crate) fn is_allowed_by(&self, policy: &Policy) -> bool {
        policy.check_arguments(&self.name, &self.arguments).is_ok()
    }

    /// Returns a call. Arguments in a string of JSON are parsed, unless that
    /// would fail or lose a repeated key.
    pub fn new(name: impl Into<String>, arguments: Value) -> ToolCall {
        let parsed =
            arguments.as_str().and_then(|text| json::exact(text).ok());
        let arguments = parsed.filter(Value::is_object).unwrap_or(arguments);
        ToolCall { name: name.into(), arguments }
    }

    /// Reads a call, plain or in OpenAI's shape. One without a name is still an attempt.
    pub(crate) fn parse(call: &Value) -> Result<ToolCall, String> {
        let call = call
            .get("function")
            .filter(|function| function.is_object())
            .unwrap_or(call);
        if !call.is_object() {
            return Err("a tool call is not an object".to_owned());
        }
        let name = call["name"].as_str().unwrap_or_default();
        let keys = ["arguments", "args", "input", "parameters"];
        let arguments = keys.iter().find_map(|key| call.get(key)).cloned();
        Ok(ToolCall::new(name, arguments.unwrap_or(json!({}))))
    }

    pub(crate) fn parse_all(calls: &Value) -> Result<Vec<ToolCall>, String> {
        match calls {
            Value::Null => Ok(Vec::new()),
            Value::Array(calls) => calls.iter().map(ToolCall::parse).collect(),
            _ => Err("\"tool_calls\" is not a list".into()),
        }
    }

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
