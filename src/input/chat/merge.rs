//! Makes one list of messages from the requests and spans of a conversation.
//!
//! What a model was sent is kept as it is, each message once. What only a
//! tool's or an agent's span has is added, unless a model was sent it in some
//! form.

use serde_json::Value;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::row::Chat;
use crate::{
    input::placeholder::is_placeholder,
    model::{ByHash, Conversation, Message, Order, Role, is_blank},
};

/// How many of the messages that follow a result are searched for its text.
const SEARCHED: usize = 32;

pub struct Merged<'a> {
    roles: &'a [Role],
    turns: Vec<Turn>,
    /// By role and gist, the places of such turns.
    places: ByHash<u64, Vec<usize>>,
    /// By role and text, the hash of role and gist.
    keys: ByHash<u64, u64>,
    /// Holds the account of the parts that are no text.
    rest: Chat,
    /// How many chats have given turns.
    sources: usize,
    /// How many messages they have had, new or not.
    seen: usize,
    pub bytes: usize,
}

struct Turn {
    /// When it was first seen.
    time: u64,
    /// Its order among those of that time.
    rank: usize,
    message: Message,
}

impl<'a> Merged<'a> {
    pub fn new(roles: &'a [Role]) -> Merged<'a> {
        Merged {
            roles,
            turns: Vec::new(),
            places: ByHash::default(),
            keys: ByHash::default(),
            rest: Chat::default(),
            sources: 0,
            seen: 0,
            bytes: 0,
        }
    }

    /// Adds the messages of a request that are new. If a longer one has been
    /// added that repeats it, only those count that would be judged, such as
    /// a reply that was not sent back.
    pub fn add_request(&mut self, chat: Chat, time: u64, is_repeated: bool) {
        self.rest.cover_lacks_of(&chat);
        let before = self.turns.len();
        // A text that one request holds twice is two messages.
        let mut counts = ByHash::<u64, usize>::default();
        for message in chat.messages {
            self.seen += 1;
            let rank = self.seen;
            let key = self.key(&message);
            let count = counts.entry(key).or_default();
            let places = self.places.entry(key).or_default();
            if let Some(&place) = places.get(*count) {
                let turn = &mut self.turns[place];
                if time < turn.time {
                    (turn.time, turn.rank) = (time, rank);
                }
                // Of two spans of one call, the inner is nearer the model.
                if !is_repeated {
                    turn.message.text = message.text;
                }
            } else if !is_repeated
                || Conversation::judges(self.roles, message.role)
            {
                places.push(self.turns.len());
                self.bytes += message.text.len();
                self.turns.push(Turn { time, rank, message });
            }
            *count += 1;
        }
        self.sources += usize::from(self.turns.len() > before);
    }

    fn key(&mut self, message: &Message) -> u64 {
        let hash = |text: &str| {
            xxh3_64_with_seed(text.as_bytes(), message.role as u64)
        };
        let exact = hash(&message.text);
        *self.keys.entry(exact).or_insert_with(|| {
            match (message.role, message.written_call()) {
                (Role::Tool, _) => hash(&gist(&message.text)),
                (_, Some((tool, arguments))) => {
                    hash(&format!("{tool} {}", gist(arguments)))
                }
                _ => exact,
            }
        })
    }

    /// Ends the requests.
    pub fn into_results(mut self) -> Results<'a> {
        // A system prompt that changed is still at the head of its chat.
        for place in (1..self.turns.len()).rev() {
            let later = self.turns[place].time;
            let turn = &mut self.turns[place - 1];
            if turn.message.role == Role::System {
                turn.time = turn.time.min(later);
            }
        }
        self.turns.order_by_key(|turn| (turn.time, turn.rank));
        Results { merged: self, sent: None, added: ByHash::default() }
    }
}

/// A conversation that takes the results of tools and retrievers.
pub struct Results<'a> {
    merged: Merged<'a>,
    /// Worked out when the first result comes.
    sent: Option<Sent>,
    /// By their gist, the ids of the calls whose results have been added.
    added: ByHash<u64, Vec<Option<String>>>,
}

/// What a model was sent from outside.
#[derive(Default)]
struct Sent {
    /// In order of time.
    gists: Vec<Gist>,
    /// By the hash of a result's gist or of its call's id, when it was last new.
    times: ByHash<u64, u64>,
}

struct Gist {
    time: u64,
    text: String,
    /// If it is a result, the same as a string of JSON.
    quoted: Option<String>,
}

impl Results<'_> {
    pub fn bytes(&self) -> usize {
        self.merged.bytes
    }

    /// Adds the results in a span that no model was sent from `since` on.
    pub fn add(&mut self, chat: Chat, since: u64, time: u64) {
        let merged = &mut self.merged;
        let sent = self.sent.get_or_insert_with(|| Sent::of(&merged.turns));
        let before = merged.turns.len();
        if !chat.messages.iter().any(|message| message.role == Role::User) {
            merged.rest.cover_lacks_of(&chat);
        }
        for message in chat.messages {
            if message.role != Role::Tool || is_blank(&message.text) {
                continue;
            }
            let (gist, id) = (gist(&message.text), &message.call_id);
            let ids = self.added.entry(xxh3_64(gist.as_bytes())).or_default();
            // Spans within each other give one result.
            let is_added = ids.iter().rev().take(SEARCHED).any(|other| {
                other == id || other.is_none() || id.is_none() || since == 0
            });
            if !is_added && !sent.has(&gist, id.as_deref(), since) {
                ids.push(id.clone());
                merged.bytes += message.text.len();
                merged.turns.push(Turn { time, rank: usize::MAX, message });
            }
        }
        merged.sources += usize::from(merged.turns.len() > before);
    }

    pub fn finish(self) -> Chat {
        let Merged { mut turns, mut rest, sources, .. } = self.merged;
        turns.order_by_key(|turn| (turn.time, turn.rank));
        rest.messages = turns.into_iter().map(|turn| turn.message).collect();
        // No one list in the log has them all.
        if sources > 1 {
            for (index, message) in rest.messages.iter_mut().enumerate() {
                message.index = index;
            }
        }
        rest
    }
}

impl Sent {
    fn of(turns: &[Turn]) -> Sent {
        let mut sent = Sent::default();
        for Turn { time, message, .. } in turns {
            if message.role == Role::Tool && !is_blank(&message.text) {
                let gist = gist(&message.text);
                for name in message.call_id.iter().chain([&gist]) {
                    sent.times.insert(xxh3_64(name.as_bytes()), *time);
                }
                let quoted = Some(Value::from(&*gist).to_string());
                sent.gists.push(Gist { time: *time, text: gist, quoted });
            } else if message.role == Role::User {
                let text = message.text.clone();
                sent.gists.push(Gist { time: *time, text, quoted: None });
            }
        }
        sent
    }

    /// Reports whether a result was sent from `since` on: as the answer to
    /// its call, pasted into a prompt, or without its framework's wrapping.
    fn has(&self, gist: &str, call_id: Option<&str>, since: u64) -> bool {
        let is_known = |name: &str| {
            let time = self.times.get(&xxh3_64(name.as_bytes()));
            time.is_some_and(|&time| time >= since)
        };
        if is_known(gist) || call_id.is_some_and(is_known) {
            return true;
        }
        let escaped = Value::from(gist).to_string();
        let forms = [gist.trim(), &escaped[1..escaped.len() - 1]];
        let first = self.gists.partition_point(|sent| sent.time < since);
        let mut later = self.gists[first..].iter().take(SEARCHED);
        later.any(|sent| {
            forms.iter().any(|form| sent.text.contains(form))
                || sent.quoted.as_ref().is_some_and(|quoted| {
                    // A trace may hide what a tool gave, and show it when sent.
                    gist.contains(quoted) || is_placeholder(gist)
                })
        })
    }
}

/// Returns a result as it is whichever library wrote it down: JSON without
/// spaces or needless escapes, and an MCP reply as its text.
fn gist(text: &str) -> String {
    if !text.starts_with(['{', '[', '"']) {
        return text.to_owned();
    }
    match serde_json::from_str(text) {
        Ok(Value::String(inner)) => inner,
        Ok(value) => match text_of_mcp_reply(&value) {
            Some(inner) => gist(&inner),
            None => value.to_string(),
        },
        Err(_) => text.to_owned(),
    }
}

/// Returns the text of an MCP tool's reply, if it has nothing else.
fn text_of_mcp_reply(reply: &Value) -> Option<String> {
    let is_bare = |value: &Value, keys: [&str; 2]| {
        value.as_object().is_some_and(|members| {
            let mut members = members.iter();
            members.all(|(key, cell)| keys.contains(&&**key) || cell.is_null())
        })
    };
    let parts = reply["content"].as_array();
    let parts = parts.filter(|_| is_bare(reply, ["content", "isError"]))?;
    let texts = parts.iter().map(|part| {
        part["text"].as_str().filter(|_| is_bare(part, ["type", "text"]))
    });
    Some(texts.collect::<Option<Vec<_>>>()?.join("\n"))
}
