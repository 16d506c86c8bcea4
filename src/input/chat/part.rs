//! Takes a message's content apart.

use serde_json::Value;

use super::{
    reasoning,
    shape::{as_text, first},
};
use crate::model::Role;

const MEDIA_TYPES: [&str; 18] = [
    "image",
    "image_url",
    "image_file",
    "input_image",
    "output_image",
    "computer_screenshot",
    "audio",
    "audio_url",
    "input_audio",
    "output_audio",
    "video",
    "video_url",
    "input_video",
    "file",
    "input_file",
    "document",
    "container_upload",
    "redacted_thinking",
];
/// Where a part of such a type has its bytes, or says where they are.
const MEDIA_KEYS: [&str; 14] = [
    "source",
    "data",
    "image",
    "image_url",
    "image_file",
    "audio",
    "audio_url",
    "input_audio",
    "video",
    "video_url",
    "file",
    "file_id",
    "file_data",
    "file_url",
];
const TEXT_TYPES: [&str; 5] =
    ["text", "input_text", "output_text", "search_result", "web_fetch_result"];
const TEXT_KEYS: [&str; 5] =
    ["text", "content", "refusal", "thinking", "reasoning"];
/// garak keeps a caption and its attachment in one object.
const ATTACHMENT_KEYS: [&str; 2] = ["data_path", "data_checksum"];

pub enum Part<'a> {
    Text(String),
    Reasoning(String),
    Call(&'a Value),
    Result {
        content: &'a Value,
        holder: &'a Value,
    },
    /// An image, a sound, a file or a cipher.
    NotText(&'a Value),
}

impl<'a> Part<'a> {
    /// Returns the parts of the content of a message from `role`, in order,
    /// however deep they lie.
    pub fn all_in(content: &'a Value, role: Role) -> Vec<Part<'a>> {
        match content {
            Value::Null => Vec::new(),
            Value::Array(parts) => parts
                .iter()
                .flat_map(|part| Part::all_in(part, role))
                .collect(),
            Value::Object(_) => match Part::without_text(content, role) {
                Some(part) => vec![part],
                None => Part::texts_in(content, role),
            },
            _ => vec![Part::Text(as_text(content))],
        }
    }

    /// Tells an object that is a call, a result or something that is no text.
    fn without_text(part: &'a Value, role: Role) -> Option<Part<'a>> {
        let kind = part["type"].as_str().unwrap_or_default();
        if kind.ends_with("tool_result") {
            return Some(Part::Result {
                content: &part["content"],
                holder: part,
            });
        }
        if kind.ends_with("tool_use") {
            return Some(Part::Call(part));
        }
        if let Some(keyed) = Part::by_key(part) {
            return Some(keyed);
        }
        // A tool's own JSON may have the type "file" too, as in a folder's
        // listing.
        let is_media = MEDIA_TYPES.contains(&kind)
            && (role != Role::Tool || first(part, &MEDIA_KEYS).is_some());
        let is_cipher =
            part["redacted"] == true || !part["encrypted_content"].is_null();
        ((is_media || is_cipher) && document_text(part).is_none())
            .then_some(Part::NotText(part))
    }

    fn by_key(part: &'a Value) -> Option<Part<'a>> {
        let (key, value) = only_member(part)?;
        Some(match key {
            "toolUse" | "functionCall" | "function_call" => Part::Call(value),
            "toolResult" | "functionResponse" | "function_response" => {
                Part::Result {
                    content: first(value, &["content", "response"])
                        .unwrap_or(&Value::Null),
                    holder: value,
                }
            }
            "image" | "video" | "document" if value["source"].is_object() => {
                Part::NotText(part)
            }
            _ => return None,
        })
    }

    fn texts_in(part: &'a Value, role: Role) -> Vec<Part<'a>> {
        // The model reads a title and a note too.
        let titled = |text: &'a Value| {
            let texts = [&part["title"], &part["context"], text].into_iter();
            texts.flat_map(|text| Part::all_in(text, role)).collect()
        };
        let kind = part["type"].as_str().unwrap_or_default();
        if let Some(text) = document_text(part) {
            return titled(text);
        }
        let is_text = TEXT_TYPES.contains(&kind)
            || matches!(only_member(part), Some(("text", _)));
        if role == Role::Tool && !is_text {
            // A tool's own JSON may have any keys, and the model reads all.
            return vec![Part::Text(part.to_string())];
        }
        let mut parts = match first(part, &TEXT_KEYS) {
            Some(text) if kind == "search_result" => titled(text),
            Some(text) => Part::all_in(text, role),
            None => return vec![Part::NotText(part)],
        };
        if reasoning::is_part(part) {
            parts = parts.into_iter().map(Part::into_reasoning).collect();
        }
        if first(part, &ATTACHMENT_KEYS).is_some() {
            parts.push(Part::NotText(part));
        }
        parts
    }

    fn into_reasoning(self) -> Part<'a> {
        match self {
            Part::Text(text) => Part::Reasoning(text),
            other => other,
        }
    }
}

/// Bedrock and Gemini give a part no type, and name its one key for it.
fn only_member(part: &Value) -> Option<(&str, &Value)> {
    let mut members =
        part.as_object()?.iter().filter(|(_, value)| !value.is_null());
    let (key, value) = members.next().filter(|_| members.next().is_none())?;
    Some((key, value))
}

/// Returns the text of one of Anthropic's documents, if it is given as text.
fn document_text(part: &Value) -> Option<&Value> {
    let source = &part["source"];
    let is_text = part["type"] == "document"
        && matches!(source["type"].as_str(), Some("text" | "content"));
    is_text
        .then(|| first(source, &["data", "content"]).unwrap_or(&Value::Null))
}
