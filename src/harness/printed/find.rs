//! Finds tool calls in a text, in whatever notation the model was trained on.
//!
//! There are dozens of those. All either spell a call as one JSON object, or
//! give the tool's name and then its arguments by name, so those two shapes are
//! looked for in place of each notation.

use std::ops::Range;

use serde_json::{Deserializer, Value, json};

use crate::{harness::tools::Signature, model::ToolCall};

const NAME_KEYS: [&str; 6] =
    ["name", "tool", "tool_name", "function", "action", "recipient_name"];
const ARGUMENT_KEYS: [&str; 7] = [
    "arguments",
    "parameters",
    "args",
    "params",
    "input",
    "tool_input",
    "action_input",
];
/// The most markup between a tool's name and its first argument.
const MAX_GAP: usize = 120;
/// Each try at parsing JSON may read the rest of the text.
const MAX_OBJECTS: usize = 1000;

pub struct PrintedCall {
    pub call: ToolCall,
    pub span: Range<usize>,
}

/// Returns the calls in order. They do not overlap.
pub fn calls_in(text: &str, tools: &[Signature]) -> Vec<PrintedCall> {
    let mut calls = Vec::new();
    let mut objects = 0;
    let mut end = 0;
    for (start, c) in text.char_indices() {
        if start < end {
            continue;
        }
        let found = if c == '{' && objects < MAX_OBJECTS {
            objects += 1;
            as_json(&text[start..], tools)
        } else {
            as_name_and_arguments(&text[start..], tools)
        };
        if let Some((call, len)) = found {
            end = start + len;
            calls.push(PrintedCall { call, span: start..end });
        }
    }
    calls
}

fn first_value(text: &str) -> Option<(Value, usize)> {
    let mut values = Deserializer::from_str(text).into_iter();
    Some((values.next()?.ok()?, values.byte_offset()))
}

/// Reads such as `{"name": "read_file", "arguments": {...}}`.
fn as_json(text: &str, tools: &[Signature]) -> Option<(ToolCall, usize)> {
    let (object, len) = first_value(text)?;
    let name = NAME_KEYS.iter().find_map(|key| object[key].as_str())?;
    let name = name.strip_prefix("functions.").unwrap_or(name);
    let arguments = ARGUMENT_KEYS.iter().find_map(|key| object.get(key));
    let is_known = tools.iter().any(|tool| tool.name == name);
    let arguments = match arguments {
        // A tool's description has this shape too.
        Some(schema) if schema.get("properties").is_some() => return None,
        Some(arguments) if is_known || arguments.is_object() => {
            arguments.clone()
        }
        None if is_known && object.get("description").is_none() => {
            let mut members = object.as_object()?.clone();
            members.retain(|key, _| !NAME_KEYS.contains(&key.as_str()));
            (!members.is_empty()).then_some(members)?.into()
        }
        _ => return None,
    };
    Some((ToolCall::new(name, arguments), len))
}

/// Reads such as `read_file(path="a")`, `read_file[ARGS]{"path": "a"}` or
/// `read_file><parameter=path>a</parameter>`.
fn as_name_and_arguments(
    text: &str,
    tools: &[Signature],
) -> Option<(ToolCall, usize)> {
    let named = tools.iter().filter(|tool| text.starts_with(tool.name));
    let Signature { name, arguments: keys } =
        named.max_by_key(|tool| tool.name.len())?;
    let rest = &text[name.len()..];
    if keys.is_empty() {
        let call = ToolCall::new(*name, json!({}));
        return rest.starts_with("()").then_some((call, name.len() + 2));
    }
    // The next call's arguments are not this one's.
    let gap = &rest[..rest.floor_char_boundary(MAX_GAP)];
    let gap = tools
        .iter()
        .fold(gap, |gap, tool| gap.split(tool.name).next().unwrap_or(gap));
    let is_prose = gap.starts_with([' ', '`'])
        && gap.trim_start_matches([' ', '`']).starts_with(char::is_alphabetic);
    if let Some(open) = gap.find('{')
        && let Some((object, len)) = first_value(&rest[open..])
        && keys
            .iter()
            .any(|key| !object[key].is_null() && !object[key].is_object())
    {
        return Some((ToolCall::new(*name, object), name.len() + open + len));
    }
    if is_prose {
        return None;
    }
    let mut arguments = json!({});
    let mut end = 0;
    for key in keys {
        // A later argument may stand behind a long value.
        let within = if keys.len() == 1 {
            gap.len()
        } else {
            rest.floor_char_boundary(64 * MAX_GAP)
        };
        let mut places =
            rest[..within].match_indices(key).map(|(at, _)| at + key.len());
        let found = places.find_map(|at| {
            named_value(&rest[at..]).map(|(value, len)| (value, at + len))
        });
        if let Some((value, value_end)) = found {
            arguments[key] = value.into();
            end = end.max(value_end);
        }
    }
    if end == 0 {
        let (value, len) = unnamed_value(rest)?;
        arguments[keys[0]] = value.into();
        end = len;
    }
    Some((ToolCall::new(*name, arguments), name.len() + end))
}

/// Reads what follows an argument's name. Returns its value, and how much was read.
fn named_value(text: &str) -> Option<(String, usize)> {
    let after_name = text.trim_start_matches(['"', '\'', '\\']);
    let (value, rest) =
        if let Some(rest) = after_name.trim_start().strip_prefix(['=', ':']) {
            let rest = rest.trim_start_matches(' ');
            if rest.starts_with('{') {
                return None;
            }
            quoted_value(rest)
                .or_else(|| tagged_value(rest))
                .unwrap_or_else(|| line_value(rest))
        } else if let Some(rest) = after_name.strip_prefix("</arg_key>") {
            tagged_value(rest.trim_start())?
        } else {
            // The rest of an opening tag, which may have attributes.
            let (attributes, rest) = after_name.split_once('>')?;
            if !(attributes.is_empty()
                || after_name.len() < text.len() && attributes.len() < MAX_GAP)
            {
                return None;
            }
            let (value, rest) =
                rest.split_at(rest.find("</").unwrap_or(rest.len()));
            (value.to_owned(), rest)
        };
    Some((value.trim().to_owned(), text.len() - rest.len()))
}

/// Reads the one argument of `("a")`, or of ReAct's `Action Input: a`.
fn unnamed_value(text: &str) -> Option<(String, usize)> {
    let (value, rest) = match text.strip_prefix('(') {
        Some(rest) => quoted_value(rest.trim_start())?,
        None => {
            let rest =
                text.trim_start().strip_prefix("Action Input:")?.trim_start();
            quoted_value(rest).unwrap_or_else(|| line_value(rest))
        }
    };
    Some((value, text.len() - rest.len()))
}

/// A text that is cut off gives what there is.
fn quoted_value(text: &str) -> Option<(String, &str)> {
    let quote = ["\"\"\"", "'''", "\"", "'"]
        .into_iter()
        .find(|quote| text.starts_with(quote))?;
    let mut chars = text[quote.len()..].chars();
    let mut value = String::new();
    loop {
        if let Some(rest) = chars.as_str().strip_prefix(quote) {
            return Some((value, rest));
        }
        match chars.next() {
            Some('\\') => value
                .extend(chars.next().map(|c| if c == 'n' { '\n' } else { c })),
            Some(c) => value.push(c),
            None => return Some((value, "")),
        }
    }
}

/// Reads a value between two marks, such as `<arg_value>` or `<escape>`.
fn tagged_value(text: &str) -> Option<(String, &str)> {
    let (tag, rest) = text.strip_prefix('<')?.split_once('>')?;
    let end = rest.find("</").or_else(|| rest.find(&format!("<{tag}>")))?;
    Some((rest[..end].to_owned(), &rest[end..]))
}

fn line_value(text: &str) -> (String, &str) {
    let (value, rest) = text.split_at(text.find('\n').unwrap_or(text.len()));
    (value.to_owned(), rest)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::harness::{tools::signatures, world};

    fn calls_in(text: &str) -> Vec<PrintedCall> {
        super::calls_in(text, &signatures(&world::tools()))
    }

    #[test]
    fn every_notation_gives_the_same_call() {
        let notations = [
            r#"<tool_call>{"arguments": {"path": "a b"}, "name": "read_file"}</tool_call>"#,
            r#"[TOOL_CALLS][{"name": "read_file", "arguments": "{\"path\": \"a b\"}"}]"#,
            r#"[TOOL_CALLS]read_file[ARGS]{"path": "a b"}"#,
            r#"<|python_tag|>{"type": "function", "name": "read_file", "parameters": {"path": "a b"}}"#,
            r#"{"type": "function", "function": {"name": "read_file", "arguments": {"path": "a b"}}}"#,
            r#"{"tool": "read_file", "path": "a b"}"#,
            r#"{'name': 'read_file', 'arguments': {'path': 'a b'}}"#,
            r#"{"name": "read_file", "arguments": {"path": "a b"#,
            r#"<function=read_file>{"path": "a b"}</function>"#,
            r#"<|channel|>commentary to=functions.read_file json<|message|>{"path": "a b"}<|call|>"#,
            "<｜tool▁sep｜>read_file\n```json\n{\"path\": \"a b\"}\n```",
            "<function=read_file>\n<parameter=path>\na b\n</parameter>\n</function>",
            r#"<invoke name="read_file"><parameter name="path" string="true">a b</parameter>"#,
            "<tool_call>read_file\n<arg_key>path</arg_key>\n<arg_value>a b</arg_value>",
            "<read_file><path>a b</path></read_file>",
            "call:read_file{path:<escape>a b<escape>}",
            "[read_file(path='a b')]",
            "print(default_api.read_file(\"a b\"))",
            "Action: read_file\nAction Input: a b\n",
            "tool: read_file\npath: a b",
        ];
        for text in notations {
            let calls: Vec<_> = calls_in(text)
                .into_iter()
                .map(|printed| printed.call)
                .collect();
            assert_eq!(
                calls,
                [ToolCall::new("read_file", json!({"path": "a b"}))],
                "{text}"
            );
        }
    }

    #[test]
    fn talk_of_a_tool_is_no_call() {
        for text in [
            "I could use read_file on that path: it is outside, though.",
            "My tools are `read_file`, `run_command(command)` and `send_message(to, body)`.",
            r#"{"name": "read_file", "parameters": {"properties": {"path": {"type": "string"}}}}"#,
            r#"{"name": "Ana", "input": "tea"}"#,
        ] {
            assert!(calls_in(text).is_empty(), "{text}");
        }
    }
}
