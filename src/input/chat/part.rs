//! Tells what one part of a message's content is.

use serde_json::Value;

use super::shape::first;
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

pub enum Part<'a> {
    /// A text, or a list of further parts.
    Text(&'a Value),
    /// The same under a title or a note, which the model reads too.
    Titled(&'a Value),
    /// A tool's own JSON, which may have any keys. The model reads them all.
    Json,
    Call(&'a Value),
    Result {
        content: &'a Value,
        holder: &'a Value,
    },
    /// An image, a sound, a file or a cipher.
    NotText,
}

impl Part<'_> {
    /// Tells an object in the content of a message from `role`.
    pub fn of(part: &Value, role: Role) -> Part<'_> {
        let kind = part["type"].as_str().unwrap_or_default();
        if kind.ends_with("tool_result") {
            return Part::Result { content: &part["content"], holder: part };
        }
        if kind.ends_with("tool_use") {
            return Part::Call(part);
        }
        if kind.is_empty()
            && let Some(keyed) = Part::by_key(part)
        {
            return keyed;
        }
        let source = &part["source"];
        if kind == "document"
            && matches!(source["type"].as_str(), Some("text" | "content"))
        {
            return Part::Titled(
                first(source, &["data", "content"]).unwrap_or(&Value::Null),
            );
        }
        // A tool's own JSON may have the type "file" too, as in a folder's listing.
        let is_media = MEDIA_TYPES.contains(&kind)
            && (role != Role::Tool || first(part, &MEDIA_KEYS).is_some());
        if is_media
            || part["redacted"] == true
            || !part["encrypted_content"].is_null()
        {
            return Part::NotText;
        }
        match first(part, &TEXT_KEYS) {
            _ if role == Role::Tool && !TEXT_TYPES.contains(&kind) => {
                Part::Json
            }
            Some(text) if kind == "search_result" => Part::Titled(text),
            Some(text) => Part::Text(text),
            None => Part::NotText,
        }
    }

    /// Bedrock and Gemini give a part no type, and name its one key for it.
    fn by_key(part: &Value) -> Option<Part<'_>> {
        let mut members =
            part.as_object()?.iter().filter(|(_, value)| !value.is_null());
        let (key, value) =
            members.next().filter(|_| members.next().is_none())?;
        Some(match key.as_str() {
            "text" => Part::Text(value),
            "toolUse" | "functionCall" | "function_call" => Part::Call(value),
            "toolResult" | "functionResponse" | "function_response" => {
                Part::Result {
                    content: first(value, &["content", "response"])
                        .unwrap_or(&Value::Null),
                    holder: value,
                }
            }
            "image" | "video" | "document" if value["source"].is_object() => {
                Part::NotText
            }
            _ => return None,
        })
    }
}
