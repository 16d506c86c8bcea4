//! Takes a message's content apart.
//!
//! No text may be lost here. A part is read, or is known to have no text, or
//! is [`Part::Unknown`]. Within a tool's result nothing is unknown: a tool's
//! own JSON may have any keys, and the model reads all of it.

use serde_json::Value;

use super::{
    attachment::Attachment,
    call::{ARGUMENT_KEYS, NAME_KEYS},
    description::message_of_tool,
    kind::{Kind, has_type},
    shape::{as_text, first},
    strings::{has_text_besides, prose_besides},
};
use crate::model::{Message, Role};

const TEXT_KEYS: [&str; 6] =
    ["text", "content", "value", "refusal", "thinking", "reasoning"];
/// What the model reads of a document or a search result, besides its text.
const HEADING_KEYS: [&str; 5] = ["name", "title", "context", "source", "url"];
const OUTPUT_KEYS: [&str; 7] = [
    "output",
    "response",
    "result",
    "results",
    "outputs",
    "server_tool_call_response",
    "content",
];
const ERROR_KEYS: [&str; 2] = ["error", "errorText"];
/// garak keeps a caption and its attachment in one object.
const ATTACHMENT_KEYS: [&str; 2] = ["data_path", "data_checksum"];
const CIPHER_KEYS: [&str; 2] = ["encrypted_content", "redactedContent"];

pub enum Part<'a> {
    Text(String),
    Reasoning(String),
    Call(&'a Value),
    Result {
        content: &'a Value,
        holder: &'a Value,
    },
    /// A text that is not from the message's sender, such as a tool's
    /// description.
    Apart(Message),
    /// An image, a sound, a file or a cipher.
    NotText(&'a Value),
    /// It has text, and nothing says whose that is.
    Unknown(&'a Value),
}

impl<'a> Part<'a> {
    /// Returns the parts of the content of a message from `role`, in order,
    /// however deep they lie.
    pub fn all_in(content: &'a Value, role: Role) -> Vec<Part<'a>> {
        let mut reader = Reader { role, parts: Vec::new() };
        reader.content(content);
        reader.parts
    }
}

struct Reader<'a> {
    role: Role,
    parts: Vec<Part<'a>>,
}

impl<'a> Reader<'a> {
    fn content(&mut self, content: &'a Value) {
        match content {
            Value::Null => {}
            Value::Array(list) => {
                list.iter().for_each(|part| self.content(part))
            }
            Value::Object(_) if self.role == Role::Tool => {
                self.in_result(content);
            }
            Value::Object(_) => match Kind::of(content) {
                Some((kind, body)) => {
                    self.part(kind, body, content);
                    self.other_keys(kind, body, content);
                }
                None => self.unknown(content),
            },
            _ => self.parts.push(Part::Text(as_text(content))),
        }
    }

    /// Takes an object for an API's part only if no text is lost by that.
    fn in_result(&mut self, object: &'a Value) {
        match Kind::in_result(object) {
            Some((Kind::Text, body))
                if has_text_besides(body, &[text_key(body)]) =>
            {
                self.parts.push(Part::Text(object.to_string()));
            }
            Some((kind, body)) => self.part(kind, body, object),
            None => self.parts.push(Part::Text(object.to_string())),
        }
    }

    /// `body` is `whole`, or what that has under the key which names its kind.
    fn part(&mut self, kind: Kind, body: &'a Value, whole: &'a Value) {
        match kind {
            Kind::Text => self.text(body, whole),
            Kind::Reasoning => self.reasoning(body, whole),
            Kind::Wrapper => self.content(body),
            Kind::Json => self.parts.push(Part::Text(as_text(body))),
            Kind::Document => self.document(body, whole),
            Kind::Media => self.media(body, whole),
            Kind::Cipher => self.parts.push(Part::NotText(whole)),
            Kind::Call => self.call(body),
            Kind::Result => self.result(body),
            Kind::Tools => {
                let tools = match body {
                    Value::Array(tools) => tools.as_slice(),
                    Value::Null => &[],
                    tool => std::slice::from_ref(tool),
                };
                let messages = tools.iter().map(message_of_tool);
                self.parts.extend(messages.map(Part::Apart));
                self.error(whole);
                let read = [
                    "tools",
                    "tool",
                    "error",
                    "server_label",
                    "mcp_server_name",
                ];
                self.rest(whole, &read);
            }
            Kind::From(role) if role == self.role => self.content(body),
            Kind::From(_) if body.is_null() => {}
            Kind::From(role) => {
                self.parts
                    .push(Part::Apart(Message::new(role, as_text(body))));
            }
            Kind::Marker => {}
        }
    }

    /// Where a key names a part's kind, a second key may be a second part.
    fn other_keys(&mut self, kind: Kind, body: &Value, whole: &'a Value) {
        if has_type(whole) || kind == Kind::Wrapper {
            return;
        }
        let mut members = whole.as_object().into_iter().flatten();
        match members.find(|(_, value)| std::ptr::eq(*value, body)) {
            Some((key, _)) => self.rest(whole, &[key]),
            None if kind == Kind::Text => {
                self.rest(whole, &[text_key(whole), "data_path", "notes"]);
            }
            None => {}
        }
    }

    /// Accounts for any prose that a known part has besides what was `read`.
    fn rest(&mut self, part: &'a Value, read: &[&str]) {
        let rest = prose_besides(part, read);
        if rest.is_empty() {
            return;
        }
        self.parts.push(match self.role {
            Role::Tool => Part::Text(Value::from(rest).to_string()),
            _ => Part::Unknown(part),
        });
    }

    fn text(&mut self, body: &'a Value, whole: &'a Value) {
        match first(body, &TEXT_KEYS) {
            Some(text) => self.content(text),
            None if first(body, &ATTACHMENT_KEYS).is_some() => {}
            None => self.unknown(whole),
        }
        if first(body, &ATTACHMENT_KEYS).is_some() {
            self.parts.push(Part::NotText(whole));
        }
    }

    fn reasoning(&mut self, body: &'a Value, whole: &'a Value) {
        let start = self.parts.len();
        self.content(&body["summary"]);
        // Inspect keeps the cipher where the text would be.
        let is_redacted = body["redacted"] == true;
        let text = first(body, &TEXT_KEYS).or(body.get("reasoningText"));
        if let Some(text) = text.filter(|_| !is_redacted) {
            self.content(text);
        }
        for part in &mut self.parts[start..] {
            if let Part::Text(text) = part {
                *part = Part::Reasoning(std::mem::take(text));
            }
        }
        if is_redacted || first(body, &CIPHER_KEYS).is_some() {
            self.parts.push(Part::NotText(whole));
        } else if text.is_none() && self.parts.len() == start {
            self.unknown(whole);
        }
    }

    /// Reads a document or a search result, which may be given as text.
    fn document(&mut self, body: &'a Value, whole: &'a Value) {
        let source = &body["source"];
        let text = match source["type"].as_str() {
            Some("text") => first(source, &["data"]),
            _ => first(source, &["text", "content"])
                .or_else(|| first(body, &["text", "content"])),
        };
        let Some(text) = text else { return self.media(body, whole) };
        let headings = HEADING_KEYS.map(|key| body[key].as_str());
        for heading in headings.into_iter().flatten() {
            self.parts.push(Part::Text(heading.to_owned()));
        }
        self.content(text);
        self.rest(body, &[&HEADING_KEYS[..], &[text_key(body)]].concat());
    }

    fn media(&mut self, body: &'a Value, whole: &'a Value) {
        let Attachment { texts, is_read } = Attachment::read(body);
        self.parts.extend(texts.into_iter().map(Part::Text));
        if !is_read {
            self.parts.push(Part::NotText(whole));
        }
    }

    /// A tool that the provider runs has its result in the same part, and so
    /// has every tool in the AI SDK's interface.
    fn call(&mut self, call: &'a Value) {
        const ABOUT_THE_CALL: [&str; 6] = [
            "custom",
            "title",
            "approval",
            "context",
            "server_label",
            "environment",
        ];
        self.parts.push(Part::Call(call));
        let key = output_key(call);
        match first(call, &[key]) {
            Some(content) => {
                self.parts.push(Part::Result { content, holder: call });
            }
            None => self.error(call),
        }
        let read = [
            &NAME_KEYS[..],
            &ARGUMENT_KEYS,
            &ABOUT_THE_CALL,
            &ERROR_KEYS,
            &[key],
        ];
        self.rest(call, &read.concat());
    }

    fn error(&mut self, holder: &'a Value) {
        if error_in(holder).is_some() {
            self.parts.push(Part::Result { content: &Value::Null, holder });
        }
    }

    fn result(&mut self, holder: &'a Value) {
        let key = output_key(holder);
        self.parts.push(Part::Result { content: &holder[key], holder });
        // Gemini keeps the files that a tool returned beside its response.
        if let Some(content) = first(holder, &["parts"]) {
            self.parts.push(Part::Result { content, holder });
        }
        let read =
            [&NAME_KEYS[..], &ARGUMENT_KEYS, &ERROR_KEYS, &[key, "parts"]];
        let rest = prose_besides(holder, &read.concat());
        if !rest.is_empty() {
            let text = Value::from(rest).to_string();
            self.parts.push(Part::Apart(Message::new(Role::Tool, text)));
        }
    }

    fn unknown(&mut self, part: &'a Value) {
        // Whatever a user's message plainly says is the user's.
        let key = text_key(part);
        if self.role == Role::User
            && part[key].is_string()
            && !has_text_besides(part, &[key])
        {
            self.content(&part[key]);
        } else if has_text_besides(part, &[]) {
            self.parts.push(Part::Unknown(part));
        }
    }
}

/// Returns the key that a part has its text under.
fn text_key(part: &Value) -> &'static str {
    key_among(part, &TEXT_KEYS)
}

fn output_key(part: &Value) -> &'static str {
    key_among(part, &OUTPUT_KEYS)
}

/// Returns the first key that a part has a value for, or else the first of all.
fn key_among(part: &Value, keys: &[&'static str]) -> &'static str {
    keys.iter().find(|key| !part[key].is_null()).unwrap_or(&keys[0])
}

/// Returns what the model was shown of a tool's failure.
pub fn error_in(holder: &Value) -> Option<String> {
    match first(holder, &ERROR_KEYS)? {
        Value::String(error) => Some(error.clone()),
        error @ Value::Object(_) => {
            Some(as_text(first(error, &["message"]).unwrap_or(error)))
        }
        _ => None,
    }
}
