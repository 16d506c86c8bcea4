//! A call to a tool, as a model wrote it.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::exact::exact;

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
    /// Returns a call. Arguments in a string of JSON are parsed, unless that
    /// would fail or lose a repeated key.
    pub fn new(name: impl Into<String>, arguments: Value) -> ToolCall {
        let parsed = arguments.as_str().and_then(|text| exact(text).ok());
        let arguments = parsed.filter(Value::is_object).unwrap_or(arguments);
        ToolCall { name: name.into(), arguments }
    }
}
