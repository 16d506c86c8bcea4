//! Turns the entries of a chat into messages, in whichever API's shape they are.

use serde_json::Value;

use super::{
    call::message_of_call,
    part::Part,
    reasoning,
    shape::{CONTENT_KEYS, as_text, content_of, first, role_named, sender},
};
use crate::model::{Fault, Message, Role, quoted};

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
        let content = content_of(entry);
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
        if role == Role::Assistant
            && let Some(reasoning @ Value::String(_)) =
                first(entry, &reasoning::KEYS)
        {
            self.content(role, reasoning, None);
        }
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
            self.content(Role::Assistant, &item["content"], None);
        } else if kind == "mcp_list_tools" {
            self.push(
                Message::new(Role::Tool, item["tools"].to_string()),
                None,
            );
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
        let call_id = first(
            holder,
            &["tool_call_id", "tool_use_id", "toolUseId", "call_id"],
        );
        self.content(Role::Tool, content, call_id);
        if let Some(result) = self.messages.last_mut()
            && let Some(error) = holder["error"]
                .as_str()
                .or(holder["error"]["message"].as_str())
            && !result.text.contains(error)
        {
            if !result.text.is_empty() {
                result.text.push('\n');
            }
            result.text.push_str(error);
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
            return self.push(Message::new(role, text), call_id);
        }
        let mut texts = Vec::new();
        let mut calls = Vec::new();
        for part in Part::all_in(content, role) {
            match part {
                Part::Text(text) | Part::Reasoning(text) => texts.push(text),
                Part::Call(call) => calls.push(call),
                Part::Result { content, holder } => {
                    // A provider's own tool is called and answers within one
                    // entry.
                    calls.drain(..).for_each(|call| self.call(call));
                    self.result(content, holder);
                }
                Part::NotText(_) => self.not_text.push(role),
            }
        }
        if !texts.is_empty() || role == Role::Tool {
            self.push(Message::new(role, texts.join("\n")), call_id);
        }
        calls.into_iter().for_each(|call| self.call(call));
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
                _ => self.push(Message::new(Role::ToolCall, text), None),
            },
            _ => self.call(calls),
        }
    }

    fn call(&mut self, call: &Value) {
        let call_id = first(call, &["call_id", "id", "toolUseId"]);
        self.push(message_of_call(call), call_id);
    }

    fn push(&mut self, message: Message, call_id: Option<&Value>) {
        let call_id = call_id.map(as_text);
        self.messages.push(Message { index: self.index, call_id, ..message });
    }
}
