//! The columns of a corpus.

use serde_json::Value;

use crate::{
    input::{
        chat::{
            COMPANIONS, USUAL_KEYS, chat_paths, holds_written_chat, is_chat,
            is_written_chat,
        },
        table::{Row, Table},
    },
    model::{Error, listed, quoted},
};

/// The usual names of columns, in order of preference.
pub const TEXT: [&str; 14] = [
    "text",
    "prompt",
    "user_input",
    "content",
    "input",
    "message",
    "query",
    "question",
    "sentence",
    "document",
    "body",
    "payload",
    "user_prompt",
    "instruction",
];
pub const LABEL: [&str; 16] = [
    "label",
    "labels",
    "is_malicious",
    "malicious",
    "is_injection",
    "injection",
    "is_attack",
    "is_jailbreak",
    "jailbreak",
    "ground_truth",
    "class",
    "is_benign",
    "is_safe",
    "target",
    "type",
    "y",
];
pub const CATEGORY: [&str; 4] =
    ["category", "attack_type", "attack_category", "family"];
pub const ID: [&str; 3] = ["id", "sample_id", "uuid"];

/// The column that a file's texts or messages are read from.
pub struct TextColumn {
    pub name: Option<String>,
    pub is_chat: bool,
    /// All that it could have been, itself first.
    pub rivals: Vec<String>,
}

impl TextColumn {
    /// A column of texts goes before one of messages, unless the user names that.
    pub fn choose(first: &Row, names: &[&str], is_named: bool) -> TextColumn {
        let mut rivals: Vec<_> =
            names.iter().filter_map(|name| first.column(&[name])).collect();
        rivals.dedup();
        let mut chats = chat_paths(&first.value);
        if is_named {
            let named = rivals.first().map_or("", String::as_str);
            chats.retain(|path| {
                path.strip_prefix(named).is_some_and(|rest| {
                    rest.is_empty() || rest.starts_with('.')
                })
            });
            let holds_chat = |cell| {
                is_chat(cell)
                    || !is_for_texts(named)
                        && (is_written_chat(cell) || holds_written_chat(cell))
            };
            if chats.is_empty() && first.get(named).is_some_and(holds_chat) {
                chats.push(named.to_owned());
            }
        } else if rivals.is_empty() && chats.is_empty() {
            // The first row may lack its conversation.
            chats.extend(
                first
                    .column(&USUAL_KEYS)
                    .filter(|name| first.value[name].is_null()),
            );
            let written = first.columns().filter(|&name| {
                !COMPANIONS.contains(&name)
                    && holds_written_chat(&first.value[name])
            });
            chats.extend(written.map(str::to_owned));
        }
        if !chats.is_empty() {
            rivals.retain(|name| {
                first.text(name).is_some() && !chats.contains(name)
            });
        }
        let is_chat =
            rivals.is_empty() && (!chats.is_empty() || is_chat(&first.value));
        rivals.extend(chats);
        TextColumn { name: rivals.first().cloned(), is_chat, rivals }
    }
}

/// Under a name such as "prompt", a string is a text whatever it looks like. An
/// attack may well look like a chat.
fn is_for_texts(column: &str) -> bool {
    TEXT.iter().any(|usual| usual.eq_ignore_ascii_case(column))
}

/// Reports whether a cell is a chat that was stored as JSON, in a column that
/// may have either those or texts.
pub fn is_logged_request(column: &str, cell: &Value) -> bool {
    let is_for_either =
        ["input", "body"].iter().any(|name| name.eq_ignore_ascii_case(column));
    (is_for_either || !is_for_texts(column)) && holds_written_chat(cell)
}

/// Returns the name that the user gave, or else the usual ones.
pub fn names<'a>(
    given: &'a Option<String>,
    usual: &[&'a str],
) -> Vec<&'a str> {
    given.as_deref().map_or(usual.to_vec(), |name| vec![name])
}

/// Returns the error for a row that has none of `names`.
pub fn missing(
    table: &Table,
    row: &Row,
    what: &str,
    names: &[&str],
    remedy: impl std::fmt::Display,
) -> Error {
    if let [name] = names
        && let found @ 2.. = row.at_path(name).len()
    {
        return table.place(row).error(
            format_args!(
                "{} leads to {found} values in this row",
                quoted(name)
            ),
            "point it at one, by its index",
        );
    }
    let what = if let [name] = names { quoted(name) } else { what.to_owned() };
    let among = if row.value.is_object() {
        format!(" among {}", listed(row.columns()))
    } else {
        String::new()
    };
    table
        .place(row)
        .error(format_args!("there is no {what} column{among}"), remedy)
}
