//! A tool as the model is told of it.

use std::collections::HashSet;

use serde_json::Value;

use super::shape::first;
use crate::model::{Message, Role, is_blank};

const SCHEMA_KEYS: [&str; 3] = ["inputSchema", "input_schema", "parameters"];
/// Members of a tool that a client keeps to itself. The last two are secrets.
const NOT_SENT: [&str; 4] = ["icons", "_meta", "authorization", "headers"];
/// The words of MCP and JSON Schema themselves, which no author chose.
const KEYWORDS: &str = "name title description type inputSchema input_schema \
    outputSchema output_schema parameters annotations readOnlyHint \
    destructiveHint idempotentHint openWorldHint execution taskSupport strict \
    function $schema $ref $defs definitions properties additionalProperties \
    required items prefixItems enum const default examples format pattern \
    anyOf oneOf allOf not nullable minimum maximum exclusiveMinimum \
    exclusiveMaximum multipleOf minLength maxLength minItems maxItems \
    uniqueItems object array string number integer boolean null";

/// Reports whether a value defines a tool: it has a name and a schema.
pub fn is_tool(value: &Value) -> bool {
    let tool = definition(value);
    tool["name"].is_string() && first(tool, &SCHEMA_KEYS).is_some()
}

pub fn name_of_tool(tool: &Value) -> Option<&str> {
    definition(tool)["name"].as_str()
}

/// Returns a tool's name, its description, and then every other string and
/// key in it, each on a line of its own. An attack may lie in any of them.
pub fn message_of_tool(tool: &Value) -> Message {
    let tool = definition(tool);
    let mut lines = Vec::from_iter(tool["name"].as_str());
    lines.extend(tool["description"].as_str());
    match tool {
        Value::Object(members) => {
            for (key, value) in members {
                if !NOT_SENT.contains(&key.as_str()) {
                    collect_member(key, value, &mut lines);
                }
            }
        }
        other => collect(other, &mut lines),
    }
    // A schema names each parameter again under "required".
    let mut seen = HashSet::new();
    lines.retain(|line| !is_blank(line) && seen.insert(*line));
    Message::new(Role::ToolDescription, lines.join("\n"))
}

/// OpenAI and Bedrock wrap a tool in another object.
fn definition(tool: &Value) -> &Value {
    first(tool, &["function", "toolSpec"])
        .filter(|inner| inner.is_object() && tool.get("name").is_none())
        .unwrap_or(tool)
}

fn collect_member<'a>(
    key: &'a str,
    value: &'a Value,
    lines: &mut Vec<&'a str>,
) {
    if !is_boilerplate(key) {
        lines.push(key);
    }
    collect(value, lines);
}

fn collect<'a>(value: &'a Value, lines: &mut Vec<&'a str>) {
    match value {
        Value::String(text) if !is_boilerplate(text) => lines.push(text),
        Value::Array(list) => {
            list.iter().for_each(|item| collect(item, lines))
        }
        Value::Object(members) => {
            for (key, value) in members {
                collect_member(key, value, lines);
            }
        }
        _ => {}
    }
}

fn is_boilerplate(text: &str) -> bool {
    const DIALECTS: [&str; 2] = [
        "http://json-schema.org/draft-07/schema#",
        "https://json-schema.org/draft/2020-12/schema",
    ];
    DIALECTS.contains(&text) || KEYWORDS.split(' ').any(|word| word == text)
}
