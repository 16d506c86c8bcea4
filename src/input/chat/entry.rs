//! Turns the entries of a chat into messages, in whichever API's shape they are.

use serde_json::{Value, json};

use super::{
    call::{id_of_call, message_of_call},
    description::{is_tool, message_of_tool},
    langchain,
    part::{Part, error_in},
    reasoning,
    shape::{
        CONTENT_KEYS, as_text, content_of, first, role_named, role_of, sender,
    },
};
use crate::model::{Fault, Message, Role, quoted};

/// Where an entry lists its calls. Each list is read.
const CALL_KEYS: [&str; 4] =
    ["tool_calls", "toolCalls", "function_call", "invalid_tool_calls"];
/// Where an entry has files, or results, beside its content.
const FILE_KEYS: [&str; 3] =
    ["attachments", "experimental_attachments", "documents"];
const RESULT_KEYS: [&str; 3] = ["tool_results", "toolResults", "tool_outputs"];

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
        // LangChain takes a role and a text as a pair, and logs a batch of
        // chats as a list of lists.
        match entry.as_array().map(Vec::as_slice) {
            Some([Value::String(name), content]) => {
                if let Some(role) = role_named(name) {
                    self.add_content(role, content);
                    return Ok(());
                }
            }
            Some(batch @ [Value::Object(_), ..]) => {
                return batch.iter().try_for_each(|entry| self.add(entry));
            }
            _ => {}
        }
        let added = self.entry(entry);
        let index = self.index;
        self.index += 1;
        added.map_err(|fault| fault.of(format_args!("message {index}")))
    }

    fn entry(&mut self, entry: &Value) -> Result<(), Fault> {
        if !entry.is_object() {
            return Err(Fault::new(
                "it is not an object",
                "give it a \"role\" and a \"content\"",
            ));
        }
        match (role_of(entry), sender(entry)) {
            (Some(role), _) => self.message(role, langchain::fields(entry)),
            (None, Some(name)) => Err(Fault::new(
                format_args!("unknown role {}", quoted(&as_text(name))),
                "use system, user, assistant, tool_call, tool or \
                 tool_description",
            )),
            // Claude's agent SDK and Google's log each message inside an event.
            (None, None) => match first(entry, &["message", "content"]) {
                Some(message) if role_of(message).is_some() => {
                    self.entry(message)
                }
                _ => self.item(entry),
            },
        }
    }

    fn message(&mut self, role: Role, entry: &Value) -> Result<(), Fault> {
        let start = self.messages.len();
        // LangChain keeps there what it has no field of its own for.
        let places = [entry, &entry["additional_kwargs"]];
        let calls = places.map(|place| CALL_KEYS.map(|key| &place[key]));
        let calls = calls.as_flattened();
        let has_calls = calls.iter().any(|calls| !calls.is_null());
        if !has_calls
            && first(entry, &RESULT_KEYS).is_none()
            && CONTENT_KEYS.iter().all(|key| entry.get(key).is_none())
        {
            return self.without_content(role, entry);
        }
        let content = content_of(entry)
            .or_else(|| entry.get("refusal"))
            .unwrap_or(&Value::Null);
        // The AI SDK repeats the words of its parts as the content.
        let parts = &entry["parts"];
        let has_parts = parts.get(0).is_some();
        let is_repeated = has_parts && is_among_parts(content, parts, role);
        let content = if is_repeated { parts } else { content };

        if role == Role::Assistant
            && !is_repeated
            && let Some(reasoning @ Value::String(_)) =
                places.iter().find_map(|place| first(place, &reasoning::KEYS))
        {
            self.content(role, reasoning, None);
        }
        match role {
            Role::ToolCall if !has_calls => self.calls(content),
            // Langfuse lists the tools on offer as if they were results.
            Role::Tool if is_tool(content) && id_of_call(entry).is_none() => {
                self.push(message_of_tool(content), None);
            }
            Role::ToolDescription if content.is_object() => {
                self.push(message_of_tool(content), None);
            }
            Role::Tool => {
                // An MCP server may give its result in this form alone.
                let structured = first(entry, &["structuredContent"]);
                let is_empty = content.is_null()
                    || *content == ""
                    || *content == json!([]);
                let content =
                    structured.filter(|_| is_empty).unwrap_or(content);
                self.result(content, entry, id_of_call(entry));
            }
            _ => self.content(role, content, None),
        }
        if has_parts && !std::ptr::eq(content, parts) {
            self.content(role, parts, None);
        } else if !has_parts && entry["toolInvocations"].is_array() {
            self.content(role, &entry["toolInvocations"], None);
        }
        for calls in calls {
            let listed = self.messages.len();
            self.calls(calls);
            self.drop_repeated_calls(start, listed);
        }
        for place in places {
            self.files_and_results(role, place);
        }
        Ok(())
    }

    fn files_and_results(&mut self, role: Role, holder: &Value) {
        let listed = |keys: [&'static str; 3]| {
            keys.into_iter().filter_map(|key| holder[key].as_array()).flatten()
        };
        for file in listed(FILE_KEYS) {
            self.content(role, &json!({"type": "file", "file": file}), None);
        }
        for result in listed(RESULT_KEYS) {
            self.content(Role::Tool, result, id_of_call(result));
        }
    }

    /// Adds an entry that has a role, and is an item of some other type.
    fn without_content(
        &mut self,
        role: Role,
        entry: &Value,
    ) -> Result<(), Fault> {
        let is_item = entry["type"].is_string() && entry["type"] != "message";
        if !is_item {
            return Err(Fault::new(
                "it has no \"content\"",
                "put its text there",
            ));
        }
        self.content(role, entry, None);
        Ok(())
    }

    /// Adds an item of the Responses API, which is a part that stands alone.
    fn item(&mut self, item: &Value) -> Result<(), Fault> {
        let role = match item["type"].as_str() {
            // These stand for earlier messages, whoever sent them.
            Some("item_reference" | "compaction") => Role::User,
            Some(_) => Role::Assistant,
            None => {
                return Err(Fault::new(
                    "it has no \"role\"",
                    "say who it is from",
                ));
            }
        };
        // Words alone do not say who spoke them.
        if item["type"] == "message" || item["type"] == "text" {
            self.push(Message::unknown(role, item.to_string()), None);
        } else {
            self.content(role, item, None);
        }
        Ok(())
    }

    /// Adds a tool's result. If the tool failed, the model was shown the error.
    fn result(&mut self, content: &Value, holder: &Value, id: Option<&Value>) {
        self.content(Role::Tool, content, id);
        if let Some(result) = self.messages.last_mut()
            && let Some(error) = error_in(holder)
            && !result.text.contains(&error)
        {
            if !result.text.is_empty() {
                result.text.push('\n');
            }
            result.text.push_str(&error);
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
        let start = self.messages.len();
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
                    let id = id_of_call(holder).or(first(holder, &["id"]));
                    self.result(content, holder, id.or(call_id));
                }
                Part::Apart(message) => self.push(message, None),
                Part::NotText(_) => self.not_text.push(role),
                Part::Unknown(part) => {
                    self.push(Message::unknown(role, part.to_string()), None);
                }
            }
        }
        let is_empty_result =
            role == Role::Tool && self.messages.len() == start;
        if !texts.is_empty() || is_empty_result {
            self.push(Message::new(role, texts.join("\n")), call_id);
        }
        calls.into_iter().for_each(|call| self.call(call));
    }

    /// LangChain gives a call as a part, in its own list, and in the
    /// provider's. This drops those from `listed` on that the entry, whose
    /// messages begin at `start`, already had.
    fn drop_repeated_calls(&mut self, start: usize, listed: usize) {
        let mut later = self.messages.split_off(listed);
        later.retain(|call| {
            !self.messages[start..].iter().any(|known| {
                known.call().is_some() && known.call() == call.call()
            })
        });
        self.messages.append(&mut later);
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
        let call_id = id_of_call(call).or(first(call, &["id"]));
        self.push(message_of_call(call), call_id);
    }

    fn push(&mut self, message: Message, call_id: Option<&Value>) {
        let call_id = call_id.map(as_text);
        self.messages.push(Message { index: self.index, call_id, ..message });
    }
}

/// Reports whether some content is only the words of the parts beside it.
fn is_among_parts(content: &Value, parts: &Value, role: Role) -> bool {
    let Some(content) = content.as_str() else { return false };
    let mut words = String::new();
    for part in Part::all_in(parts, role) {
        if let Part::Text(text) = part {
            words.push_str(&text);
        }
    }
    words.contains(content)
}
