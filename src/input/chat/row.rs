//! The chat in one row, with the system prompt and the reply that stand beside it.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    entry::Entries,
    shape,
    shape::{chat_paths, first, is_chat},
};
use crate::{
    input::path::JsonPath,
    model::{Conversation, Fault, Message, Role},
};

/// The messages of one row.
#[derive(Default, Serialize, Deserialize)]
pub struct Chat {
    pub messages: Vec<Message>,
    /// The role of each part that is not text.
    not_text: Vec<Role>,
    /// If it is a logged request, how many of its messages were sent.
    sent: Option<usize>,
}

impl Chat {
    /// Reads `list`, which lies in the object `holder`, somewhere in `row`. A system
    /// prompt may stand beside the list, and a reply beside that or in the row.
    pub fn read(
        list: &Value,
        holder: &Value,
        row: &Value,
    ) -> Result<Chat, Fault> {
        // The Responses API takes any string there for the user's message.
        let is_lone_input = holder.get("input") == Some(list)
            && !shape::holds_written_chat(list);
        let parsed = shape::from_string(list).filter(|_| !is_lone_input);
        if let Some(request) = &parsed
            && let Some(path) = chat_paths(request).first()
        {
            let (list, holder) = list_and_holder(request, path);
            return Chat::read(list, holder, row);
        }
        let list = parsed.as_ref().unwrap_or(list);
        let mut entries =
            Entries::with_room(list.as_array().map_or(1, Vec::len));
        if let Some(prompt) = first(holder, &["system", "instructions"])
            && (prompt.is_array()
                || prompt.as_str().is_some_and(|text| !text.is_empty()))
        {
            entries.add_content(Role::System, prompt);
        }
        match list {
            Value::Null => {}
            Value::Array(list) => {
                list.iter().try_for_each(|entry| entries.add(entry))?
            }
            Value::String(text) if text.starts_with("[{'") => {
                return Err(Fault::new(
                    "the conversation is written as Python prints a list",
                    "write it with json.dumps, or save the table as JSON Lines",
                ));
            }
            Value::String(text)
                if !text.starts_with("[{")
                    || is_lone_input && !shape::is_written_chat(list) =>
            {
                entries.add_content(Role::User, list)
            }
            _ => {
                return Err(Fault::new(
                    "the conversation is no list of messages",
                    "make it one, as in the other rows",
                ));
            }
        }
        let sent = entries.messages.len();
        let is_turn = |message: &&Message| {
            !matches!(message.role, Role::System | Role::ToolDescription)
        };
        let awaits_reply =
            entries.messages.iter().rfind(is_turn).is_some_and(|last| {
                matches!(last.role, Role::User | Role::Tool)
            });
        add_texts_beside(holder, &mut entries);
        let written = first(row, &["response", "output"])
            .and_then(Value::as_str)
            .filter(|text| text.starts_with(['{', '[']))
            .and_then(|text| serde_json::from_str(text).ok())
            .map(|reply: Value| json!({"output": reply}));
        let response = first(row, &["response"]);
        let places = [
            Some(holder),
            Some(row),
            response,
            response.and_then(|response| response.get("body")),
            row.get("output"),
            written.as_ref(),
            written.as_ref().map(|written| &written["output"]),
        ];
        let reply = places
            .into_iter()
            .flatten()
            .find_map(|place| reply_in(place, list));
        match reply {
            Some(reply) => {
                reply.into_iter().try_for_each(|entry| entries.add(entry))?
            }
            None => {
                if let Some(text @ Value::String(_)) =
                    first(row, &["response", "output"])
                        .filter(|_| awaits_reply)
                {
                    entries.add_content(Role::Assistant, text);
                }
            }
        }
        // Two finished chats of a data set may start alike, and are still two.
        let is_request = awaits_reply
            || holder.get("messages").is_some() && holder["model"].is_string();
        Ok(Chat {
            messages: entries.messages,
            not_text: entries.not_text,
            sent: is_request.then_some(sent),
        })
    }

    /// Reads a list of messages that has nothing beside it.
    pub fn of_list(list: &Value) -> Result<Chat, Fault> {
        Chat::read(list, &Value::Null, &Value::Null)
    }

    /// Reads a list of messages, or the first that lies in an object.
    pub fn within(value: &Value) -> Result<Chat, Fault> {
        match chat_paths(value).first() {
            Some(path) => Chat::at(value, path),
            None => Chat::of_list(value),
        }
    }

    /// Reads the list that a key or a dotted path leads to.
    pub fn at(row: &Value, path: &str) -> Result<Chat, Fault> {
        let (list, holder) = list_and_holder(row, path);
        Chat::read(list, holder, row)
    }

    /// Returns it as a request, with the reply after it.
    pub fn answered_by(mut self, reply: Chat) -> Chat {
        self.sent = Some(self.messages.len());
        let next = self.messages.last().map_or(0, |last| last.index + 1);
        let renumbered = |message: Message| Message {
            index: next + message.index,
            ..message
        };
        self.messages.extend(reply.messages.into_iter().map(renumbered));
        self.not_text.extend(reply.not_text);
        self
    }

    pub fn is_request(&self) -> bool {
        self.sent.is_some()
    }

    /// Returns how many of its messages come before any reply.
    pub(super) fn sent(&self) -> usize {
        self.sent.unwrap_or(self.messages.len())
    }

    /// Counts at least as many parts that are not text as another request of
    /// its conversation does.
    pub(super) fn cover_lacks_of(&mut self, other: &Chat) {
        for role in Role::ALL {
            let count = |chat: &Chat| {
                chat.not_text.iter().filter(|&&own| own == role).count()
            };
            let more = count(other).saturating_sub(count(self));
            self.not_text.extend(std::iter::repeat_n(role, more));
        }
    }

    /// Returns how many parts that would be judged are not text.
    pub fn parts_not_text(&self, roles: &[Role]) -> u64 {
        self.not_text
            .iter()
            .filter(|&&role| Conversation::judges(roles, role))
            .count() as u64
    }
}

/// Adds what a request gives the model apart from its messages: Cohere's
/// documents, and the variables of one of OpenAI's stored prompts. A later
/// request need not repeat them.
fn add_texts_beside(request: &Value, entries: &mut Entries) {
    let documents = first(request, &["documents"]).and_then(Value::as_array);
    for document in documents.into_iter().flatten() {
        entries.add_content(Role::Tool, document);
    }
    let prompt = first(request, &["prompt"]);
    let variables = prompt.and_then(|prompt| prompt["variables"].as_object());
    for (_, value) in variables.into_iter().flatten() {
        entries.add_content(Role::User, value);
    }
}

/// Returns what a key or a dotted path leads to, and the object that has it.
fn list_and_holder<'a>(row: &'a Value, path: &str) -> (&'a Value, &'a Value) {
    let find = |path: &str| {
        JsonPath::Dotted(path.to_owned()).find(row).first().copied()
    };
    let (list, holder) = match (row.get(path), path.rsplit_once('.')) {
        (None, Some((parent, _))) => (find(path), find(parent)),
        (list, _) => (list, Some(row)),
    };
    (list.unwrap_or(&Value::Null), holder.unwrap_or(&Value::Null))
}

/// Returns the entries of a model's reply, unless they are `list` itself.
fn reply_in<'a>(place: &'a Value, list: &Value) -> Option<Vec<&'a Value>> {
    first(place, &["output", "choices", "role"])?;
    let output = &place["output"];
    if is_chat(output) && !std::ptr::eq(output, list) {
        return Some(output.as_array()?.iter().collect());
    }
    let choices = place["choices"].as_array().into_iter().flatten();
    let replies: Vec<_> = choices
        .map(|choice| &choice["message"])
        .chain([place])
        .filter(|entry| entry["role"] == "assistant")
        .collect();
    (!replies.is_empty()).then_some(replies)
}
