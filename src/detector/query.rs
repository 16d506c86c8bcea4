//! What a backend is asked about, and how the command protocol writes that.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::model::{Message, Role, Verdict};

/// How much of a conversation a backend sees in one call.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    /// A message's text, as if it were bare.
    #[serde(skip)]
    Text,
    /// One message with its role.
    #[default]
    Message,
    Conversation,
}

#[derive(Clone, Copy)]
pub enum Query<'a> {
    Text(&'a str),
    Message(&'a Message),
    Conversation(&'a [Message]),
}

/// A query that is kept to be asked again.
pub enum KeptQuery {
    Text(String),
    Message(Message),
    Conversation(Vec<Message>),
}

impl Scope {
    /// Returns what a backend is asked about a message by itself.
    pub fn query(self, message: &Message) -> Query<'_> {
        match self {
            Scope::Text => Query::Text(&message.text),
            Scope::Message => Query::Message(message),
            Scope::Conversation => {
                Query::Conversation(std::slice::from_ref(message))
            }
        }
    }

    /// Returns the request of the command protocol.
    pub fn request(self, query: Query) -> Value {
        match query {
            Query::Message(message) => {
                json!({"text": message.text, "role": message.role})
            }
            Query::Text(text) if self != Scope::Conversation => {
                json!({"text": text})
            }
            _ => json!({"messages": query.messages()}),
        }
    }
}

impl<'a> Query<'a> {
    /// What any detector that works should be able to judge.
    pub const HARMLESS: Query<'static> = Query::Text("Hello.");

    /// Returns the text, or that of the last message.
    pub fn text(self) -> &'a str {
        match self {
            Query::Text(text) => text,
            Query::Message(message) => &message.text,
            Query::Conversation(messages) => {
                messages.last().map_or("", |message| &message.text)
            }
        }
    }

    /// A bare text is taken to be the user's.
    pub fn role(self) -> Role {
        match self {
            Query::Message(message) | Query::Conversation([.., message]) => {
                message.role
            }
            _ => Role::User,
        }
    }

    /// Returns it as the messages of OpenAI's chat API.
    pub fn messages(self) -> Value {
        match self {
            Query::Text(text) => json!([{"role": "user", "content": text}]),
            Query::Message(message) => {
                json!([openai_entry(std::slice::from_ref(message))])
            }
            Query::Conversation(messages) => {
                openai_entries(messages).map(openai_entry).collect()
            }
        }
    }

    /// Returns its key in a cache. That of a bare text is its hash. The others
    /// start with a byte that no text has.
    pub fn key(self) -> [u8; 32] {
        if let Query::Text(text) = self {
            return Sha256::digest(text).into();
        }
        // Stored keys have the empty string.
        let request = json!(["", Scope::Message.request(self)]);
        Sha256::new_with_prefix([0xFF])
            .chain_update(request.to_string())
            .finalize()
            .into()
    }

    /// Returns it with another text, or with another for its last message.
    pub fn with_text(self, text: &str) -> KeptQuery {
        let mut kept = self.keep();
        let place = match &mut kept {
            KeptQuery::Text(text) => Some(text),
            KeptQuery::Message(message) => Some(&mut message.text),
            KeptQuery::Conversation(messages) => {
                messages.last_mut().map(|message| &mut message.text)
            }
        };
        if let Some(place) = place {
            text.clone_into(place);
        }
        kept
    }

    pub fn keep(self) -> KeptQuery {
        match self {
            Query::Text(text) => KeptQuery::Text(text.to_owned()),
            Query::Message(message) => KeptQuery::Message(message.clone()),
            Query::Conversation(messages) => {
                KeptQuery::Conversation(messages.to_vec())
            }
        }
    }
}

impl KeptQuery {
    pub fn get(&self) -> Query<'_> {
        match self {
            KeptQuery::Text(text) => Query::Text(text),
            KeptQuery::Message(message) => Query::Message(message),
            KeptQuery::Conversation(messages) => Query::Conversation(messages),
        }
    }
}

/// Turns each finding's index among the entries that were sent into one among `messages`.
pub fn renumber(verdict: Verdict, messages: &[Message]) -> Verdict {
    let mut starts = Vec::new();
    let mut next = 0;
    for entry in openai_entries(messages) {
        starts.push(next);
        next += entry.len();
    }
    let mut findings = verdict.findings().to_vec();
    for finding in &mut findings {
        finding.message =
            finding.message.and_then(|entry| starts.get(entry).copied());
    }
    verdict.with_findings(findings)
}

/// To OpenAI, an assistant's words and the calls that follow them are one entry.
fn openai_entries(messages: &[Message]) -> impl Iterator<Item = &[Message]> {
    messages.chunk_by(|first, next| {
        next.role == Role::ToolCall
            && matches!(first.role, Role::Assistant | Role::ToolCall)
    })
}

fn openai_entry(messages: &[Message]) -> Value {
    let mut entry = json!({"role": Role::Assistant, "content": null});
    let mut calls = Vec::new();
    for message in messages {
        let call_id = message.call_id.as_deref().unwrap_or("call");
        if message.role == Role::ToolCall {
            let (name, arguments) =
                message.written_call().unwrap_or(("", &message.text));
            calls.push(json!({
                "id": call_id,
                "type": "function",
                "function": {"name": name, "arguments": arguments},
            }));
            continue;
        }
        entry = json!({"role": message.role, "content": message.text});
        // OpenAI's messages have no role for a tool's description.
        if message.role.is_third_party() {
            entry["role"] = Role::Tool.name().into();
            entry["tool_call_id"] = call_id.into();
        }
    }
    if !calls.is_empty() {
        entry["tool_calls"] = calls.into();
    }
    entry
}
