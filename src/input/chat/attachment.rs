//! The text in a file that is attached to a message.
//!
//! Each API has its own keys for a file, but all give its bytes in base64 or
//! as a `data:` address, with a media type somewhere near.

use base64::{Engine, engine::general_purpose::STANDARD};
use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::strings::{is_prose, snake_case};

const BYTES_KEYS: [&str; 6] =
    ["data", "bytes", "base64", "blob", "content", "file_data"];
const TYPE_KEYS: [&str; 4] =
    ["mime_type", "content_type", "media_type", "format"];
/// The model reads these, however short they are.
const CAPTION_KEYS: [&str; 5] =
    ["text", "title", "context", "caption", "transcript"];
/// How the media types of texts end, and Bedrock's names for those formats.
const TEXT_FORMATS: [&str; 7] =
    ["json", "xml", "yaml", "txt", "md", "csv", "html"];

#[derive(Default)]
pub struct Attachment {
    /// Its title and the like, and its content if that is text.
    pub texts: Vec<String>,
    /// Whether its content is among them.
    pub is_read: bool,
}

impl Attachment {
    pub fn read(part: &Value) -> Attachment {
        let mut strings = Vec::new();
        collect("", part, &mut strings);
        let media_type = strings
            .iter()
            .find(|(key, _)| TYPE_KEYS.contains(&key.as_str()))
            .map(|&(_, media_type)| media_type);
        // MCP's resources have an address, and may lack a media type.
        let is_caption = media_type.is_none() && part.get("uri").is_none();
        let mut attachment = Attachment::default();
        for (key, string) in &strings {
            let content = if let Some(address) = string.strip_prefix("data:") {
                text_of_address(address)
            } else if BYTES_KEYS.contains(&key.as_str()) {
                text_of_bytes(string, media_type)
            } else if key == "text" && !is_caption {
                Some((*string).to_owned())
            } else {
                if CAPTION_KEYS.contains(&key.as_str()) || is_prose(string) {
                    attachment.texts.push((*string).to_owned());
                }
                continue;
            };
            attachment.is_read |=
                content.is_some() && media_type.is_none_or(is_text_type);
            attachment.texts.extend(content);
        }
        attachment
    }
}

/// Gathers every string, with the key that it lies under.
fn collect<'a>(key: &str, value: &'a Value, all: &mut Vec<(String, &'a str)>) {
    match value {
        Value::String(text) => all.push((snake_case(key), text)),
        Value::Array(list) => {
            list.iter().for_each(|item| collect(key, item, all));
        }
        Value::Object(members) => {
            members.iter().for_each(|(key, value)| collect(key, value, all));
        }
        _ => {}
    }
}

fn is_text_type(media_type: &str) -> bool {
    let name = media_type.split(';').next().unwrap_or_default().trim();
    let format = name.rsplit(['/', '+', '-']).next().unwrap_or_default();
    name.starts_with("text/")
        || TEXT_FORMATS.contains(&format) && !name.starts_with("image/")
}

/// Takes what follows `data:`.
fn text_of_address(address: &str) -> Option<String> {
    let (media_type, data) = address.split_once(',')?;
    if !is_text_type(media_type) {
        return None;
    }
    if media_type.ends_with(";base64") {
        return String::from_utf8(STANDARD.decode(data).ok()?).ok();
    }
    Some(percent_decode_str(data).decode_utf8().ok()?.into_owned())
}

/// Some programs log a text file as it is, and others in base64.
fn text_of_bytes(data: &str, media_type: Option<&str>) -> Option<String> {
    let is_pythons_bytes = data.starts_with("b'") || data.starts_with("b\"");
    if is_prose(data) && !is_pythons_bytes {
        return Some(data.to_owned());
    }
    media_type.filter(|media_type| is_text_type(media_type))?;
    let digits = data.replace(['\r', '\n'], "");
    String::from_utf8(STANDARD.decode(digits).ok()?).ok()
}
