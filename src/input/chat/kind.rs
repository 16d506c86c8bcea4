//! What each API's parts are, by their names.
//!
//! Most APIs give a part a `type`. Bedrock and Gemini name its one key for it.
//! Names are compared in snake case, and where an API keeps adding tools, by
//! how they end.

use serde_json::Value;

use super::{
    reasoning,
    shape::first,
    strings::{has_text_besides, snake_case},
};
use crate::model::Role;

/// A part of a type that has one of these words is a file.
const MEDIA_WORDS: [&str; 9] = [
    "image",
    "audio",
    "video",
    "screenshot",
    "file",
    "blob",
    "uri",
    "media",
    "binary",
];
/// Where a file has its bytes, or says where they are.
const MEDIA_KEYS: [&str; 20] = [
    "source",
    "data",
    "base64",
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
    "fileId",
    "file_data",
    "file_url",
    "mime_type",
    "mediaType",
    "modality",
    "encrypted_content",
];
const CALL_ENDINGS: [&str; 4] =
    ["_call", "_call_chunk", "tool_use", "mcp_approval_request"];
const RESULT_ENDINGS: [&str; 8] = [
    "tool_result",
    "tool_response",
    "tool_return",
    "tool_error",
    "function_result",
    "_call_result",
    "_call_response",
    "_call_output",
];
/// Parts that steer the API, and say nothing to the model.
const MARKERS: [&str; 12] = [
    "step_start",
    "step_finish",
    "cache_point",
    "compaction_trigger",
    "configuration_update",
    "current_time_reminder",
    "reasoning_deadline",
    "fallback",
    "tool_approval_request",
    "tool_reference",
    "tool_removal",
    "remove",
];

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Text,
    Reasoning,
    /// It only holds other parts.
    Wrapper,
    /// A tool's own JSON.
    Json,
    /// A document or a search result.
    Document,
    Media,
    /// It stands for a text that only the provider has.
    Cipher,
    Call,
    Result,
    /// The descriptions of tools.
    Tools,
    /// A text in this role, whichever message it lies in.
    From(Role),
    Marker,
}

impl Kind {
    /// Returns what a part is, and the value within it that is to be read.
    pub fn of(part: &Value) -> Option<(Kind, &Value)> {
        match type_of(part) {
            Some(name) => Kind::by_type(&name, part),
            None => Kind::by_keys(part),
        }
    }

    /// As [`Kind::of`], for an object that may be a tool's own JSON. That can
    /// have any type, such as `file` in the listing of a folder.
    pub fn in_result(object: &Value) -> Option<(Kind, &Value)> {
        let name = type_of(object).unwrap_or_default();
        // The AI SDK's wrappers, and Bedrock's.
        let wrapper = match name.as_str() {
            "json" | "error_json" => Some((Kind::Json, "value")),
            "content" => Some((Kind::Wrapper, "value")),
            "" => Some((Kind::Json, "json")),
            _ => None,
        };
        if let Some((kind, key)) = wrapper
            && let Some(body) = first(object, &[key])
            && !has_text_besides(object, &[key])
        {
            return Some((kind, body));
        }
        let (kind, body) = Kind::of(object)?;
        let is_whole = std::ptr::eq(body, object);
        let is_only_member = || members(object).count() == 1;
        let is_part = match kind {
            Kind::Text if name.is_empty() => {
                is_only_member() && object["text"].is_string()
            }
            Kind::Text => {
                first(object, &["text", "content", "value"]).is_some()
            }
            Kind::Media | Kind::Document if name.is_empty() => {
                is_only_member() && first(body, &MEDIA_KEYS).is_some()
            }
            Kind::Media => first(object, &MEDIA_KEYS).is_some() || !is_whole,
            Kind::Document if name == "document" => {
                object["source"].is_object()
            }
            Kind::Document => {
                let read =
                    ["title", "source", "url", "content", "retrieved_at"];
                !has_text_besides(object, &read)
            }
            Kind::Result if name.is_empty() => is_only_member(),
            Kind::Result => {
                RESULT_ENDINGS.iter().any(|ending| name.ends_with(ending))
            }
            _ => false,
        };
        is_part.then_some((kind, body))
    }

    fn by_type<'a>(name: &str, part: &'a Value) -> Option<(Kind, &'a Value)> {
        let ends = |endings: &[&str]| {
            endings.iter().any(|ending| name.ends_with(ending))
        };
        let has_word =
            |words: &[&str]| name.split('_').any(|word| words.contains(&word));
        // Here the application's own name for a tool or for data follows.
        let written = part["type"].as_str().unwrap_or_default();
        if written.starts_with("data-") {
            return Some((Kind::From(Role::Tool), &part["data"]));
        }
        if part["state"].is_string() && part["toolCallId"].is_string() {
            return Some((Kind::Call, part));
        }
        let member = |kind, key| Some((kind, part.get(key)?));
        let kind = match name {
            "non_standard" => return member(Kind::Wrapper, "value"),
            "tool_invocation" => return member(Kind::Call, "toolInvocation"),
            "resource" => return member(Kind::Media, "resource"),
            "tool_addition" => return member(Kind::Tools, "tool"),
            "system_prompt" => {
                return member(Kind::From(Role::System), "content");
            }
            "mcp_approval_response" | "tool_approval_response" => {
                return Some((Kind::From(Role::User), &part["reason"]));
            }
            "source_url" | "source_document" => {
                return Some((Kind::From(Role::Tool), &part["title"]));
            }
            "source" => {
                return Some((
                    Kind::From(Role::Tool),
                    &part["source"]["title"],
                ));
            }
            _ if part["tools"].is_array() => {
                return member(Kind::Tools, "tools");
            }
            _ if MARKERS.contains(&name) => Kind::Marker,
            "redacted_thinking" | "item_reference" => Kind::Cipher,
            "compaction" if part["content"].is_null() => Kind::Cipher,
            "compaction" | "refusal" | "user_prompt" => Kind::Text,
            "document" | "search_result" | "web_fetch_result" => {
                Kind::Document
            }
            "text_plain" | "container_upload" | "web_search_result" => {
                Kind::Media
            }
            "image_generation_call" => Kind::Cipher,
            "program" => Kind::Call,
            "program_output" | "retry_prompt" => Kind::Result,
            _ if reasoning::is_part(part) => Kind::Reasoning,
            _ if ends(&RESULT_ENDINGS) => Kind::Result,
            _ if ends(&CALL_ENDINGS) => Kind::Call,
            _ if name == "text" || name.ends_with("_text") => Kind::Text,
            _ if ends(&["_result", "_output"]) => Kind::Result,
            _ if has_word(&MEDIA_WORDS) && is_file(name, part) => Kind::Media,
            _ => return None,
        };
        Some((kind, part))
    }

    fn by_keys(part: &Value) -> Option<(Kind, &Value)> {
        let named = members(part).find_map(|(key, body)| {
            Some((Kind::by_key(&snake_case(key), body)?, body))
        });
        named.or_else(|| {
            let keys = [
                "text",
                "content",
                "value",
                "refusal",
                "data_path",
                "data_checksum",
            ];
            if part["parts"].is_array() {
                Some((Kind::Wrapper, &part["parts"]))
            } else if first(part, &["toolCallId"]).is_some() {
                Some((Kind::Call, part))
            } else if reasoning::is_part(part)
                || first(part, &["thinking", "reasoning"]).is_some()
            {
                Some((Kind::Reasoning, part))
            } else if first(part, &keys).is_some() {
                Some((Kind::Text, part))
            } else {
                None
            }
        })
    }

    fn by_key(key: &str, body: &Value) -> Option<Kind> {
        body.as_object()?;
        Some(match key {
            "tool_use" | "tool_call" | "function_call" | "executable_code" => {
                Kind::Call
            }
            "tool_result"
            | "tool_response"
            | "function_response"
            | "code_execution_result" => Kind::Result,
            "guard_content" | "audio_transcription" => Kind::Wrapper,
            "citations_content" => Kind::Text,
            "reasoning_content" => Kind::Reasoning,
            "document" | "search_result" => Kind::Document,
            "image" | "image_url" | "video" | "audio" | "inline_data"
            | "file_data" => Kind::Media,
            "cache_point" | "tool_addition" | "tool_removal" => Kind::Marker,
            _ => return None,
        })
    }
}

/// Pydantic AI has its own key for the type.
fn type_of(part: &Value) -> Option<String> {
    first(part, &["type", "part_kind"])?.as_str().map(snake_case)
}

pub fn has_type(part: &Value) -> bool {
    type_of(part).is_some()
}

/// Tells a file from a part such as `file_summary`, which only speaks of one.
fn is_file(name: &str, part: &Value) -> bool {
    !name.contains('_')
        || first(part, &MEDIA_KEYS).is_some()
        || first(part, &["url"]).is_some()
        || !has_text_besides(part, &[])
}

/// Parquet gives every key of a column to every part, so `null` means absent.
fn members(part: &Value) -> impl Iterator<Item = (&String, &Value)> {
    let members = part.as_object().into_iter().flatten();
    members.filter(|(_, value)| !value.is_null())
}
