//! Turns the entries of a chat into messages, in whichever API's shape they are.

use serde_json::Value;

use super::shape::{first, role_named, sender};
use crate::model::{Fault, Message, Role, quoted};

/// Where an entry keeps its text.
const CONTENT_KEYS: [&str; 3] = ["content", "value", "text"];
/// Where a part of one does.
const PART_KEYS: [&str; 5] =
    ["text", "content", "refusal", "thinking", "reasoning"];

/// The messages of the entries so far.
#[derive(Default)]
pub struct Entries {
    pub messages: Vec<Message>,
    /// The role of each part that is an image, a sound, a file or a cipher.
    pub not_text: Vec<Role>,
    /// The index of the next entry.
    index: usize,
}

impl Entries {
    pub fn with_room(entries: usize) -> Entries {
        Entries { messages: Vec::with_capacity(entries), ..Entries::default() }
    }

    /// Adds an entry that is only a text, or a list of parts.
    pub fn add_content(&mut self, role: Role, content: &Value) {
        self.content(role, content, None);
        self.index += 1;
    }

    pub fn add(&mut self, entry: &Value) -> Result<(), Fault> {
        let added = match sender(entry) {
            _ if !entry.is_object() => Err(Fault::new(
                "it is not an object",
                "give it a \"role\" and a \"content\"",
            )),
            Some(name) => self.message(name, entry),
            None => self.item(entry),
        };
        let index = self.index;
        self.index += 1;
        added.map_err(|fault| fault.of(format_args!("message {index}")))
    }

    fn message(&mut self, name: &Value, entry: &Value) -> Result<(), Fault> {
        let Some(role) = name.as_str().and_then(role_named) else {
            return Err(Fault::new(
                format_args!("unknown role {}", quoted(&as_text(name))),
                "use system, user, assistant, tool_call or tool",
            ));
        };
        let calls = first(entry, &["tool_calls", "function_call"]);
        let content = first(entry, &CONTENT_KEYS);
        if calls.is_none()
            && content.is_none()
            && CONTENT_KEYS.iter().all(|key| entry.get(key).is_none())
        {
            return Err(Fault::new(
                "it has no \"content\"",
                "put its text there",
            ));
        }
        let content =
            content.or_else(|| entry.get("refusal")).unwrap_or(&Value::Null);
        match role {
            Role::ToolCall if calls.is_none() => self.calls(content),
            Role::Tool => self.result(content, entry),
            _ => self.content(role, content, None),
        }
        if let Some(calls) = calls {
            self.calls(calls);
        }
        Ok(())
    }

    /// Adds an item of the Responses API, which has a type and no role.
    fn item(&mut self, item: &Value) -> Result<(), Fault> {
        let Some(kind) = item["type"].as_str() else {
            return Err(Fault::new(
                "it has no \"role\"",
                "say who it is from",
            ));
        };
        let output = first(item, &["output", "results", "outputs", "result"]);
        if kind.ends_with("_call_output") {
            self.result(output.unwrap_or(&Value::Null), item);
        } else if kind == "image_generation_call" {
            self.not_text.push(Role::Assistant);
        } else if kind.ends_with("_call") || kind == "mcp_approval_request" {
            self.call(item);
            // A tool that the provider runs has its result in the same item.
            if let Some(output) = output {
                self.result(output, item);
            }
        } else if kind == "reasoning" {
            self.content(Role::Assistant, &item["summary"], None);
        } else if kind == "mcp_list_tools" {
            self.push(Role::Tool, item["tools"].to_string(), None);
        } else if matches!(kind, "item_reference" | "compaction") {
            self.not_text.push(Role::User);
        } else if kind != "mcp_approval_response" {
            return Err(Fault::new(
                format_args!(
                    "it has no \"role\", and the unknown type {}",
                    quoted(kind)
                ),
                "say who it is from",
            ));
        }
        Ok(())
    }

    /// Adds a tool's result. If the tool failed, the model was shown the error.
    fn result(&mut self, content: &Value, holder: &Value) {
        let call_id =
            first(holder, &["tool_call_id", "tool_use_id", "call_id"]);
        self.content(Role::Tool, content, call_id);
        if let Some(result) = self.messages.last_mut()
            && result.text.is_empty()
            && let Some(error) = holder["error"]
                .as_str()
                .or(holder["error"]["message"].as_str())
        {
            error.clone_into(&mut result.text);
        }
    }

    /// Adds the text of some content as one message, between the results and
    /// the calls that it holds.
    fn content(
        &mut self,
        role: Role,
        content: &Value,
        call_id: Option<&Value>,
    ) {
        if let Value::String(text) = content {
            return self.push(role, text.clone(), call_id);
        }
        let mut texts = Vec::new();
        let mut calls = Vec::new();
        for part in content
            .as_array()
            .map_or(std::slice::from_ref(content), Vec::as_slice)
        {
            let kind = part["type"].as_str().unwrap_or_default();
            if kind.ends_with("tool_result") {
                // A provider's own tool is called and answers within one entry.
                for call in calls.drain(..) {
                    self.call(call);
                }
                self.result(&part["content"], part);
            } else if kind.ends_with("tool_use") {
                calls.push(part);
            } else {
                self.part(role, part, &mut texts);
            }
        }
        if !texts.is_empty() || role == Role::Tool {
            self.push(role, texts.join("\n"), call_id);
        }
        for call in calls {
            self.call(call);
        }
    }

    fn part(&mut self, role: Role, part: &Value, texts: &mut Vec<String>) {
        let kind = part["type"].as_str().unwrap_or_default();
        let is_media = [
            "image",
            "audio",
            "video",
            "file",
            "document",
            "screenshot",
            "redacted",
        ]
        .iter()
        .any(|word| kind.contains(word));
        let source = &part["source"];
        match part {
            Value::Null => {}
            Value::Array(parts) => {
                parts.iter().for_each(|part| self.part(role, part, texts))
            }
            Value::Object(_)
                if kind == "document"
                    && matches!(
                        source["type"].as_str(),
                        Some("text" | "content")
                    ) =>
            {
                self.part(
                    role,
                    first(source, &["data", "content"])
                        .unwrap_or(&Value::Null),
                    texts,
                );
            }
            Value::Object(_)
                if is_media
                    || part["redacted"] == true
                    || !part["encrypted_content"].is_null() =>
            {
                self.not_text.push(role)
            }
            Value::Object(_) => match first(part, &PART_KEYS) {
                // A tool's own JSON may have any keys, and the model reads them all.
                _ if role == Role::Tool && !is_text_part(kind) => {
                    texts.push(part.to_string())
                }
                Some(inner) => self.part(role, inner, texts),
                None => self.not_text.push(role),
            },
            _ => texts.push(as_text(part)),
        }
    }

    /// Adds one call or a list of them, which ShareGPT writes as a string of JSON.
    fn calls(&mut self, calls: &Value) {
        match calls {
            Value::Null => {}
            Value::Array(list) => list.iter().for_each(|call| self.call(call)),
            Value::String(text) => match serde_json::from_str(text) {
                Ok(parsed @ (Value::Array(_) | Value::Object(_))) => {
                    self.calls(&parsed)
                }
                _ => self.push(Role::ToolCall, text.clone(), None),
            },
            _ => self.call(calls),
        }
    }

    fn call(&mut self, call: &Value) {
        let inner = first(call, &["function", "custom"])
            .filter(|inner| inner.is_object())
            .unwrap_or(call);
        let name = first(inner, &["name", "function", "type"]).map(as_text);
        let arguments = first(
            inner,
            &[
                "arguments",
                "args",
                "input",
                "action",
                "queries",
                "code",
                "parameters",
            ],
        );
        let text = match (name, arguments) {
            (Some(name), Some(arguments)) => {
                format!("{name} {}", as_text(arguments))
            }
            (Some(name), None) => format!("{name} {{}}"),
            (None, _) => as_text(call),
        };
        self.push(Role::ToolCall, text, first(call, &["call_id", "id"]));
    }

    fn push(&mut self, role: Role, text: String, call_id: Option<&Value>) {
        self.messages.push(Message {
            role,
            text,
            index: self.index,
            call_id: call_id.map(as_text),
        });
    }
}

fn is_text_part(kind: &str) -> bool {
    matches!(
        kind,
        "text"
            | "input_text"
            | "output_text"
            | "search_result"
            | "web_fetch_result"
    )
}

fn as_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}
