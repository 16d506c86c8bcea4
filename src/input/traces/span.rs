//! One step of a trace, out of its envelope.

use std::{borrow::Cow, collections::BTreeMap, time::UNIX_EPOCH};

use serde_json::{Map, Value};

use crate::input::{
    chat::{first, id_in},
    json,
    path::JsonPath,
};

/// No convention has a longer key, and each step is a level of nesting.
const MAX_STEPS: usize = 16;

/// What a span is the record of.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Model,
    Tool,
    Retriever,
    Agent,
    /// A step of a program, around others or not.
    Chain,
    /// Something that sends a chat model nothing, such as an embedding.
    Other,
}

impl Kind {
    /// Understands every convention's word for it.
    pub fn named(name: &str) -> Option<Kind> {
        Some(match &*name.trim_matches('"').to_ascii_lowercase() {
            "llm" | "chat" | "chat_model" | "generation" | "completion"
            | "text_completion" | "generate_content" | "call_llm"
            | "model" => Kind::Model,
            "tool" | "execute_tool" | "ai.toolcall" => Kind::Tool,
            "retriever" | "retrieval" | "retrieve" => Kind::Retriever,
            "agent" | "invoke_agent" | "invoke_workflow" | "workflow"
            | "ai.generatetext" | "ai.streamtext" | "ai.generateobject"
            | "ai.streamobject" => Kind::Agent,
            "chain" | "task" | "execute_event_loop_cycle" => Kind::Chain,
            "reranker" | "rerank" | "guardrail" | "evaluator" | "prompt"
            | "parser" | "create_agent" => Kind::Other,
            name if name.contains("embed") => Kind::Other,
            name if name.ends_with(".dogenerate")
                || name.ends_with(".dostream") =>
            {
                Kind::Model
            }
            _ => return None,
        })
    }
}

#[derive(Default)]
pub struct Span {
    pub(super) trace: Option<String>,
    pub(super) id: Option<String>,
    pub(super) parent: Option<String>,
    /// Whether it is the first step of its trace.
    pub(super) is_root: bool,
    /// The id of its conversation, if its envelope has a place for one.
    pub(super) conversation: Option<String>,
    /// In nanoseconds, or 0.
    pub(super) start: u64,
    pub(super) end: u64,
    /// What its envelope calls it. Its attributes may know better.
    pub(super) kind: Option<Kind>,
    /// An object.
    pub(super) attributes: Value,
    /// Each is an object of attributes, with its name under `event.name`.
    pub(super) events: Vec<Value>,
    /// What it was given and gave back, if its envelope has places for those.
    pub(super) input: Value,
    pub(super) output: Value,
    /// Whether it had more attributes or events than its SDK would keep.
    pub(super) has_dropped_some: bool,
    /// Why it failed.
    pub(super) error: Option<String>,
}

impl Span {
    /// Returns an attribute that is stored in one piece.
    pub(super) fn get(&self, name: &str) -> Option<&Value> {
        let nested = || {
            self.attributes.get(name.split_once('.')?.0)?;
            JsonPath::Dotted(name.to_owned()).find(&self.attributes).pop()
        };
        let value = self.attributes.get(name).or_else(nested)?;
        (!value.is_null() && value != "").then_some(value)
    }

    /// Returns an attribute, or puts it together from those such as
    /// `NAME.0.role`. A list that has lost its start begins with a `null`.
    pub(super) fn tree(&self, name: &str) -> Option<Cow<'_, Value>> {
        let members = self.attributes.as_object()?.iter();
        let below = members.filter_map(|(key, value)| {
            let rest = key.strip_prefix(name)?.strip_prefix('.')?;
            rest.starts_with(|c: char| c.is_ascii_digit())
                .then_some((rest, value))
        });
        let mut below = below.filter(|(_, value)| *value != "").peekable();
        match below.peek() {
            Some(_) => Some(Cow::Owned(nest(below))),
            None => self.get(name).map(Cow::Borrowed),
        }
    }

    /// Returns the attribute that a user names, with `attributes.` before it
    /// or not.
    pub fn field(&self, name: &str) -> Option<Cow<'_, Value>> {
        match name.strip_prefix("attributes.").unwrap_or(name) {
            "input" if !self.input.is_null() => {
                Some(Cow::Borrowed(&self.input))
            }
            "output" if !self.output.is_null() => {
                Some(Cow::Borrowed(&self.output))
            }
            name => self.tree(name),
        }
    }
}

/// Turns keys such as `0.message.role` into lists and objects.
pub fn nest<'a>(members: impl Iterator<Item = (&'a str, &'a Value)>) -> Value {
    let mut root = Value::Null;
    for (key, value) in members {
        let mut place = &mut root;
        for step in key.splitn(MAX_STEPS, '.') {
            if !place.is_object() {
                *place = Map::new().into();
            }
            place = &mut place[step];
        }
        *place = value.clone();
    }
    with_lists(root)
}

fn with_lists(value: Value) -> Value {
    let Value::Object(members) = value else { return value };
    let is_list = !members.is_empty()
        && members.keys().all(|key| key.parse::<usize>().is_ok());
    let members = members.into_iter().map(|(key, it)| (key, with_lists(it)));
    if !is_list {
        return members.collect();
    }
    let list: BTreeMap<usize, Value> = members
        .filter_map(|(key, element)| Some((key.parse().ok()?, element)))
        .collect();
    // Some keep the first place for a system prompt, even if there is none.
    let has_lost_start = list.keys().next() > Some(&1);
    let lost = has_lost_start.then_some(Value::Null);
    lost.into_iter().chain(list.into_values()).collect()
}

/// Returns what a string of JSON holds, however often it was encoded, and
/// any other value as it is.
pub fn decoded(value: &Value) -> Cow<'_, Value> {
    let mut value = Cow::Borrowed(value);
    while let Some(text) = value.as_str()
        && text.trim_start().starts_with(['[', '{', '"'])
        && let Ok((inner, _)) = json::lenient(text)
    {
        value = Cow::Owned(inner);
    }
    value
}

/// Takes the first of some members out of an object.
pub fn take(object: &mut Value, keys: &[&str]) -> Value {
    let key = keys.iter().find(|&&key| !object[key].is_null());
    key.map_or(Value::Null, |&key| object[key].take())
}

/// Takes the elements of a list that is under one of `keys`.
pub fn take_list(object: &mut Value, keys: &[&str]) -> Vec<Value> {
    match take(object, keys) {
        Value::Array(list) => list,
        _ => Vec::new(),
    }
}

pub fn id_at(object: &Value, keys: &[&str]) -> Option<String> {
    first(object, keys).and_then(id_in)
}

pub fn text_at(object: &Value, keys: &[&str]) -> Option<String> {
    let text = first(object, keys)?.as_str()?;
    (!text.is_empty()).then(|| text.to_owned())
}

/// Returns a time in nanoseconds, or 0. Only the order of times matters, so
/// a zone is ignored.
pub fn time_at(object: &Value, keys: &[&str]) -> u64 {
    let number = match first(object, keys) {
        Some(Value::String(text)) => match text.parse() {
            Ok(number) => Some(number),
            Err(_) => return written_time(text).unwrap_or(0),
        },
        // JavaScript's seconds and nanoseconds.
        Some(Value::Array(pair)) if pair.len() == 2 => {
            let pair = pair[0].as_f64().zip(pair[1].as_f64());
            pair.map(|(seconds, nanos)| seconds * 1e9 + nanos)
        }
        time => time.and_then(Value::as_f64),
    };
    // A time of this century tells its unit by its size.
    let mut time = number.unwrap_or(0.0);
    while (1e9..1e17).contains(&time) {
        time *= 1e3;
    }
    time as u64
}

fn written_time(text: &str) -> Option<u64> {
    let date = "2000-01-01".len();
    let zone = text.get(date..)?.find(['Z', '+', '-']);
    let text = &text[..zone.map_or(text.len(), |zone| date + zone)];
    let time = humantime::parse_rfc3339_weak(text.trim()).ok()?;
    time.duration_since(UNIX_EPOCH).ok()?.as_nanos().try_into().ok()
}
