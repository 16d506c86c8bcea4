//! The chat in what a model or an agent was given, and in what it replied.

use std::borrow::Cow;

use serde_json::{Value, json};

use super::{
    entries,
    entries::{Found, REPLIED, SENT, has_words, system_beside, tidy},
    span::decoded,
    transcript,
};
use crate::{
    input::{
        chat::{Chat, as_text, first, is_tool},
        placeholder::is_placeholder,
    },
    model::{Conversation, Message, Role, is_blank},
};

/// The keys that lead to a prompt that is only a text.
const PROMPT: [&str; 15] = [
    "prompt",
    "prompts",
    "input",
    "contents",
    "message",
    "query",
    "question",
    "user_input",
    "user_msg",
    "task",
    "text",
    "str_or_query_bundle",
    "inputs",
    "args",
    "kwargs",
];
/// Members of a request that carry nobody's message.
const SETTINGS: [&str; 6] = [
    "system",
    "instructions",
    "system_instruction",
    "config",
    "tools",
    "stop",
];

/// How a span's bare text is to be taken.
#[derive(Clone, Copy, PartialEq)]
pub enum BareText {
    /// As the user's message, if it is all that was sent.
    IfAlone,
    /// As the user's message, whatever else an agent was given.
    Always,
    /// As no message: it is one step's word to the next.
    Never,
}

/// What a span says was sent, from the least to the most telling.
pub enum Sent {
    Nothing,
    Unreadable,
    Chat { chat: Chat, form: Form, is_whole: bool },
}

#[derive(Clone, Copy, PartialEq, PartialOrd, Eq, Ord)]
pub enum Form {
    Text,
    Transcript,
    Messages,
}

impl Sent {
    /// Reads the fullest of some accounts, as any one may have been cut.
    pub fn best_of(
        accounts: &[Cow<Value>],
        system: Option<&Value>,
        bare: BareText,
    ) -> Sent {
        let all = accounts.iter().rev().map(|it| Sent::read(it, system, bare));
        all.max_by_key(Sent::rank).unwrap_or(Sent::Nothing)
    }

    fn rank(&self) -> (u8, Option<Form>, usize, bool, usize) {
        match self {
            Sent::Nothing => (0, None, 0, false, 0),
            Sent::Unreadable => (1, None, 0, false, 0),
            Sent::Chat { chat, form, is_whole } => {
                let outside = || chat.messages.iter().filter(is_outside_text);
                let bytes = outside().map(|it| it.text.trim().len()).sum();
                (2, Some(*form), outside().count(), *is_whole, bytes)
            }
        }
    }

    fn read(account: &Value, system: Option<&Value>, bare: BareText) -> Sent {
        let account = decoded(account);
        let (found, form) = match entries::find(&account, &SENT) {
            Some(found) => (found, Form::Messages),
            None => match in_texts(&account, bare) {
                Some(found) => found,
                None => return Sent::lacking(&account),
            },
        };
        let is_whole = !found.entries.first().is_some_and(Value::is_null);
        let list = tidy(found.entries, Role::User);
        let mut system = system.cloned().unwrap_or(found.system);
        if list[0]["role"] == "system" {
            system = Value::Null;
        }
        let holder = json!({"system": system});
        match Chat::read(&list, &holder, &Value::Null) {
            Ok(mut chat) if has_content(&chat) => {
                // Langfuse lists the application's own tools as messages.
                if has_own_tools(&list) {
                    chat.messages
                        .retain(|it| it.role != Role::ToolDescription);
                }
                Sent::Chat { chat, form, is_whole }
            }
            Ok(_) => Sent::Nothing,
            Err(_) => Sent::Unreadable,
        }
    }

    fn lacking(account: &Value) -> Sent {
        match account.as_str() {
            Some(text) if is_blank(text) || is_placeholder(text) => {
                Sent::Nothing
            }
            Some(_) => Sent::Unreadable,
            None if has_words(account) => Sent::Unreadable,
            None => Sent::Nothing,
        }
    }
}

/// If a value is a chat, returns the last run of messages from outside in it.
/// Those are what a guard was asked about.
pub fn newest_from_outside(value: &Value) -> Vec<String> {
    let Sent::Chat { mut chat, .. } = Sent::read(value, None, BareText::Never)
    else {
        return Vec::new();
    };
    let is_outside = |it: &Message| Conversation::judges(&[], it.role);
    chat.messages.retain(|message| message.role != Role::System);
    let backwards = chat.messages.into_iter().rev();
    let newest =
        backwards.skip_while(|it| !is_outside(it)).take_while(is_outside);
    newest.map(|message| message.text).collect()
}

fn is_text(message: &&Message) -> bool {
    !is_blank(&message.text) && !is_placeholder(&message.text)
}

fn is_outside_text(message: &&Message) -> bool {
    matches!(message.role, Role::User | Role::Tool) && is_text(message)
}

fn has_own_tools(list: &Value) -> bool {
    let mut entries = list.as_array().into_iter().flatten();
    entries.any(|it| it["role"] == "tool" && is_tool(&it["content"]))
}

/// With capture off, a span may still list the roles, and the calls of tools.
fn has_content(chat: &Chat) -> bool {
    let mut messages = chat.messages.iter();
    chat.parts_not_text(&[]) > 0
        || messages.any(|it| it.role != Role::ToolCall && is_text(&it))
}

/// Reads a prompt that is one text, or a few.
fn in_texts(account: &Value, bare: BareText) -> Option<(Found, Form)> {
    let (mut entries, mut form) = (Vec::new(), Form::Text);
    for text in texts_in(account, bare)? {
        match text.as_str().and_then(transcript::entries) {
            Some(more) => {
                entries.extend(more);
                form = Form::Transcript;
            }
            None => entries.push(json!({"role": "user", "content": text})),
        }
    }
    Some((Found { entries, system: system_beside(account) }, form))
}

fn texts_in(value: &Value, bare: BareText) -> Option<Vec<&Value>> {
    let texts = match value {
        _ if bare == BareText::Never => return None,
        Value::String(text) if is_broken_chat(text) => return None,
        Value::String(_) => vec![value],
        // The parts of one message.
        Value::Array(list) if list.iter().any(|it| it["type"] == "text") => {
            vec![value]
        }
        Value::Array(list) => {
            let texts = list.iter().map(|element| texts_in(element, bare));
            let mut texts = Vec::from_iter(texts.zip(list));
            texts.retain(|(found, element)| {
                found.is_some()
                    || bare == BareText::IfAlone && has_words(element)
            });
            let texts = texts.into_iter().map(|(found, _)| found);
            texts.collect::<Option<Vec<_>>>()?.concat()
        }
        Value::Object(members) => {
            let (key, texts) = PROMPT.iter().find_map(|&key| {
                Some((key, texts_in(members.get(key)?, bare)?))
            })?;
            let has_more = members.iter().any(|(name, other)| {
                name != key && !SETTINGS.contains(&&**name) && has_words(other)
            });
            if has_more && bare == BareText::IfAlone {
                return None;
            }
            texts
        }
        _ => return None,
    };
    (!texts.is_empty()).then_some(texts)
}

/// Tells messages that were cut off, or printed by Python, from a prompt.
fn is_broken_chat(text: &str) -> bool {
    let start = text[..text.floor_char_boundary(200)].replace([' ', '\n'], "");
    let is_json = start.trim_start_matches('[').starts_with("{\"")
        || start.contains("[{\"role\":");
    let is_pythons = start.trim_start_matches('[').starts_with("{'")
        || start.starts_with(['[', '('])
            && (start.contains("role=") || start.contains("Message("));
    is_json || is_pythons
}

/// Reads the first account of a reply that has one.
pub fn reply(accounts: &[Cow<Value>]) -> Chat {
    let read = |list: Vec<Value>| {
        let chat = Chat::of_list(&tidy(list, Role::Assistant)).ok()?;
        chat.messages.iter().any(|it| is_text(&it)).then_some(chat)
    };
    let as_messages = |account: &Cow<Value>| {
        let listed = entries::find(account, &REPLIED).map(|it| it.entries);
        read(listed.or_else(|| calls_in(&decoded(account)))?)
    };
    let as_words = |account: &Cow<Value>| {
        let reply = decoded(account);
        let has_text = reply.is_string() || has_words(&reply);
        read(vec![as_text(&reply).into()]).filter(|_| has_text)
    };
    let found = accounts.iter().find_map(as_messages);
    found.or_else(|| accounts.iter().find_map(as_words)).unwrap_or_default()
}

/// The AI SDK and any-agent log a reply that calls tools as a list of calls.
fn calls_in(reply: &Value) -> Option<Vec<Value>> {
    let calls = reply.as_array()?.iter().map(|call| {
        Some(json!({
            "id": call["toolCallId"],
            "name": first(call, &["toolName", "tool.name"])?,
            "arguments": first(call, &["input", "args", "tool.args"]),
        }))
    });
    let calls: Value = calls.collect::<Option<_>>()?;
    Some(vec![json!({"role": "assistant", "tool_calls": calls})])
}
